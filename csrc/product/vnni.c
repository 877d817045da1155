/* The operations of portable.c on 512-bit registers, with the VNNI extension's integer products. */
#include "product/paths.h"

#ifdef CURE_X86_64
#include <immintrin.h>

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx512bw,avx512vnni"))), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC target("avx512bw,avx512vnni")
#endif

enum { WIDTH = 16, PATCH_ROWS = 8, PRODUCTS_PER_WORK = 256 };

typedef __m512 floats;
typedef __m512i pairs;
typedef CURE_INT32_VECTOR(__m512i) sums;

CURE_INLINE pairs pairs_load(const int16_t *values) { return _mm512_load_si512(values); }
CURE_INLINE pairs pairs_all(int32_t bits) { return _mm512_set1_epi32(bits); }
CURE_INLINE sums sums_zero(void) { return CURE_VECTOR_CAST(sums, _mm512_setzero_si512()); }

CURE_INLINE sums sums_add_products(sums total, pairs a, pairs b) {
    return CURE_VECTOR_CAST(sums, _mm512_dpwssd_epi32(CURE_VECTOR_CAST(pairs, total), a, b));
}

CURE_INLINE floats floats_of_sums(sums a) { return _mm512_cvtepi32_ps(CURE_VECTOR_CAST(pairs, a)); }
CURE_INLINE floats floats_load(const float *values) { return _mm512_loadu_ps(values); }
CURE_INLINE void floats_store(float *values, floats a) { _mm512_storeu_ps(values, a); }
CURE_INLINE floats floats_all(float value) { return _mm512_set1_ps(value); }
CURE_INLINE floats floats_add(floats a, floats b) { return _mm512_add_ps(a, b); }
CURE_INLINE floats floats_mul(floats a, floats b) { return _mm512_mul_ps(a, b); }
CURE_INLINE floats floats_min(floats a, floats b) { return _mm512_min_ps(a, b); }
CURE_INLINE floats floats_max(floats a, floats b) { return _mm512_max_ps(a, b); }
CURE_INLINE float floats_sum(floats a) { return _mm512_reduce_add_ps(a); }
CURE_INLINE float floats_smallest(floats a) { return _mm512_reduce_min_ps(a); }

CURE_INLINE uint32_t floats_at_most(floats a, floats b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
}

CURE_INLINE floats floats_if_at_most(floats a, floats b, floats then, floats otherwise) {
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LE_OQ), otherwise, then);
}

#include "product/encode.h"
#include "product/estimate.h"

const cure_product_kernels cure_vnni_product = {encode,     estimate,          select_hits,
                                                bound_rank, cure_avx2_measure, PRODUCTS_PER_WORK};

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
