/* Turns bytes into problems that are full of ties, repeats and extreme values. */
#include <math.h>
#include <string.h>

#include "fuzz.h"

#define DRAW_FROM(from, choices) choices[draw(from, 0, sizeof choices / sizeof *choices - 1)]

static uint8_t draw_byte(input *from) {
    from->state = from->state * 6364136223846793005u + 1442695040888963407u; /* Knuth's MMIX. */
    if (from->next == from->end) return (uint8_t)(from->state >> 56);
    from->state += *from->next;
    return *from->next++;
}

size_t draw(input *from, size_t low, size_t high) {
    size_t value = 0;
    for (size_t span = high - low; span; span >>= 8) value = value << 8 | draw_byte(from);
    return low + value % (high - low + 1);
}

int32_t *draw_numbers(input *from, size_t count, int32_t low, int32_t high) {
    int32_t *numbers = buffer(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = low + (int32_t)draw(from, 0, (size_t)(high - low));
    }
    return numbers;
}

cure_space draw_space(input *from) {
    const size_t dimensions[] = {1, 2, 2, 2, 3, 3, 4, 7, 8, 9, 12, 12, 13, 14, 15, 17, 33, 70};
    const double exponents[] = {2, 2, 2, 2, 2, 1, 1, INFINITY, INFINITY, 1.5, 3, 1e300};
    size_t n_features = DRAW_FROM(from, dimensions);
    return (cure_space){n_features, DRAW_FROM(from, exponents)};
}

size_t draw_row_count(input *from, cure_space space) {
    /* Enough for sweeps, even in many dimensions, unless that would take seconds. */
    bool calls_pow = space.p != 1 && space.p != 2 && !isinf(space.p);
    if (draw(from, 0, 7) == 7) return draw(from, 48, calls_pow || space.n_features > 17 ? 64 : 160);
    const size_t most_values[] = {10, 10, 10, 20, 20, 20, 40, 40, 80, 80, 160, 160, 320, 1200};
    return draw(from, 1, 10 + DRAW_FROM(from, most_values) / space.n_features);
}

double draw_unit(input *from) {
    /* From the top of the range down to where squares underflow, below 2^-511. */
    const double units[] = {1, 0x1p474, 0x1p464, 0x1p430, 0x1p392, 0x1p370, 0x1p-390, 0x1p-536};
    return DRAW_FROM(from, units);
}

static double draw_bits(input *from) {
    uint8_t bytes[sizeof(double)];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = draw_byte(from);
    double value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

typedef enum { LATTICE, NEAR_TIES, SPREAD, CHAIN, HALO, ANY_BITS } layout;

/* In a chain and in a halo, one cluster swallows the other points one at a time. */
static double draw_coordinate(input *from, layout kind, size_t row, size_t side) {
    if (kind == CHAIN) return (double)(row * row + draw(from, 0, side)) / 64;
    if (kind == SPREAD) return (double)draw(from, 0, UINT16_MAX) / 1000;
    if (kind == HALO) return ((double)draw(from, 0, 255) - 127.5) * (double)(row + 8 * side) / 4096;
    double step = (double)draw(from, 0, side);
    if (kind == NEAR_TIES) step += ldexp(1, -(int)draw(from, 20, 54));
    return draw(from, 0, 1) ? step : -step;
}

double *draw_points(input *from, size_t n_points, size_t n_features, double unit) {
    double *points = buffer(n_points * n_features, sizeof *points);
    layout kind = (layout)draw(from, LATTICE, ANY_BITS);
    size_t side = draw(from, 0, 12) + n_points / 16; /* Hundreds of equal points merge slowly. */
    double offset = draw(from, 0, 2) == 2 ? ldexp(1, (int)draw(from, 0, 52)) : 0;
    offset = fmin(offset, 0x1p480 / unit);
    for (size_t i = 0; i < n_points * n_features; i++) {
        double value = kind == ANY_BITS
                           ? draw_bits(from)
                           : (offset + draw_coordinate(from, kind, i / n_features, side)) * unit;
        points[i] = fabs(value) < 0x1p481 ? value : copysign(0x1.fp480, value);
    }
    return points;
}

double *draw_any_rows(input *from, size_t n_rows, size_t n_features, double unit) {
    double *rows = draw_points(from, n_rows, n_features, unit);
    for (size_t n_wild = draw(from, 0, 3); n_wild > 0; n_wild--) {
        const double wild[] = {NAN, INFINITY, -INFINITY, 0x1.fp1023, draw_bits(from)};
        size_t position = draw(from, 0, n_rows * n_features - 1);
        rows[position] = DRAW_FROM(from, wild);
    }
    return rows;
}
