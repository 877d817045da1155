/* The kernels of an index. */
#ifndef CURE_KERNELS_SEARCH_TABLE_H
#define CURE_KERNELS_SEARCH_TABLE_H

#include "search/index.h"

typedef struct cure_search_kernels {
    /* For one to eight queries. `tiles` is working memory for two tiles. */
    void (*find_nearest)(const cure_index *index, const double *queries, size_t count,
                         double *tiles, int32_t *nearest, double *distances, cure_watch *watch);
    /* Fills the lists of the points in one leaf. */
    void (*list_neighbors)(const cure_index *index, size_t leaf, cure_lists *lists,
                           cure_watch *watch);
    /* The label of all rows within `radius` of `center`, or CURE_UNDECIDED if they may differ. */
    int32_t (*label_ball)(const cure_index *index, const cure_labeling *labeling,
                          const double *center, double radius, cure_watch *watch);
    /* Returns how many rows it labelled. `memory` has room for three tiles. */
    size_t (*label)(const cure_index *index, const cure_labeling *labeling, const cure_grid *grid,
                    const double *rows, size_t n_rows, double *memory, int32_t *labels,
                    cure_watch *watch);
} cure_search_kernels;

#endif
