#include "kdtree/index.h"

#include <stdlib.h>

#include "kernels/kernels.h"
#include "support/allocation.h"
#include "support/watch.h"

cure_status cure_index_sort(const double *points, size_t n_features, int32_t *order, size_t count,
                            bool splits_once, size_t *split, cure_watch *watch) {
    cure_item *items = cure_allocate(count, sizeof *items);
    if (!items) return CURE_NO_MEMORY;
    for (size_t i = 0; i < count; i++) items[i].tag = (uint64_t)order[i];
    if (splits_once) {
        *split = cure_kdtree_split(items, count, points, n_features, n_features, watch);
    } else {
        cure_kdtree_arrange(items, count, points, n_features, n_features, watch);
    }
    for (size_t i = 0; i < count; i++) order[i] = (int32_t)items[i].tag;
    cure_release(items);
    return cure_watch_status(watch);
}

static cure_status fill(cure_index *index, const double *points, cure_watch *watch) {
    enum { AHEAD = 16 };
    size_t n_features = index->space.n_features, n_points = index->tree.n_slots;
    const int32_t *order = index->point_in_slot;
    for (size_t slot = 0; slot < n_points && cure_spend(watch, 16 + 8 * n_features); slot++) {
        if (slot + AHEAD < n_points)
            cure_prefetch(points + (size_t)order[slot + AHEAD] * n_features);
        const double *point = points + (size_t)order[slot] * n_features;
        cure_kdtree_put(&index->tree, slot, point, 1, order[slot], n_features);
    }
    cure_kdtree_enclose(&index->tree, watch);
    return cure_watch_status(watch);
}

cure_status cure_index_build(cure_index **index, cure_space space, cure_vector_path path,
                             const double *points, size_t n_points, const int32_t *order,
                             cure_watch *watch) {
    *index = malloc(sizeof **index);
    if (!*index) return CURE_NO_MEMORY;
    **index = (cure_index){.space = space,
                           .kernels = cure_kernels_for(path, space)->search,
                           .point_in_slot = cure_allocate(n_points, sizeof(int32_t))};
    int32_t *slots = (*index)->point_in_slot;
    if (!slots) return CURE_NO_MEMORY;
    for (size_t i = 0; i < n_points; i++) slots[i] = order ? order[i] : (int32_t)i;
    cure_status status = cure_kdtree_allocate(&(*index)->tree, n_points, space.n_features);
    if (status == CURE_OK && !order) {
        status = cure_index_sort(points, space.n_features, slots, n_points, false, NULL, watch);
    }
    return status == CURE_OK ? fill(*index, points, watch) : status;
}

const int32_t *cure_index_order(const cure_index *index) { return index->point_in_slot; }

cure_status cure_index_query(const cure_index *index, const double *queries, size_t n_queries,
                             cure_lists *lists, cure_watch *watch) {
    for (size_t i = 0; i < n_queries && !watch->stopped; i++) {
        index->kernels->find_nearest(index, queries + i * index->space.n_features,
                                     cure_list_at(lists, i), watch);
    }
    return cure_watch_status(watch);
}

cure_status cure_index_list(const cure_index *index, size_t share, size_t n_shares,
                            cure_lists *lists, cure_watch *watch) {
    size_t n_leaves = cure_tiles_for(index->tree.n_slots), end = n_leaves * (share + 1) / n_shares;
    for (size_t leaf = n_leaves * share / n_shares; leaf < end && !watch->stopped; leaf++) {
        index->kernels->list_neighbors(index, leaf, lists, watch);
    }
    return cure_watch_status(watch);
}

cure_status cure_index_label(const cure_index *index, const cure_labeling *labeling,
                             const cure_grid *grid, const double *rows, size_t n_rows,
                             int32_t *labels, size_t *n_labeled, cure_watch *watch) {
    double *query = cure_allocate(index->space.n_features, sizeof(double));
    if (!query) return CURE_NO_MEMORY;
    *n_labeled = index->kernels->label(index, labeling, grid, rows, n_rows, query, labels, watch);
    cure_release(query);
    return cure_watch_status(watch);
}

void cure_index_free(cure_index *index) {
    if (!index) return;
    cure_kdtree_free(&index->tree);
    cure_release(index->point_in_slot);
    free(index);
}
