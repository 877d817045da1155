/* The kernels of an index. */
#ifndef CURE_KERNELS_SEARCH_TABLE_H
#define CURE_KERNELS_SEARCH_TABLE_H

#include "kernels/search/rules.h"

typedef struct cure_search_kernels {
    void (*find_nearest)(const cure_index *index, const double *query, cure_list list,
                         cure_watch *watch);
    /* For each entry of node a, sets the bits of those of node b that may be within `max_gap`.
     * For points that is exact. */
    void (*find_near_entries)(const cure_index *index, size_t level, size_t a, size_t b,
                              double max_gap, uint8_t *within, cure_watch *watch);
    /* Fills the lists of the points in one leaf. */
    void (*list_neighbors)(const cure_index *index, size_t leaf, cure_lists *lists,
                           cure_watch *watch);
    /* The label of all rows within `radius` of `center`, or CURE_UNDECIDED if they may differ. */
    int32_t (*label_ball)(const cure_index *index, const cure_labeling *labeling,
                          const double *center, double radius, cure_watch *watch);
    /* Returns how many rows it labelled. `query` is working memory for one. */
    size_t (*label)(const cure_index *index, const cure_labeling *labeling, const cure_grid *grid,
                    const double *rows, size_t n_rows, double *query, int32_t *labels,
                    cure_watch *watch);
} cure_search_kernels;

#endif
