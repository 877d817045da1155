/* All that differs between compilers. */
#ifndef CURE_PLATFORM_H
#define CURE_PLATFORM_H

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define CURE_X86_64
#endif

#if defined(__GNUC__) || defined(__clang__)

#define CURE_INLINE static inline __attribute__((always_inline))

CURE_INLINE void cure_prefetch(const void *address) { __builtin_prefetch(address); }

CURE_INLINE unsigned cure_lowest_bit(unsigned mask) { return (unsigned)__builtin_ctz(mask); }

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

#endif
#endif
