/* The live clusters, and the k-d tree over their representatives.
 *
 * Cluster records lie in the tree's slot order, so neighbours in space are neighbours in memory.
 * A merged cluster takes one parent's slot, and both arrays are rebuilt as they empty. */
#ifndef CURE_FOREST_H
#define CURE_FOREST_H

#include "cluster.h"
#include "kdtree.h"
#include "memo.h"

typedef struct cure_kernels cure_kernels;

/* Working memory for one thread. */
typedef struct {
    double *representatives, *sketches; /* Those of the cluster that is searching, in tiles. */
    double *tile;
    size_t n_leaves_visited;
} cure_scratch;

typedef struct {
    cure_space space;
    cure_rules rules;
    const cure_kernels *kernels;
    size_t n_live, n_members, n_ids;
    int32_t *slot_of; /* By id; CURE_NONE once the cluster has merged. */
    char *records;
    size_t record_bytes;
    cure_kdtree tree;
    cure_pool pool;
    double *member_gaps; /* For picking scattered points: one for each member of any cluster. */
    cure_scratch scratch;
    cure_memos memos;
} cure_forest;

static inline cure_cluster *cure_in_slot(const cure_forest *forest, size_t slot) {
    return (cure_cluster *)(void *)(forest->records + slot * forest->record_bytes);
}

/* NULL if the cluster has merged. */
static inline cure_cluster *cure_with_id(const cure_forest *forest, int32_t id) {
    int32_t slot = forest->slot_of[id];
    return slot == CURE_NONE ? NULL : cure_in_slot(forest, (size_t)slot);
}

/* The forest starts zeroed but for its space, rules and kernels. Free it whatever the status. */
cure_status cure_forest_plant(cure_forest *forest, const cure_clusters *clusters,
                              cure_watch *watch);

/* Replaces two clusters by their union, with the next id. Other clusters may change slots. */
cure_status cure_forest_merge(cure_forest *forest, int32_t first_id, int32_t second_id,
                              cure_watch *watch);

void cure_forest_read(const cure_forest *forest, cure_clusters *clusters);
void cure_forest_free(cure_forest *forest);

/* Free it whatever the status. */
cure_status cure_scratch_allocate(cure_scratch *scratch, const cure_forest *forest);
void cure_scratch_free(cure_scratch *scratch);

#endif
