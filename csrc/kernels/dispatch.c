#include "kernels/kernels.h"

#if !defined(CURE_X86_64)

cure_vector_path cure_widest_path(void) { return CURE_PORTABLE; }

#elif defined(_MSC_VER)

#include <windows.h>

/* Windows has no flag for FMA, which came with AVX2 or before it. */
cure_vector_path cure_widest_path(void) {
    if (IsProcessorFeaturePresent(PF_AVX512F_INSTRUCTIONS_AVAILABLE)) return CURE_AVX512;
    return IsProcessorFeaturePresent(PF_AVX2_INSTRUCTIONS_AVAILABLE) ? CURE_AVX2 : CURE_PORTABLE;
}

#else

cure_vector_path cure_widest_path(void) {
    if (__builtin_cpu_supports("avx512f")) return CURE_AVX512;
    bool has_both = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    return has_both ? CURE_AVX2 : CURE_PORTABLE;
}

#endif

const cure_kernels *cure_kernels_for(cure_vector_path path, cure_space space) {
    switch (path) {
#ifdef CURE_X86_64
    case CURE_AVX512:
        return cure_avx512_kernels(space);
    case CURE_AVX2:
        return cure_avx2_kernels(space);
#endif
    default:
        return cure_portable_kernels(space);
    }
}
