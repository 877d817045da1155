/* The product for any CPU: in NEON, in SSE2, or one value at a time. The last defines the
 * operations for all instruction sets, and CURE_NO_GENERIC_VECTORS forces it. */
#include "product/paths.h"

#if (defined(__aarch64__) || defined(_M_ARM64)) && !defined(CURE_NO_GENERIC_VECTORS)
#include "product/neon.h"
#elif defined(CURE_X86_64) && !defined(CURE_NO_GENERIC_VECTORS)
#include "product/sse2.h"
#else

enum { WIDTH = 1, PATCH_ROWS = 4, PRODUCTS_PER_WORK = 8 }; /* A vector has WIDTH lanes. */

typedef float floats;
typedef int32_t sums;
typedef struct {
    int16_t first, second;
} pairs;

CURE_INLINE pairs pairs_load(const int16_t *values) { return (pairs){values[0], values[1]}; }

CURE_INLINE pairs pairs_all(int32_t bits) {
    pairs both;
    memcpy(&both, &bits, sizeof both);
    return both;
}

CURE_INLINE sums sums_zero(void) { return 0; }

CURE_INLINE sums sums_add_products(sums total, pairs a, pairs b) {
    return total + a.first * b.first + a.second * b.second;
}

CURE_INLINE floats floats_of_sums(sums a) { return (float)a; }
CURE_INLINE floats floats_load(const float *values) { return *values; }
CURE_INLINE void floats_store(float *values, floats a) { *values = a; }
CURE_INLINE floats floats_all(float value) { return value; }
CURE_INLINE floats floats_add(floats a, floats b) { return a + b; }
CURE_INLINE floats floats_mul(floats a, floats b) { return a * b; }
CURE_INLINE floats floats_min(floats a, floats b) { return a < b ? a : b; }
CURE_INLINE floats floats_max(floats a, floats b) { return a > b ? a : b; }
CURE_INLINE float floats_sum(floats a) { return a; }
CURE_INLINE float floats_smallest(floats a) { return a; }
CURE_INLINE uint32_t floats_at_most(floats a, floats b) { return a <= b; } /* A bit a lane. */

CURE_INLINE floats floats_if_at_most(floats a, floats b, floats then, floats otherwise) {
    return a <= b ? then : otherwise;
}

#endif

#include "product/encode.h"
#include "product/estimate.h"

static void measure(const double *const *queries, const double *const *points, size_t n_features,
                    double *gaps) {
    memset(gaps, 0, CURE_MEASURED_AT_ONCE * sizeof *gaps);
    finish_gaps(queries, points, 0, n_features, gaps);
}

const cure_product_kernels cure_portable_product = {encode,     estimate, select_hits,
                                                    bound_rank, measure,  PRODUCTS_PER_WORK};
