/* The operations of portable.c on 256-bit registers. */
#include "product/paths.h"

#ifdef CURE_X86_64
#include <immintrin.h>

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2"))), apply_to = function)
#elif defined(__GNUC__)
#pragma GCC target("avx2")
#endif

enum { WIDTH = 8, PATCH_ROWS = 4, PRODUCTS_PER_WORK = 128 };

typedef __m256 floats;
typedef __m256i pairs;
typedef CURE_INT32_VECTOR(__m256i) sums;

CURE_INLINE pairs pairs_load(const int16_t *values) {
    return _mm256_load_si256((const void *)values);
}

CURE_INLINE pairs pairs_all(int32_t bits) { return _mm256_set1_epi32(bits); }
CURE_INLINE sums sums_zero(void) { return CURE_VECTOR_CAST(sums, _mm256_setzero_si256()); }

CURE_INLINE sums sums_add_products(sums total, pairs a, pairs b) {
    return CURE_VECTOR_CAST(
        sums, _mm256_add_epi32(CURE_VECTOR_CAST(pairs, total), _mm256_madd_epi16(a, b)));
}

CURE_INLINE floats floats_of_sums(sums a) { return _mm256_cvtepi32_ps(CURE_VECTOR_CAST(pairs, a)); }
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

/* Features i and i + 1 of two points. */
CURE_INLINE __m256d load_two(const double *first, const double *second, size_t i) {
    __m256d low = _mm256_castpd128_pd256(_mm_loadu_pd(first + i));
    return _mm256_insertf128_pd(low, _mm_loadu_pd(second + i), 1);
}

/* Adds two features to the gaps of four pairs, each of which has one lane. */
CURE_INLINE __m256d add_two(__m256d gaps, __m256d even_differences, __m256d odd_differences) {
    __m256d even = _mm256_mul_pd(even_differences, even_differences);
    __m256d odd = _mm256_mul_pd(odd_differences, odd_differences);
    gaps = _mm256_add_pd(gaps, _mm256_unpacklo_pd(even, odd));
    return _mm256_add_pd(gaps, _mm256_unpackhi_pd(even, odd));
}

void cure_avx2_measure(const double *const *queries, const double *const *points, size_t n_features,
                       double *gaps) {
    __m256d front = _mm256_setzero_pd(), back = front, differences[4];
    size_t i = 0;
    for (; i + 2 <= n_features; i += 2) {
        CURE_UNROLL
        for (size_t j = 0; j < 4; j++) {
            size_t a = j / 2 * 4 + j % 2, b = a + 2;
            __m256d from = load_two(queries[a], queries[b], i);
            differences[j] = _mm256_sub_pd(load_two(points[a], points[b], i), from);
        }
        front = add_two(front, differences[0], differences[1]);
        back = add_two(back, differences[2], differences[3]);
    }
    _mm256_storeu_pd(gaps, front);
    _mm256_storeu_pd(gaps + 4, back);
    finish_gaps(queries, points, i, n_features, gaps);
}

const cure_product_kernels cure_avx2_product = {encode,     estimate,          select_hits,
                                                bound_rank, cure_avx2_measure, PRODUCTS_PER_WORK};

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
