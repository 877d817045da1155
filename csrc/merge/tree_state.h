/* What a tree set holds, for its kernels and its tree's upkeep. See tree_set.h. */
#ifndef CURE_TREE_STATE_H
#define CURE_TREE_STATE_H

#include "kdtree/kdtree.h"
#include "merge/active.h"
#include "merge/members.h"
#include "kdtree/slot_codes.h"

enum { CURE_FEWEST_FEATURES_TO_SWEEP = 8 };

/* Working memory for one thread's searches. */
typedef struct cure_scratch {
    double *representatives; /* The searching cluster's, in tiles. */
    double *corners;         /* Of the box around them. */
    cure_sweep_scratch sweep;
    size_t n_visits, n_run_visits; /* Descents' visits: to any node, and to runs (see sweep.h). */
} cure_scratch;

typedef struct cure_tree_set {
    cure_active_set active;
    cure_kdtree tree;
    size_t n_occupied, n_refits; /* Slots in use, and refits since it was built. */
    bool sweeps;                 /* Whether searches sweep, or descend. */
    cure_slot_codes codes;       /* For sweeps, if the space allows. */
    cure_pool pool;
    cure_scratch scratch;
    double *member_gaps;   /* For picking scattered points: one for each member of any cluster. */
    size_t *vacated_slots; /* Room for those of two clusters. */
} cure_tree_set;

#endif
