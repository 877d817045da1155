/* The loops that measure distances. Each is written once, in terms of an eight-lane vector type,
 * and compiled for each instruction set by portable.c, avx2.c and avx512.c.
 *
 * They compare gaps: distances, squared if p is 2. */
#ifndef CURE_KERNELS_H
#define CURE_KERNELS_H

#include <float.h>
#include <math.h>

#include "kernels/merge/table.h"
#include "kernels/search/table.h"
#include "support/platform.h"
#include "support/watch.h"

typedef struct {
    const struct cure_merge_kernels *merge;
    const cure_search_kernels *search;
} cure_kernels;

const cure_kernels *cure_portable_kernels(cure_space space);
const cure_kernels *cure_avx2_kernels(cure_space space);
const cure_kernels *cure_avx512_kernels(cure_space space);

/* The path is at most cure_widest_path(). */
const cure_kernels *cure_kernels_for(cure_vector_path path, cure_space space);

#endif
