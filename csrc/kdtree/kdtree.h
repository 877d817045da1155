/* A k-d tree of labelled points, with three median splits folded into each eight-way node.
 *
 * It has no pointers. Entry e of a level is lane e % 8 of that level's node e / 8. The entries of
 * level 0 are the slots, and its nodes the leaves: a tile of points, then a row of their labels.
 * Entry e of a higher level is a box around all of node e below it, and a node there is a tile of
 * low corners, then one of high corners. An empty box runs from +infinity to -infinity, so it is
 * infinitely far from everything.
 *
 * Searches rely on the boxes alone, never on the splits, so a slot's point may move anywhere.
 * There are four traversals. Fixed points use walk.h and chains.c, and the merge loop descend.h and
 * sweep.h. Those in headers are compiled for each instruction set, by kernels/specialise.h. */
#ifndef CURE_KDTREE_H
#define CURE_KDTREE_H

#include <math.h>

#include "kdtree/tile.h"
#include "support/order.h"

enum { CURE_MAX_LEVELS = 11 }; /* 8^11 slots are more than there can be. */

/* The label of a slot without a point. Labels are doubles, which compare in lanes. */
#define CURE_VACANT ((double)INFINITY)

typedef struct {
    size_t n_features, n_slots, n_levels;
    double *levels[CURE_MAX_LEVELS];
} cure_kdtree;

static inline double *cure_kdtree_node(const cure_kdtree *tree, size_t level, size_t node,
                                       size_t n_features) {
    return tree->levels[level] + node * CURE_LANES * (level ? 2 * n_features : n_features + 1);
}

/* A slot's point, or a box's low corner. The label, or the high corner, is a tile further on. */
static inline double *cure_kdtree_entry(const cure_kdtree *tree, size_t level, size_t entry,
                                        size_t n_features) {
    return cure_kdtree_node(tree, level, entry / CURE_LANES, n_features) + entry % CURE_LANES;
}

/* Sorts items into slot order. An item's tag says which point it is: points + tag * stride. */
void cure_kdtree_arrange(cure_item *items, size_t count, const double *points, size_t stride,
                         size_t n_features, cure_watch *watch);

/* The first step of that. Returns how many items go to the lower side, or 0 if all fit one leaf. */
size_t cure_kdtree_split(cure_item *items, size_t count, const double *points, size_t stride,
                         size_t n_features, cure_watch *watch);

/* To build a tree: allocate it, put a point in every slot, and enclose. Enclosing again refits
 * the boxes to the slots that are not vacant. A zeroed tree may be freed. */
cure_status cure_kdtree_allocate(cure_kdtree *tree, size_t n_slots, size_t n_features);
void cure_kdtree_enclose(cure_kdtree *tree, cure_watch *watch);

static inline double *cure_kdtree_label(const cure_kdtree *tree, size_t slot, size_t n_features) {
    return cure_kdtree_entry(tree, 0, slot, n_features) + n_features * CURE_LANES;
}

static inline void cure_kdtree_put(cure_kdtree *tree, size_t slot, const double *point,
                                   size_t stride, int32_t label, size_t n_features) {
    double *entry = cure_kdtree_entry(tree, 0, slot, n_features);
    for (size_t i = 0; i < n_features; i++) entry[i * CURE_LANES] = point[i * stride];
    entry[n_features * CURE_LANES] = label;
}

/* After a point was put in a slot of a built tree, widens the boxes above it. */
static inline void cure_kdtree_widen(cure_kdtree *tree, size_t slot, const double *point,
                                     size_t stride, size_t n_features) {
    bool grew = true;
    for (size_t level = 1, entry = slot; level < tree->n_levels && grew; level++) {
        double *low = cure_kdtree_entry(tree, level, entry /= CURE_LANES, n_features);
        double *high = low + n_features * CURE_LANES;
        grew = false;
        for (size_t i = 0; i < n_features; i++, low += CURE_LANES, high += CURE_LANES) {
            double value = point[i * stride];
            grew |= (value < *low) | (value > *high);
            *low = value < *low ? value : *low;
            *high = value > *high ? value : *high;
        }
    }
}

void cure_kdtree_free(cure_kdtree *tree);

#endif
