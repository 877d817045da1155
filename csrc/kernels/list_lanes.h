/* Lists first + step * lane for each lane in a mask, and returns how many there are. It has no
 * branch, and may write all eight places. For the instruction sets that cannot do this at once. */
CURE_INLINE size_t list_lanes(unsigned mask, uint32_t first, uint32_t step, uint32_t *list) {
    enum { HALF = CURE_LANES / 2 };
    static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    static const uint32_t set_bits[16][HALF] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    size_t count = 0;
    for (uint32_t half = 0; half < 2; half++, mask >>= HALF) {
        uint32_t listed[HALF];
        for (size_t i = 0; i < HALF; i++) {
            listed[i] = first + step * (HALF * half + set_bits[mask % 16][i]);
        }
        memcpy(list + count, listed, sizeof listed);
        count += counts[mask % 16];
    }
    return count;
}
