/* A k-d tree of boxes, with three median splits folded into each eight-way node.
 *
 * It has no pointers. Entry e of a level is lane e % 8 of that level's node e / 8. The entries of
 * level 0 are the slots, each with the box of one cluster or point. Entry e of a higher level has a
 * box around all of node e below it. A node is a tile of low corners, then one of high corners; an
 * empty entry runs from +infinity to -infinity, so it is infinitely far from everything.
 *
 * Searches rely on the boxes alone, never on the splits, so a slot's box may move anywhere. */
#ifndef CURE_KDTREE_H
#define CURE_KDTREE_H

#include "support/order.h"
#include "kdtree/sketch.h"

enum { CURE_MAX_LEVELS = 11 }; /* 8^11 slots are more than there can be. */

/* Which of a leaf's slots hold a single point, and which a box with some extent. */
typedef struct {
    uint8_t points, boxes;
} cure_leaf_contents;

typedef struct {
    size_t n_features, n_slots, n_levels;
    double *levels[CURE_MAX_LEVELS];
    cure_leaf_contents *contents;
    size_t sketch_width;
    double *sketches; /* NULL, or a tile for each leaf, of its low corners. */
} cure_kdtree;

static inline double *cure_kdtree_node(const cure_kdtree *tree, size_t level, size_t node,
                                       size_t n_features) {
    return tree->levels[level] + node * 2 * CURE_LANES * n_features;
}

/* An entry's low corner. The high one is a tile further on. */
static inline double *cure_kdtree_entry(const cure_kdtree *tree, size_t level, size_t entry,
                                        size_t n_features) {
    return cure_kdtree_node(tree, level, entry / CURE_LANES, n_features) + entry % CURE_LANES;
}

static inline double *cure_kdtree_sketches(const cure_kdtree *tree, size_t leaf) {
    return tree->sketches + leaf * CURE_LANES * tree->sketch_width;
}

/* Sorts items into slot order. An item's tag says which point it is: points + tag * stride. */
void cure_kdtree_arrange(cure_item *items, size_t count, const double *points, size_t stride,
                         size_t n_features, cure_watch *watch);

/* To build a tree: allocate it, set every slot, and enclose. A zeroed tree may be freed. */
cure_status cure_kdtree_allocate(cure_kdtree *tree, size_t n_slots, cure_space space);
void cure_kdtree_set(cure_kdtree *tree, size_t slot, const double *low, const double *high,
                     size_t stride);
void cure_kdtree_enclose(cure_kdtree *tree, cure_watch *watch);

/* After a slot of a built tree was set, widens the boxes above it. They never shrink. */
void cure_kdtree_widen(cure_kdtree *tree, size_t slot);

void cure_kdtree_clear(cure_kdtree *tree, size_t slot);
void cure_kdtree_free(cure_kdtree *tree);

#endif
