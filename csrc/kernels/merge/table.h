/* The kernels of the merge loop. */
#ifndef CURE_KERNELS_MERGE_TABLE_H
#define CURE_KERNELS_MERGE_TABLE_H

#include "merge/cluster.h"
#include "merge/pair.h"

struct cure_matrix_set;
struct cure_scratch;
struct cure_tree_set;

/* The job of moving the scattered points to the front of a cluster's tiles of members. */
typedef struct {
    cure_space space;
    cure_cluster *cluster;
    size_t n_picks;   /* Fewer than its members. */
    double *gaps;     /* Working memory: one for each lane of its tiles. */
    size_t n_settled; /* This many first members come from one parent, in its order. */
} cure_scattering;

#define CURE_GUESS_LIMIT (-1.0)

struct cure_merge_kernels {
    void (*scatter)(const cure_scattering *job, cure_watch *watch);
    /* Puts a merged cluster's representatives in the tree. `vacated_slots` has its parents'. */
    void (*insert)(struct cure_tree_set *set, cure_cluster *cluster);
    /* Pairs a cluster with the closest older one whose gap is at most `limit`, or else gives a
     * lower bound above `limit`. CURE_GUESS_LIMIT takes a limit from the cluster's own leaves. */
    cure_pair (*search_tree)(const struct cure_tree_set *set, const cure_cluster *cluster,
                             double limit, struct cure_scratch *scratch, cure_watch *watch);

    /* Sets `averages` to kept * averages + weight * row. */
    void (*blend_row)(double *averages, double kept, const float *row, double weight,
                      size_t n_columns);
    /* For the first columns, estimates the gaps from a cluster's nearest representative, and bounds
     * those to their owners. A column without an older owner gets a bound of infinity. */
    void (*bound_columns)(const struct cure_matrix_set *set, const cure_cluster *cluster,
                          size_t n_columns, float *gaps, float *bounds);
};

#endif
