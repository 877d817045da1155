/* Compiles the kernels for the including file's lane operations, as the table named KERNELS:
 * once for each norm, and once more for the plane, where loop overhead would be most of the work.
 */
#include "distance.h"
#include "sieve.h"
#include "walk.h"

#include "lists.h"
#include "neighbors.h"
#include "scatter.h"
#include "shrink.h"

#include "closest.h"
#include "label.h"

#define FOR_NORM(norm, space, kernel, ...)                                                         \
    ((space).n_features == 2 ? kernel((geometry){norm, 2, 0}, __VA_ARGS__)                         \
                             : kernel((geometry){norm, (space).n_features, 0}, __VA_ARGS__))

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
    FOR_NORM(EUCLIDEAN, forest->space, bound, forest, cluster, low, high); /* It uses no norm. */
}

static void any_find_closest(const cure_forest *forest, size_t slot, cure_shortlist *list,
                             cure_scratch *scratch, cure_watch *watch) {
    SPECIALISED(forest->space, find_closest, forest, slot, list, scratch, watch);
}

static void any_find_neighbors(const cure_index *index, const double *query, size_t k,
                               int32_t *neighbors, double *distances, cure_watch *watch) {
    SPECIALISED(index->space, find_neighbors, index, query, k, neighbors, distances, watch);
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
                        const cure_grid *grid, const double *rows, size_t n_rows, double *query,
                        int32_t *labels, cure_watch *watch) {
    return SPECIALISED(index->space, label, index, labeling, grid, rows, n_rows, query, labels,
                       watch);
}

const cure_kernels KERNELS = {any_scatter,        any_bound,          any_find_closest,
                              any_find_neighbors, any_list_neighbors, any_label_ball,
                              any_label};
