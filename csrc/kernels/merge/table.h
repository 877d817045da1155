/* The kernels of the merge loop. */
#ifndef CURE_KERNELS_MERGE_TABLE_H
#define CURE_KERNELS_MERGE_TABLE_H

#include "merge/active.h"

struct cure_merge_kernels {
    /* Moves the c scattered points to the front of more than c members.
     * The first `n_settled` members are those of a parent, in that parent's order, and the
     * cluster still has that parent's id. `memo` may be NULL. */
    void (*scatter)(const cure_active_set *active, cure_cluster *cluster, size_t n_settled,
                    cure_radius_memo *memo, cure_watch *watch);
    /* The box around the representatives of a cluster that has a block of members. */
    void (*bound)(const cure_active_set *active, const cure_cluster *cluster, double *low,
                  double *high);
    /* Sets the `closest` and `gap` of the cluster in a slot. Of equally close ones, the oldest.
     * `list` may be NULL. */
    void (*find_closest)(const cure_active_set *active, size_t slot, cure_shortlist *list,
                         cure_scratch *scratch, cure_watch *watch);
};

#endif
