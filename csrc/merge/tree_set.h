/* The active set that needs only linear memory, and serves any norm: a k-d tree holds every
 * representative, labelled with its cluster's id. Searches descend it, or in many dimensions scan
 * its leaves.
 *
 * A merge takes the parents' representatives out and puts the new ones in their slots, where boxes
 * widen to hold them. As that wears the tree, its boxes are refitted, and as it empties, it is
 * rebuilt. Records start in the tree's order, so neighbours in space are neighbours in memory. */
#ifndef CURE_TREE_SET_H
#define CURE_TREE_SET_H

#include "kdtree/kdtree.h"
#include "merge/active.h"
#include "merge/members.h"
#include "merge/memo.h"
#include "merge/scan.h"

enum { CURE_FEWEST_FEATURES_TO_SCAN = 8 };

/* Working memory for one thread's searches. */
typedef struct {
    double *representatives; /* The searching cluster's, in tiles. */
    double *corners;         /* Of the box around them. */
    cure_scan_scratch scan;
    size_t n_visits, n_run_visits; /* Descents' visits: to any node, and to runs (see scan.h). */
} cure_scratch;

typedef struct {
    cure_active_set active;
    cure_kdtree tree;
    size_t n_occupied, n_refits; /* Slots in use, and refits since it was built. */
    bool scans;                  /* Whether searches scan, or descend. */
    cure_slot_codes codes;       /* For scans, if the space allows. */
    cure_pool pool;
    cure_memos memos;
    cure_scratch scratch;
    double *member_gaps;   /* For picking scattered points: one for each member of any cluster. */
    size_t *vacated_slots; /* Room for those of two clusters. */
} cure_tree_set;

static inline bool cure_has_codes(const cure_tree_set *set) { return set->codes.slots.values; }

/* Builds the tree anew for the records, none of which is vacant. */
cure_status cure_tree_build(cure_tree_set *set, cure_watch *watch);

/* The same for records that are points and in slot order. Record i is row order[i] of `points`. */
cure_status cure_tree_build_in_order(cure_tree_set *set, const double *points,
                                     const cure_item *order, cure_watch *watch);

cure_status cure_tree_maintain(cure_active_set *active, cure_watch *watch);

/* Free it whatever the status. */
cure_status cure_tree_set_start(cure_active_set **active, const cure_problem *problem,
                                cure_watch *watch);

#endif
