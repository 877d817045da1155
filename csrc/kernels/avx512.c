/* The lane operations of portable.c on one 512-bit register. */
#include "kernels/operands.h"

#ifdef CURE_X86_64
#include <immintrin.h>

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx512f,popcnt"))), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC target("avx512f,popcnt")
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

CURE_INLINE size_t list_lanes(unsigned mask, uint32_t first, uint32_t step, uint32_t *list) {
    __m512i steps =
        _mm512_mullo_epi32(_mm512_set_epi32(0, 0, 0, 0, 0, 0, 0, 0, 7, 6, 5, 4, 3, 2, 1, 0),
                           _mm512_set1_epi32((int)step));
    __m512i all = _mm512_add_epi32(_mm512_set1_epi32((int)first), steps);
    __m512i listed = _mm512_mask_compress_epi32(all, (__mmask16)mask, all);
    _mm256_storeu_si256((__m256i *)(void *)list, _mm512_castsi512_si256(listed));
    return (size_t)_mm_popcnt_u32(mask);
}

#define KERNELS_FOR cure_avx512_kernels
#include "kernels/specialise.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
