/* All that differs between compilers. */
#ifndef CURE_PLATFORM_H
#define CURE_PLATFORM_H

#include <stdbool.h>

/* A fused multiply-add rounds differently, so results would depend on the instruction set.
 * setup.py forbids it by a flag, but /fp:precise does not stop clang-cl or an older MSVC. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(_MSC_VER) && _MSC_VER < 1930
#error "cure needs Visual Studio 2022 or later, which does not fuse multiply-adds."
#endif

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define CURE_X86_64

typedef struct {
    unsigned eax, ebx, ecx, edx;
} cure_registers;

/* Whether a CPU that has AVX-512 also has its integer dot products. Slow in a virtual machine. */
bool cure_has_vnni(void);
#endif

#if defined(__GNUC__) || defined(__clang__)

#define CURE_INLINE static inline __attribute__((always_inline))

CURE_INLINE void cure_prefetch(const void *address) { __builtin_prefetch(address); }

CURE_INLINE unsigned cure_lowest_bit(unsigned mask) { return (unsigned)__builtin_ctz(mask); }

#ifdef CURE_X86_64
CURE_INLINE cure_registers cure_cpuid(unsigned leaf) {
    cure_registers r;
    __asm__("cpuid" : "=a"(r.eax), "=b"(r.ebx), "=c"(r.ecx), "=d"(r.edx) : "a"(leaf), "c"(0));
    return r;
}

/* Volatile, or it might move ahead of the check that the CPU has this instruction. */
CURE_INLINE unsigned cure_read_xcr0(void) {
    unsigned low;
    __asm__ volatile("xgetbv" : "=a"(low) : "c"(0) : "edx");
    return low;
}
#endif

#else

#define CURE_INLINE static __forceinline

#include <intrin.h>

CURE_INLINE void cure_prefetch(const void *address) {
#ifdef CURE_X86_64
    _mm_prefetch((const char *)address, _MM_HINT_T0);
#else
    (void)address;
#endif
}

CURE_INLINE unsigned cure_lowest_bit(unsigned mask) {
    unsigned long position;
    _BitScanForward(&position, mask);
    return position;
}

#ifdef CURE_X86_64
CURE_INLINE cure_registers cure_cpuid(unsigned leaf) {
    int r[4];
    __cpuidex(r, (int)leaf, 0);
    return (cure_registers){(unsigned)r[0], (unsigned)r[1], (unsigned)r[2], (unsigned)r[3]};
}

CURE_INLINE unsigned cure_read_xcr0(void) { return (unsigned)_xgetbv(0); }
#endif

#endif
#endif
