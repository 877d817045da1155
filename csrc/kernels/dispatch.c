/* Asks the CPU which instructions it has, and picks the kernels to match. */
#include "kernels/kernels.h"

#ifdef CURE_X86_64

/* Bits of CPUID's answers, and of XCR0, which lists the registers that the system saves. */
enum { FMA = 1 << 12, OSXSAVE = 1 << 27, AVX = 1 << 28 };      /* Leaf 1, ECX. */
enum { AVX2 = 1 << 5, AVX512F = 1 << 16, AVX512BW = 1 << 30 }; /* Leaf 7, EBX. */
enum { AVX512VNNI = 1 << 11 };                                 /* Leaf 7, ECX. */
enum { YMM_STATE = 0x06, ZMM_STATE = 0xE6 };                   /* XCR0. */

static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

/* macOS lists the AVX-512 registers only once a thread has used them, so it mostly gets AVX2. */
cure_vector_path cure_widest_path(void) {
    unsigned highest_leaf = cure_cpuid(0).eax;
    if (highest_leaf < 7 || !has_all(cure_cpuid(1).ecx, FMA | OSXSAVE | AVX)) return CURE_PORTABLE;
    unsigned saved = cure_read_xcr0(), features = cure_cpuid(7).ebx;
    if (!has_all(saved, YMM_STATE) || !has_all(features, AVX2)) return CURE_PORTABLE;
    return has_all(saved, ZMM_STATE) && has_all(features, AVX512F) ? CURE_AVX512 : CURE_AVX2;
}

bool cure_has_vnni(void) {
    cure_registers features = cure_cpuid(7);
    return has_all(features.ebx, AVX512BW) && has_all(features.ecx, AVX512VNNI);
}

#else

cure_vector_path cure_widest_path(void) { return CURE_PORTABLE; }

#endif

const cure_kernels *cure_kernels_for(cure_vector_path path, cure_space space) {
#ifdef CURE_X86_64
    if (path == CURE_AVX512) return cure_avx512_kernels(space);
    if (path == CURE_AVX2) return cure_avx2_kernels(space);
#endif
    (void)path;
    return cure_portable_kernels(space);
}
