/* The operations of portable.c on 128-bit x86 registers. */
#include <emmintrin.h>

enum { WIDTH = 4, PATCH_ROWS = 4, PRODUCTS_PER_WORK = 64 };

typedef __m128 floats;
typedef __m128i pairs;
typedef CURE_INT32_VECTOR(__m128i) sums;

CURE_INLINE pairs pairs_load(const int16_t *values) { return _mm_load_si128((const void *)values); }
CURE_INLINE pairs pairs_all(int32_t bits) { return _mm_set1_epi32(bits); }
CURE_INLINE sums sums_zero(void) { return CURE_VECTOR_CAST(sums, _mm_setzero_si128()); }

CURE_INLINE sums sums_add_products(sums total, pairs a, pairs b) {
    return CURE_VECTOR_CAST(sums,
                            _mm_add_epi32(CURE_VECTOR_CAST(pairs, total), _mm_madd_epi16(a, b)));
}

CURE_INLINE floats floats_of_sums(sums a) { return _mm_cvtepi32_ps(CURE_VECTOR_CAST(pairs, a)); }
CURE_INLINE floats floats_load(const float *values) { return _mm_loadu_ps(values); }
CURE_INLINE void floats_store(float *values, floats a) { _mm_storeu_ps(values, a); }
CURE_INLINE floats floats_all(float value) { return _mm_set1_ps(value); }
CURE_INLINE floats floats_add(floats a, floats b) { return _mm_add_ps(a, b); }
CURE_INLINE floats floats_mul(floats a, floats b) { return _mm_mul_ps(a, b); }
CURE_INLINE floats floats_min(floats a, floats b) { return _mm_min_ps(a, b); }
CURE_INLINE floats floats_max(floats a, floats b) { return _mm_max_ps(a, b); }

CURE_INLINE float floats_sum(floats a) {
    a = _mm_add_ps(a, _mm_movehl_ps(a, a));
    return _mm_cvtss_f32(_mm_add_ss(a, _mm_shuffle_ps(a, a, 1)));
}

CURE_INLINE float floats_smallest(floats a) {
    a = _mm_min_ps(a, _mm_movehl_ps(a, a));
    return _mm_cvtss_f32(_mm_min_ss(a, _mm_shuffle_ps(a, a, 1)));
}

CURE_INLINE uint32_t floats_at_most(floats a, floats b) {
    return (uint32_t)_mm_movemask_ps(_mm_cmple_ps(a, b));
}

CURE_INLINE floats floats_if_at_most(floats a, floats b, floats then, floats otherwise) {
    floats flags = _mm_cmple_ps(a, b);
    return _mm_or_ps(_mm_and_ps(flags, then), _mm_andnot_ps(flags, otherwise));
}
