/* A k-d tree over fixed points. */
#ifndef CURE_INDEX_H
#define CURE_INDEX_H

#include "kdtree/kdtree.h"

struct cure_index {
    cure_space space;
    const struct cure_search_kernels *kernels;
    cure_kdtree tree;
    int32_t *point_in_slot;
};

#endif
