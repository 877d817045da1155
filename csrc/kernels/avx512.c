/* The lane operations of portable.c on one 512-bit register. */
#include "kernels/kernels.h"

#ifdef CURE_X86_64
#include <immintrin.h>

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx512f"))), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC target("avx512f")
#endif

typedef __m512d lanes;

CURE_INLINE lanes lanes_load(const double *values) { return _mm512_load_pd(values); }
CURE_INLINE void lanes_store(double *values, lanes a) { _mm512_store_pd(values, a); }
CURE_INLINE lanes lanes_all(double value) { return _mm512_set1_pd(value); }
CURE_INLINE lanes lanes_add(lanes a, lanes b) { return _mm512_add_pd(a, b); }
CURE_INLINE lanes lanes_sub(lanes a, lanes b) { return _mm512_sub_pd(a, b); }
CURE_INLINE lanes lanes_mul(lanes a, lanes b) { return _mm512_mul_pd(a, b); }
CURE_INLINE lanes lanes_min(lanes a, lanes b) { return _mm512_min_pd(a, b); }
CURE_INLINE lanes lanes_max(lanes a, lanes b) { return _mm512_max_pd(a, b); }
CURE_INLINE lanes lanes_abs(lanes a) { return _mm512_abs_pd(a); }
CURE_INLINE double lanes_smallest(lanes a) { return _mm512_reduce_min_pd(a); }

CURE_INLINE lanes lanes_select(unsigned mask, lanes a, lanes b) {
    return _mm512_mask_blend_pd((__mmask8)mask, b, a);
}

CURE_INLINE unsigned lanes_at_most(lanes a, lanes b) {
    return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ);
}

typedef __m512 pairs;

CURE_INLINE pairs pairs_zero(void) { return _mm512_setzero_ps(); }

CURE_INLINE pairs pairs_add_squared_difference(pairs total, lanes a, lanes b) {
    __m512 difference = _mm512_sub_ps(_mm512_castpd_ps(a), _mm512_castpd_ps(b));
    return _mm512_fmadd_ps(difference, difference, total);
}

CURE_INLINE lanes pairs_sum(pairs a) {
    __m512 sums = _mm512_add_ps(a, _mm512_movehdup_ps(a));
    return _mm512_cvtps_pd(_mm256_castsi256_ps(_mm512_cvtepi64_epi32(_mm512_castps_si512(sums))));
}

#define KERNELS_FOR cure_avx512_kernels
#include "kernels/specialise.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
