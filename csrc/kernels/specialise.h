/* Compiles the kernels for the including file's lane operations, as the table named KERNELS:
 * once for each norm, and once more for the plane, where loop overhead would be most of the work.
 */
#include "distance.h"
#include "shrink.h"
#include "sieve.h"
#include "walk.h"

/* For the merge loop. */
#include "closest.h"
#include "scatter.h"

/* For an index; each builds on the one before. */
#include "lists.h"
#include "nearest.h"
#include "label.h"

#define FOR_NORM(norm, space, kernel, ...)                                                         \
    ((space).n_features == 2 ? kernel((geometry){norm, 2, 0}, __VA_ARGS__)                         \
                             : kernel((geometry){norm, (space).n_features, 0}, __VA_ARGS__))

#define WITHOUT_NORM(space, kernel, ...) FOR_NORM(EUCLIDEAN, space, kernel, __VA_ARGS__)

#define SPECIALISED(space, kernel, ...)                                                            \
    ((space).p == 2   ? FOR_NORM(EUCLIDEAN, space, kernel, __VA_ARGS__)                            \
     : (space).p == 1 ? FOR_NORM(MANHATTAN, space, kernel, __VA_ARGS__)                            \
     : isinf((space).p)                                                                            \
         ? FOR_NORM(CHEBYSHEV, space, kernel, __VA_ARGS__)                                         \
         : kernel((geometry){MINKOWSKI, (space).n_features, (space).p}, __VA_ARGS__))

static void any_scatter(const cure_forest *forest, cure_cluster *cluster, size_t n_settled,
                        cure_radius_memo *memo, cure_watch *watch) {
    SPECIALISED(forest->space, scatter, forest, cluster, n_settled, memo, watch);
}

static void any_bound(const cure_forest *forest, const cure_cluster *cluster, double *low,
                      double *high) {
    WITHOUT_NORM(forest->space, bound, forest, cluster, low, high);
}

static void any_find_closest(const cure_forest *forest, size_t slot, cure_shortlist *list,
                             cure_scratch *scratch, cure_watch *watch) {
    SPECIALISED(forest->space, find_closest, forest, slot, list, scratch, watch);
}

static void any_find_nearest(const cure_index *index, const double *queries, size_t count,
                             double *tiles, int32_t *nearest, double *distances,
                             cure_watch *watch) {
    SPECIALISED(index->space, find_nearest, index, queries, count, tiles, nearest, distances,
                watch);
}

static void any_list_neighbors(const cure_index *index, size_t leaf, cure_lists *lists,
                               cure_watch *watch) {
    SPECIALISED(index->space, list_neighbors, index, leaf, lists, watch);
}

static int32_t any_label_ball(const cure_index *index, const cure_labeling *labeling,
                              const double *center, double radius, cure_watch *watch) {
    return SPECIALISED(index->space, label_ball, index, labeling, center, radius, watch);
}

static size_t any_label(const cure_index *index, const cure_labeling *labeling,
                        const cure_grid *grid, const double *rows, size_t n_rows, double *memory,
                        int32_t *labels, cure_watch *watch) {
    return WITHOUT_NORM(index->space, label, index, labeling, grid, rows, n_rows, memory, labels,
                        watch);
}

const cure_kernels KERNELS = {
    .scatter = any_scatter,
    .bound = any_bound,
    .find_closest = any_find_closest,
    .find_nearest = any_find_nearest,
    .list_neighbors = any_list_neighbors,
    .label_ball = any_label_ball,
    .label = any_label,
};
