/* The operations of portable.c on 64-bit ARM. */
#include <arm_neon.h>

enum { WIDTH = 4, PATCH_ROWS = 4, PRODUCTS_PER_WORK = 40 };

typedef float32x4_t floats;
typedef int16x8_t pairs;

/* The two features of a pair are summed apart, and added at the end. */
typedef struct {
    int32x4_t front, back;
} sums;

CURE_INLINE pairs pairs_load(const int16_t *values) { return vld1q_s16(values); }
CURE_INLINE pairs pairs_all(int32_t bits) { return vreinterpretq_s16_s32(vdupq_n_s32(bits)); }
CURE_INLINE sums sums_zero(void) { return (sums){vdupq_n_s32(0), vdupq_n_s32(0)}; }

CURE_INLINE sums sums_add_products(sums total, pairs a, pairs b) {
    return (sums){vmlal_s16(total.front, vget_low_s16(a), vget_low_s16(b)),
                  vmlal_high_s16(total.back, a, b)};
}

CURE_INLINE floats floats_of_sums(sums a) { return vcvtq_f32_s32(vpaddq_s32(a.front, a.back)); }
CURE_INLINE floats floats_load(const float *values) { return vld1q_f32(values); }
CURE_INLINE void floats_store(float *values, floats a) { vst1q_f32(values, a); }
CURE_INLINE floats floats_all(float value) { return vdupq_n_f32(value); }
CURE_INLINE floats floats_add(floats a, floats b) { return vaddq_f32(a, b); }
CURE_INLINE floats floats_mul(floats a, floats b) { return vmulq_f32(a, b); }
CURE_INLINE floats floats_min(floats a, floats b) { return vminq_f32(a, b); }
CURE_INLINE floats floats_max(floats a, floats b) { return vmaxq_f32(a, b); }
CURE_INLINE float floats_sum(floats a) { return vaddvq_f32(a); }
CURE_INLINE float floats_smallest(floats a) { return vminvq_f32(a); }

CURE_INLINE uint32_t floats_at_most(floats a, floats b) {
    static const uint32_t bits[WIDTH] = {1, 2, 4, 8};
    return vaddvq_u32(vandq_u32(vcleq_f32(a, b), vld1q_u32(bits)));
}

CURE_INLINE floats floats_if_at_most(floats a, floats b, floats then, floats otherwise) {
    return vbslq_f32(vcleq_f32(a, b), then, otherwise);
}
