/* Turns a row into a code. Compiled for each instruction set; see portable.c. */

CURE_INLINE double value_at(const void *values, bool is_single, size_t i) {
    return is_single ? ((const float *)values)[i] : ((const double *)values)[i];
}

CURE_INLINE double squared_length(const void *values, bool is_single, size_t n_features) {
    enum { N_SUMS = 16 }; /* Separate sums let the compiler use vectors. */
    double partial[N_SUMS] = {0}, total = 0;
    size_t i = 0;
    for (; i + N_SUMS <= n_features; i += N_SUMS) {
        for (size_t j = 0; j < N_SUMS; j++) {
            partial[j] += value_at(values, is_single, i + j) * value_at(values, is_single, i + j);
        }
    }
    for (; i < n_features; i++) {
        total += value_at(values, is_single, i) * value_at(values, is_single, i);
    }
    for (size_t j = 0; j < N_SUMS / 2; j++) total += partial[j] + partial[j + N_SUMS / 2];
    return total;
}

/* A direction whose squares may have overflowed or underflowed gets NaN, and so counts as wild. */
CURE_INLINE void find_offsets(const cure_coding *coding, cure_row row, bool is_single,
                              float *offsets) {
    double scale = row.scale;
    if (row.is_direction) {
        double square = squared_length(row.values, is_single, coding->n_features);
        scale = square > 0x1p-600 && square < 0x1p600 ? scale / sqrt(square) : NAN;
    }
    for (size_t i = 0; i < coding->n_features; i++) {
        double offset = value_at(row.values, is_single, i) * scale - coding->center[i];
        offsets[i] = (float)(offset * coding->per_unit);
    }
}

CURE_INLINE float sum_of_squares(const float *values, size_t count) {
    floats even = floats_all(0), odd = even;
    for (size_t i = 0; i < count; i += 2 * WIDTH) {
        floats a = floats_load(values + i), b = floats_load(values + i + WIDTH);
        even = floats_add(even, floats_mul(a, a));
        odd = floats_add(odd, floats_mul(b, b));
    }
    return floats_sum(floats_add(even, odd));
}

/* Returns the code's squared length in steps, and leaves what rounding lost in `offsets`. */
CURE_INLINE int32_t round_offsets(float *offsets, size_t count, float per_step, int16_t *code) {
    const float rounder = 0x1.8p23f; /* A sum with this has no bits left for a fraction. */
    int32_t square = 0;
    for (size_t i = 0; i < count; i++) {
        float scaled = offsets[i] * per_step, shifted = scaled + rounder;
        float rounded = shifted - rounder;
        code[i] = (int16_t)(int32_t)rounded;
        offsets[i] = scaled - rounded;
    }
    for (size_t i = 0; i < count; i++) square += code[i] * code[i];
    return square;
}

static void encode(const cure_coding *coding, cure_row row, cure_codes *codes, size_t point) {
    /* Short of 2^15 by more than a float32 sum of CURE_MAX_SCAN_FEATURES squares can be off. */
    const float length_in_steps = 31000, sum_margin = 1.02f;
    float *offsets = codes->offsets;
    size_t count = cure_round_up(coding->n_features, 2 * WIDTH);
    memset(offsets + count - 2 * WIDTH, 0, 2 * WIDTH * sizeof *offsets);
    if (row.is_single) {
        find_offsets(coding, row, true, offsets);
    } else {
        find_offsets(coding, row, false, offsets);
    }
    /* Its length was summed in another order than the exact point's will be. */
    double error = row.is_direction ? 0x1p-30 * row.scale * coding->per_unit : 0;
    float square = sum_of_squares(offsets, count), step = 0;
    int16_t *code = cure_code_at(codes, point);
    if (square > CURE_ERROR_FLOOR * CURE_ERROR_FLOOR / 4 && square < coding->wild_square) {
        float length = sqrtf(square), per_step = length_in_steps / length;
        step = 1 / per_step;
        square = (float)((double)step * step * round_offsets(offsets, count, per_step, code));
        error += sqrtf(sum_of_squares(offsets, count)) * step * sum_margin + length * 0x1p-21f;
    } else {
        memset(code, 0, count * sizeof *code);
        square = square < coding->wild_square ? 0 : CURE_WILD_SQUARE;
    }
    codes->steps[point] = step;
    codes->squares[point] = square;
    codes->errors[point] = (float)error + CURE_ERROR_FLOOR;
}
