/* The active set that needs only linear memory, and serves any norm: a k-d tree holds every
 * representative, labelled with its cluster's id. Searches descend it, or in many dimensions sweep
 * its leaves.
 *
 * A merge takes the parents' representatives out and puts the new ones in their slots, where boxes
 * widen to hold them. Boxes are refitted when searches have grown slow, and the tree is rebuilt
 * when most slots are vacant. Records start in the tree's order, so neighbours in space are
 * neighbours in memory. */
#ifndef CURE_TREE_SET_H
#define CURE_TREE_SET_H

#include "merge/active.h"

/* Free it whatever the status. */
cure_status cure_tree_set_start(cure_active_set **active, const cure_problem *problem,
                                cure_watch *watch);

#endif
