/* The matrix set's pick of scattered points, by the rule in kernels/merge/scatter.h. That kernel
 * would take time for every feature of every member. Here a member is measured only if its estimate
 * is too close to another's to tell them apart. */
#ifndef CURE_MATRIX_SCATTER_H
#define CURE_MATRIX_SCATTER_H

#include "merge/matrix_state.h"

/* Moves the scattered points to the front of more than c members. The first `n_settled` are those
 * of a parent, in that parent's order. */
void cure_matrix_scatter(const cure_matrix_set *set, cure_cluster *cluster, size_t n_settled,
                         cure_watch *watch);

#endif
