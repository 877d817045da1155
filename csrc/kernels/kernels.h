/* The loops that measure distances. Each is written once, in terms of an eight-lane vector type,
 * and compiled for each instruction set by portable.c, avx2.c and avx512.c.
 *
 * They compare reduced distances, called gaps: squared for p = 2, and plain otherwise. */
#ifndef CURE_KERNELS_H
#define CURE_KERNELS_H

#include <float.h>
#include <math.h>

#include "../forest.h"
#include "../index.h"
#include "../platform.h"
#include "../watch.h"

struct cure_kernels {
    /* Moves the c scattered points to the front of more than c members.
     * The first `n_settled` members are those of a parent, in that parent's order, and the
     * cluster still has that parent's id. `memo` may be NULL. */
    void (*scatter)(const cure_forest *forest, cure_cluster *cluster, size_t n_settled,
                    cure_radius_memo *memo, cure_watch *watch);
    /* The box around the representatives of a cluster that has a block of members. */
    void (*bound)(const cure_forest *forest, const cure_cluster *cluster, double *low,
                  double *high);
    /* Sets the `closest` and `gap` of the cluster in a slot. Of equally close ones, the oldest.
     * `list` may be NULL. */
    void (*find_closest)(const cure_forest *forest, size_t slot, cure_shortlist *list,
                         cure_scratch *scratch, cure_watch *watch);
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
};

const cure_kernels *cure_portable_kernels(cure_space space);
const cure_kernels *cure_avx2_kernels(cure_space space);
const cure_kernels *cure_avx512_kernels(cure_space space);

/* The path is at most cure_widest_path(). */
const cure_kernels *cure_kernels_for(cure_vector_path path, cure_space space);

#endif
