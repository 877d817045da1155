/* The matrix set's search for the closest older cluster.
 *
 * One pass over the rows of the searcher's scattered points bounds its gap to every small cluster.
 * Those that it cannot rule out, and the few big ones, are estimated pair of representatives by
 * pair. The pairs that may still be the closest are the rivals, which are measured exactly. */
#ifndef CURE_MATRIX_SEARCH_H
#define CURE_MATRIX_SEARCH_H

#include "merge/matrix_state.h"

/* The estimated gap between two clusters' means. */
double cure_estimate_between_means(const cure_matrix_set *set, const cure_cluster *a,
                                   const cure_cluster *b);

/* Pairs a cluster with the closest older one. */
cure_pair cure_matrix_search(const cure_matrix_set *set, const cure_cluster *cluster,
                             cure_matrix_scratch *scratch, cure_watch *watch);

#endif
