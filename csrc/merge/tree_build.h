/* Building the tree set's k-d tree, and keeping its boxes small. */
#ifndef CURE_TREE_BUILD_H
#define CURE_TREE_BUILD_H

#include "merge/tree_state.h"

/* Builds the tree anew for the records, none of which is vacant. */
cure_status cure_tree_build(cure_tree_set *set, cure_watch *watch);

/* The same for records that are points and in slot order. Record i is row order[i] of `points`. */
cure_status cure_tree_build_in_order(cure_tree_set *set, const double *points,
                                     const cure_item *order, cure_watch *watch);

cure_status cure_tree_maintain(cure_active_set *active, cure_watch *watch);

#endif
