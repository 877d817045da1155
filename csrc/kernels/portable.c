/* The lane operations for any CPU, which also defines them for the other instruction sets.
 * A mask has one bit for each lane. Addresses are on a cache line. A NaN is at most nothing.
 *
 * Lanes are handled in parts: two at a time where the compiler has generic vectors, which become
 * SSE2 or NEON, and otherwise one at a time. CURE_NO_GENERIC_VECTORS forces the latter. */
#include "kernels/operands.h"

#if (defined(__GNUC__) || defined(__clang__)) && !defined(CURE_NO_GENERIC_VECTORS)

typedef double part __attribute__((vector_size(16)));
typedef int64_t part_flags __attribute__((vector_size(16)));

CURE_INLINE part choose(part_flags flags, part a, part b) {
    return (part)((flags & (part_flags)a) | (~flags & (part_flags)b));
}

CURE_INLINE part part_all(double value) { return (part){value, value}; }
CURE_INLINE part part_min(part a, part b) { return choose((part_flags)(a < b), a, b); }
CURE_INLINE part part_max(part a, part b) { return choose((part_flags)(a > b), a, b); }
CURE_INLINE part part_abs(part a) { return (part)((part_flags)a & INT64_MAX); }
CURE_INLINE double part_smallest(part a) { return a[0] < a[1] ? a[0] : a[1]; }

CURE_INLINE part part_select(unsigned mask, part a, part b) {
    static const part_flags flags[] = {{0, 0}, {-1, 0}, {0, -1}, {-1, -1}};
    return choose(flags[mask & 3], a, b);
}

CURE_INLINE unsigned part_at_most(part a, part b) {
    part_flags bits = (part_flags)(a <= b) & (part_flags){1, 2};
    return (unsigned)(bits[0] | bits[1]);
}

#else

typedef double part;

CURE_INLINE part part_all(double value) { return value; }
CURE_INLINE part part_min(part a, part b) { return a < b ? a : b; }
CURE_INLINE part part_max(part a, part b) { return a > b ? a : b; }
CURE_INLINE part part_abs(part a) { return fabs(a); }
CURE_INLINE double part_smallest(part a) { return a; }
CURE_INLINE part part_select(unsigned mask, part a, part b) { return mask & 1 ? a : b; }
CURE_INLINE unsigned part_at_most(part a, part b) { return a <= b; }

#endif

enum { PART_LANES = sizeof(part) / sizeof(double), PARTS = CURE_LANES / PART_LANES };

typedef struct {
    part at[PARTS];
} lanes;

#define EACH_PART(expression)                                                                      \
    lanes result;                                                                                  \
    for (int i = 0; i < PARTS; i++) result.at[i] = (expression);                                   \
    return result

CURE_INLINE part part_load(const double *values) {
    part loaded;
    memcpy(&loaded, values, sizeof loaded);
    return loaded;
}

CURE_INLINE lanes lanes_load(const double *values) {
    EACH_PART(part_load(values + i * PART_LANES));
}
CURE_INLINE lanes lanes_all(double value) { EACH_PART(part_all(value)); }
CURE_INLINE lanes lanes_add(lanes a, lanes b) { EACH_PART(a.at[i] + b.at[i]); }
CURE_INLINE lanes lanes_sub(lanes a, lanes b) { EACH_PART(a.at[i] - b.at[i]); }
CURE_INLINE lanes lanes_mul(lanes a, lanes b) { EACH_PART(a.at[i] * b.at[i]); }
CURE_INLINE lanes lanes_min(lanes a, lanes b) { EACH_PART(part_min(a.at[i], b.at[i])); }
CURE_INLINE lanes lanes_max(lanes a, lanes b) { EACH_PART(part_max(a.at[i], b.at[i])); }
CURE_INLINE lanes lanes_abs(lanes a) { EACH_PART(part_abs(a.at[i])); }

/* The lanes of `a` that are in the mask, and those of `b` in the rest. */
CURE_INLINE lanes lanes_select(unsigned mask, lanes a, lanes b) {
    EACH_PART(part_select(mask >> i * PART_LANES, a.at[i], b.at[i]));
}

CURE_INLINE void lanes_store(double *values, lanes a) {
    for (int i = 0; i < PARTS; i++) memcpy(values + i * PART_LANES, &a.at[i], sizeof(part));
}

CURE_INLINE unsigned lanes_at_most(lanes a, lanes b) {
    unsigned mask = 0;
    for (int i = 0; i < PARTS; i++) mask |= part_at_most(a.at[i], b.at[i]) << i * PART_LANES;
    return mask;
}

CURE_INLINE double lanes_smallest(lanes a) {
    part smallest = a.at[0];
    for (int i = 1; i < PARTS; i++) smallest = part_min(a.at[i], smallest);
    return part_smallest(smallest);
}

#include "kernels/list_lanes.h"

#define KERNELS_FOR cure_portable_kernels
#include "kernels/specialise.h"
