/* Starting a matrix set, if one suits the problem. */
#ifndef CURE_MATRIX_START_H
#define CURE_MATRIX_START_H

#include "merge/active.h"

/* Leaves `active` NULL if the clusters do not suit it. Free it whatever the status. */
cure_status cure_matrix_set_start(cure_active_set **active, const cure_problem *problem,
                                  cure_watch *watch);

#endif
