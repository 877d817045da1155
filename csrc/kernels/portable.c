/* The lane operations in plain C, which also defines them for the other instruction sets.
 * A mask has one bit for each lane. Addresses are on a cache line. A NaN is at most nothing. */
#include "kernels.h"

typedef struct {
    double at[CURE_LANES];
} lanes;

#define EACH_LANE(expression)                                                                      \
    lanes result;                                                                                  \
    for (int i = 0; i < CURE_LANES; i++) result.at[i] = (expression);                              \
    return result

CURE_INLINE lanes lanes_load(const double *values) { EACH_LANE(values[i]); }
CURE_INLINE lanes lanes_all(double value) { EACH_LANE(value); }
CURE_INLINE lanes lanes_add(lanes a, lanes b) { EACH_LANE(a.at[i] + b.at[i]); }
CURE_INLINE lanes lanes_sub(lanes a, lanes b) { EACH_LANE(a.at[i] - b.at[i]); }
CURE_INLINE lanes lanes_mul(lanes a, lanes b) { EACH_LANE(a.at[i] * b.at[i]); }
CURE_INLINE lanes lanes_min(lanes a, lanes b) { EACH_LANE(a.at[i] < b.at[i] ? a.at[i] : b.at[i]); }
CURE_INLINE lanes lanes_max(lanes a, lanes b) { EACH_LANE(a.at[i] > b.at[i] ? a.at[i] : b.at[i]); }
CURE_INLINE lanes lanes_abs(lanes a) { EACH_LANE(fabs(a.at[i])); }

/* The lanes of `a` that are in the mask, and those of `b` in the rest. */
CURE_INLINE lanes lanes_select(unsigned mask, lanes a, lanes b) {
    EACH_LANE(mask >> i & 1 ? a.at[i] : b.at[i]);
}

CURE_INLINE void lanes_store(double *values, lanes a) {
    for (int i = 0; i < CURE_LANES; i++) values[i] = a.at[i];
}

CURE_INLINE unsigned lanes_at_most(lanes a, lanes b) {
    unsigned mask = 0;
    for (int i = 0; i < CURE_LANES; i++) mask |= (unsigned)(a.at[i] <= b.at[i]) << i;
    return mask;
}

CURE_INLINE double lanes_smallest(lanes a) {
    double smallest = a.at[0];
    for (int i = 1; i < CURE_LANES; i++) smallest = a.at[i] < smallest ? a.at[i] : smallest;
    return smallest;
}

CURE_INLINE double lanes_largest(lanes a) {
    double largest = a.at[0];
    for (int i = 1; i < CURE_LANES; i++) largest = a.at[i] > largest ? a.at[i] : largest;
    return largest;
}

/* These two take each lane as a pair of floats, and may round differently on each path. */

CURE_INLINE lanes pairs_add_squared_difference(lanes total, lanes a, lanes b) {
    float totals[2 * CURE_LANES], first[2 * CURE_LANES], second[2 * CURE_LANES];
    memcpy(totals, &total, sizeof total);
    memcpy(first, &a, sizeof a);
    memcpy(second, &b, sizeof b);
    for (int i = 0; i < 2 * CURE_LANES; i++)
        totals[i] += (first[i] - second[i]) * (first[i] - second[i]);
    memcpy(&total, totals, sizeof total);
    return total;
}

CURE_INLINE lanes pairs_sum(lanes a, lanes b) {
    float first[2 * CURE_LANES], second[2 * CURE_LANES];
    memcpy(first, &a, sizeof a);
    memcpy(second, &b, sizeof b);
    EACH_LANE((first[2 * i] + second[2 * i]) + (first[2 * i + 1] + second[2 * i + 1]));
}

#define KERNELS cure_portable_kernels
#include "specialise.h"
