#include "kdtree/kdtree.h"

#include <math.h>

#include "support/allocation.h"
#include "support/watch.h"

enum { SPREAD_SAMPLE = 16 };

typedef struct {
    const double *points;
    size_t stride, n_features;
} point_table;

static const double *point_of(const point_table *table, cure_item item) {
    return table->points + item.tag * table->stride;
}

/* Judged on a sample, which is quick and keeps a few wild points from deciding. */
static size_t widest_feature(const cure_item *items, size_t count, const point_table *table) {
    size_t step = (count + SPREAD_SAMPLE - 1) / SPREAD_SAMPLE, widest = 0;
    double widest_spread = 0;
    for (size_t feature = 0; feature < table->n_features; feature++) {
        double low = INFINITY, high = -INFINITY;
        for (size_t i = 0; i < count; i += step) {
            double value = point_of(table, items[i])[feature];
            low = value < low ? value : low;
            high = value > high ? value : high;
        }
        if (high - low > widest_spread) {
            widest_spread = high - low;
            widest = feature;
        }
    }
    return widest;
}

/* The middle, rounded so that only the last subtree is ever partly filled. */
static size_t split_position(size_t count) {
    size_t subtree = CURE_LANES;
    while (subtree * CURE_LANES < count) subtree *= CURE_LANES;
    return (count + subtree - 1) / subtree / 2 * subtree;
}

static void arrange(cure_item *items, size_t count, const point_table *table, cure_watch *watch) {
    if (count <= CURE_LANES) return;
    size_t feature = widest_feature(items, count, table), split = split_position(count);
    if (!cure_spend(watch, SPREAD_SAMPLE * table->n_features)) return;
    for (size_t i = 0; i < count; i++) {
        items[i].key = cure_key_of(point_of(table, items[i])[feature]);
    }
    if (!cure_spend(watch, 4 * count)) return;
    cure_select(items, count, split);
    arrange(items, split, table, watch);
    arrange(items + split, count - split, table, watch);
}

void cure_kdtree_arrange(cure_item *items, size_t count, const double *points, size_t stride,
                         size_t n_features, cure_watch *watch) {
    arrange(items, count, &(point_table){points, stride, n_features}, watch);
}

static void empty_entry(cure_kdtree *tree, size_t level, size_t entry) {
    size_t tile = tree->n_features * CURE_LANES;
    double *low = cure_kdtree_entry(tree, level, entry, tree->n_features);
    for (size_t i = 0; i < tile; i += CURE_LANES) {
        low[i] = INFINITY;
        low[tile + i] = -INFINITY;
    }
}

cure_status cure_kdtree_allocate(cure_kdtree *tree, size_t n_slots, cure_space space) {
    size_t n_features = space.n_features;
    *tree = (cure_kdtree){
        .n_features = n_features, .n_slots = n_slots, .sketch_width = cure_sketch_width(space)};
    size_t n_leaves = cure_tiles_for(n_slots), n_entries = n_slots;
    tree->contents = cure_allocate(n_leaves, sizeof *tree->contents);
    if (!tree->contents) return CURE_NO_MEMORY;
    memset(tree->contents, 0, n_leaves * sizeof *tree->contents);
    if (tree->sketch_width) {
        size_t tile_bytes = CURE_LANES * tree->sketch_width * sizeof(double);
        tree->sketches = cure_allocate(n_leaves, tile_bytes);
        if (!tree->sketches) return CURE_NO_MEMORY;
        /* The last leaf's spare lanes are never set, but are loaded with the others. */
        memset(cure_kdtree_sketches(tree, n_leaves - 1), 0, tile_bytes);
    }
    do {
        size_t n_nodes = cure_tiles_for(n_entries), level = tree->n_levels++;
        tree->levels[level] = cure_allocate(n_nodes, 2 * CURE_LANES * n_features * sizeof(double));
        if (!tree->levels[level]) return CURE_NO_MEMORY;
        for (size_t entry = n_entries; entry % CURE_LANES; entry++) empty_entry(tree, level, entry);
        n_entries = n_nodes;
    } while (n_entries > 1);
    return CURE_OK;
}

static void mark_slot(cure_kdtree *tree, size_t slot, unsigned is_point, unsigned is_box) {
    cure_leaf_contents *contents = &tree->contents[slot / CURE_LANES];
    unsigned lane = slot % CURE_LANES, others = ~(1u << lane);
    contents->points = (uint8_t)((contents->points & others) | is_point << lane);
    contents->boxes = (uint8_t)((contents->boxes & others) | is_box << lane);
}

void cure_kdtree_set(cure_kdtree *tree, size_t slot, const double *low, const double *high,
                     size_t stride) {
    size_t n_features = tree->n_features;
    double *entry = cure_kdtree_entry(tree, 0, slot, n_features);
    unsigned has_extent = 0;
    for (size_t i = 0; i < n_features; i++) {
        entry[i * CURE_LANES] = low[i * stride];
        entry[(n_features + i) * CURE_LANES] = high[i * stride];
        has_extent |= low[i * stride] < high[i * stride];
    }
    mark_slot(tree, slot, !has_extent, has_extent);
    if (tree->sketches) {
        cure_sketch(tree->sketches + cure_tile_offset(slot, tree->sketch_width), low, stride,
                    n_features);
    }
}

void cure_kdtree_clear(cure_kdtree *tree, size_t slot) {
    empty_entry(tree, 0, slot);
    mark_slot(tree, slot, false, false);
}

/* Returns whether the entry's parent had to grow to cover it. */
static bool widen_parent(cure_kdtree *tree, size_t level, size_t entry) {
    size_t n_features = tree->n_features, tile = n_features * CURE_LANES;
    const double *child = cure_kdtree_entry(tree, level, entry, n_features);
    double *parent = cure_kdtree_entry(tree, level + 1, entry / CURE_LANES, n_features);
    bool grew = false;
    for (size_t low = 0, high = tile; low < tile; low += CURE_LANES, high += CURE_LANES) {
        grew |= (child[low] < parent[low]) | (child[high] > parent[high]);
        parent[low] = child[low] < parent[low] ? child[low] : parent[low];
        parent[high] = child[high] > parent[high] ? child[high] : parent[high];
    }
    return grew;
}

void cure_kdtree_enclose(cure_kdtree *tree, cure_watch *watch) {
    size_t n_entries = tree->n_slots;
    for (size_t level = 0; level + 1 < tree->n_levels; level++) {
        for (size_t entry = 0; entry < n_entries && cure_spend(watch, tree->n_features); entry++) {
            if (entry % CURE_LANES == 0) empty_entry(tree, level + 1, entry / CURE_LANES);
            widen_parent(tree, level, entry);
        }
        n_entries = cure_tiles_for(n_entries);
    }
}

void cure_kdtree_widen(cure_kdtree *tree, size_t slot) {
    for (size_t level = 0; level + 1 < tree->n_levels && widen_parent(tree, level, slot); level++) {
        slot /= CURE_LANES;
    }
}

void cure_kdtree_free(cure_kdtree *tree) {
    for (size_t level = 0; level < tree->n_levels; level++) cure_release(tree->levels[level]);
    cure_release(tree->contents);
    cure_release(tree->sketches);
}
