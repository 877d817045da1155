/* The operations of portable.c on 256-bit registers. */
#include "product/paths.h"

#ifdef CURE_X86_64
#include <immintrin.h>

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2"))), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC target("avx2")
#endif

enum { WIDTH = 8, TILE_ROWS = 4, PRODUCTS_PER_WORK = 128 };

typedef __m256 floats;
typedef __m256i sums, pairs;

CURE_INLINE pairs pairs_load(const int16_t *values) {
    return _mm256_load_si256((const void *)values);
}

CURE_INLINE pairs pairs_all(int32_t bits) { return _mm256_set1_epi32(bits); }
CURE_INLINE sums sums_zero(void) { return _mm256_setzero_si256(); }

CURE_INLINE sums sums_add_products(sums total, pairs a, pairs b) {
    return _mm256_add_epi32(total, _mm256_madd_epi16(a, b));
}

CURE_INLINE floats floats_of_sums(sums a) { return _mm256_cvtepi32_ps(a); }
CURE_INLINE floats floats_load(const float *values) { return _mm256_loadu_ps(values); }
CURE_INLINE void floats_store(float *values, floats a) { _mm256_storeu_ps(values, a); }
CURE_INLINE floats floats_all(float value) { return _mm256_set1_ps(value); }
CURE_INLINE floats floats_add(floats a, floats b) { return _mm256_add_ps(a, b); }
CURE_INLINE floats floats_mul(floats a, floats b) { return _mm256_mul_ps(a, b); }
CURE_INLINE floats floats_min(floats a, floats b) { return _mm256_min_ps(a, b); }
CURE_INLINE floats floats_max(floats a, floats b) { return _mm256_max_ps(a, b); }

CURE_INLINE float floats_sum(floats a) {
    __m128 four = _mm_add_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}

CURE_INLINE float floats_smallest(floats a) {
    __m128 four = _mm_min_ps(_mm256_castps256_ps128(a), _mm256_extractf128_ps(a, 1));
    __m128 two = _mm_min_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_min_ss(two, _mm_movehdup_ps(two)));
}

CURE_INLINE uint32_t floats_at_most(floats a, floats b) {
    return (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LE_OQ));
}

CURE_INLINE floats floats_if_at_most(floats a, floats b, floats then, floats otherwise) {
    floats flags = _mm256_cmp_ps(a, b, _CMP_LE_OQ);
    return _mm256_or_ps(_mm256_and_ps(flags, then), _mm256_andnot_ps(flags, otherwise));
}

#include "product/encode.h"
#include "product/estimate.h"

/* Adds features i and i + 1 to the gaps of four points, each of which has one lane. */
CURE_INLINE __m256d add_two_features(__m256d gaps, const double *query, const double *const *points,
                                     size_t i) {
    __m256d twice = _mm256_broadcast_pd((const void *)(query + i)), squares[2];
    for (size_t j = 0; j < 2; j++) {
        __m256d low = _mm256_castpd128_pd256(_mm_loadu_pd(points[j] + i));
        __m256d both = _mm256_insertf128_pd(low, _mm_loadu_pd(points[j + 2] + i), 1);
        __m256d differences = _mm256_sub_pd(both, twice);
        squares[j] = _mm256_mul_pd(differences, differences);
    }
    gaps = _mm256_add_pd(gaps, _mm256_unpacklo_pd(squares[0], squares[1]));
    return _mm256_add_pd(gaps, _mm256_unpackhi_pd(squares[0], squares[1]));
}

void cure_avx2_measure(const double *query, const double *const *points, size_t n_features,
                       double *gaps) {
    __m256d front = _mm256_setzero_pd(), back = front;
    size_t i = 0;
    for (; i + 2 <= n_features; i += 2) {
        front = add_two_features(front, query, points, i);
        back = add_two_features(back, query, points + 4, i);
    }
    _mm256_storeu_pd(gaps, front);
    _mm256_storeu_pd(gaps + 4, back);
    finish_gaps(query, points, i, n_features, gaps);
}

const cure_product_kernels cure_avx2_product = {encode,     estimate,          select_hits,
                                                bound_rank, cure_avx2_measure, PRODUCTS_PER_WORK};

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
