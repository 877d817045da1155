/* The lane operations of portable.c on two 256-bit registers. */
#include "kernels/operands.h"

#ifdef CURE_X86_64
#include <immintrin.h>

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC target("avx2,fma")
#endif

typedef struct {
    __m256d front, back;
} lanes;

#define BOTH_HALVES(operation, a, b)                                                               \
    (lanes) { operation(a.front, b.front), operation(a.back, b.back) }

CURE_INLINE lanes lanes_load(const double *values) {
    return (lanes){_mm256_load_pd(values), _mm256_load_pd(values + 4)};
}

CURE_INLINE void lanes_store(double *values, lanes a) {
    _mm256_store_pd(values, a.front);
    _mm256_store_pd(values + 4, a.back);
}

CURE_INLINE lanes lanes_all(double value) {
    return (lanes){_mm256_set1_pd(value), _mm256_set1_pd(value)};
}

CURE_INLINE lanes lanes_add(lanes a, lanes b) { return BOTH_HALVES(_mm256_add_pd, a, b); }
CURE_INLINE lanes lanes_sub(lanes a, lanes b) { return BOTH_HALVES(_mm256_sub_pd, a, b); }
CURE_INLINE lanes lanes_mul(lanes a, lanes b) { return BOTH_HALVES(_mm256_mul_pd, a, b); }
CURE_INLINE lanes lanes_min(lanes a, lanes b) { return BOTH_HALVES(_mm256_min_pd, a, b); }
CURE_INLINE lanes lanes_max(lanes a, lanes b) { return BOTH_HALVES(_mm256_max_pd, a, b); }

CURE_INLINE lanes lanes_abs(lanes a) {
    lanes sign = lanes_all(-0.0);
    return BOTH_HALVES(_mm256_andnot_pd, sign, a);
}

/* A blend looks at sign bits, so each lane shifts its own bit of the mask up there. */
CURE_INLINE lanes lanes_select(unsigned mask, lanes a, lanes b) {
    __m256i bits = _mm256_set1_epi64x(mask);
    __m256i front = _mm256_sllv_epi64(bits, _mm256_setr_epi64x(63, 62, 61, 60));
    __m256i back = _mm256_sllv_epi64(bits, _mm256_setr_epi64x(59, 58, 57, 56));
    return (lanes){_mm256_blendv_pd(b.front, a.front, _mm256_castsi256_pd(front)),
                   _mm256_blendv_pd(b.back, a.back, _mm256_castsi256_pd(back))};
}

CURE_INLINE unsigned lanes_at_most(lanes a, lanes b) {
    return (unsigned)(_mm256_movemask_pd(_mm256_cmp_pd(a.front, b.front, _CMP_LE_OQ)) |
                      _mm256_movemask_pd(_mm256_cmp_pd(a.back, b.back, _CMP_LE_OQ)) << 4);
}

CURE_INLINE double lanes_smallest(lanes a) {
    __m256d four = _mm256_min_pd(a.front, a.back);
    __m128d two = _mm_min_pd(_mm256_castpd256_pd128(four), _mm256_extractf128_pd(four, 1));
    return _mm_cvtsd_f64(_mm_min_sd(two, _mm_unpackhi_pd(two, two)));
}

#include "kernels/list_lanes.h"

#define KERNELS_FOR cure_avx2_kernels
#include "kernels/specialise.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
