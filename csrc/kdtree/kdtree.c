#include "kdtree/kdtree.h"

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

size_t cure_kdtree_split(cure_item *items, size_t count, const double *points, size_t stride,
                         size_t n_features, cure_watch *watch) {
    if (count <= CURE_LANES) return 0;
    point_table table = {points, stride, n_features};
    size_t feature = widest_feature(items, count, &table), split = split_position(count);
    if (!cure_spend(watch, SPREAD_SAMPLE * n_features)) return 0;
    for (size_t i = 0; i < count; i++)
        items[i].key = cure_key_of(point_of(&table, items[i])[feature]);
    if (!cure_spend(watch, 4 * count)) return 0;
    cure_select(items, count, split);
    return split;
}

void cure_kdtree_arrange(cure_item *items, size_t count, const double *points, size_t stride,
                         size_t n_features, cure_watch *watch) {
    size_t split = cure_kdtree_split(items, count, points, stride, n_features, watch);
    if (split == 0) return;
    cure_kdtree_arrange(items, split, points, stride, n_features, watch);
    cure_kdtree_arrange(items + split, count - split, points, stride, n_features, watch);
}

static void empty_entry(cure_kdtree *tree, size_t level, size_t entry) {
    size_t tile = tree->n_features * CURE_LANES;
    double *low = cure_kdtree_entry(tree, level, entry, tree->n_features);
    for (size_t i = 0; i < tile; i += CURE_LANES) {
        low[i] = INFINITY;
        if (level) low[tile + i] = -INFINITY;
    }
    if (!level) low[tile] = CURE_VACANT;
}

cure_status cure_kdtree_allocate(cure_kdtree *tree, size_t n_slots, size_t n_features) {
    *tree = (cure_kdtree){.n_features = n_features, .n_slots = n_slots};
    size_t n_entries = n_slots;
    do {
        size_t n_nodes = cure_tiles_for(n_entries), level = tree->n_levels++;
        size_t n_rows = level ? 2 * n_features : n_features + 1;
        tree->levels[level] = cure_allocate(n_nodes, n_rows * CURE_LANES * sizeof(double));
        if (!tree->levels[level]) return CURE_NO_MEMORY;
        for (size_t entry = n_entries; entry % CURE_LANES; entry++) empty_entry(tree, level, entry);
        n_entries = n_nodes;
    } while (n_entries > 1);
    return CURE_OK;
}

/* The least of a row of values, each first multiplied by `sign` and raised to its lane's floor.
 * A floor of infinity leaves a lane out. */
static double least_of_row(const double *row, double sign, const double *floors) {
    double values[CURE_LANES];
    for (size_t lane = 0; lane < CURE_LANES; lane++) {
        double value = sign * row[lane];
        values[lane] = value > floors[lane] ? value : floors[lane];
    }
    for (size_t half = CURE_LANES / 2; half; half /= 2) {
        for (size_t i = 0; i < half; i++) {
            values[i] = values[i] < values[i + half] ? values[i] : values[i + half];
        }
    }
    return values[0];
}

/* Makes the box above a node as small as it can be. */
static void fit_box(cure_kdtree *tree, size_t level, size_t node) {
    size_t n_features = tree->n_features, tile = n_features * CURE_LANES;
    const double *lows = cure_kdtree_node(tree, level, node, n_features);
    const double *highs = level ? lows + tile : lows;
    double *box = cure_kdtree_entry(tree, level + 1, node, n_features), floors[CURE_LANES];
    for (size_t lane = 0; lane < CURE_LANES; lane++) {
        floors[lane] = !level && lows[tile + lane] == CURE_VACANT ? INFINITY : -INFINITY;
    }
    for (size_t i = 0; i < tile; i += CURE_LANES) {
        box[i] = least_of_row(lows + i, 1, floors);
        box[tile + i] = -least_of_row(highs + i, -1, floors);
    }
}

void cure_kdtree_enclose(cure_kdtree *tree, cure_watch *watch) {
    size_t n_nodes = cure_tiles_for(tree->n_slots);
    for (size_t level = 0; level + 1 < tree->n_levels; level++) {
        for (size_t node = 0; node < n_nodes && cure_spend(watch, 8 * tree->n_features); node++) {
            fit_box(tree, level, node);
        }
        n_nodes = cure_tiles_for(n_nodes);
    }
}

void cure_kdtree_free(cure_kdtree *tree) {
    for (size_t level = 0; level < tree->n_levels; level++) cure_release(tree->levels[level]);
}
