/* The live clusters, and the k-d tree over their representatives.
 *
 * Cluster records lie in the tree's slot order, so neighbours in space are neighbours in memory.
 * A merged cluster takes one parent's slot, and both arrays are rebuilt as they empty. */
#ifndef CURE_ACTIVE_H
#define CURE_ACTIVE_H

#include "merge/cluster.h"
#include "kdtree/kdtree.h"
#include "merge/memo.h"

typedef struct cure_merge_kernels cure_merge_kernels;

/* Working memory for one thread. */
typedef struct {
    double *representatives, *sketches; /* Those of the cluster that is searching, in tiles. */
    double *tile;
    size_t n_leaves_visited;
} cure_scratch;

typedef struct {
    cure_space space;
    cure_rules rules;
    const cure_merge_kernels *kernels;
    size_t n_live, n_members, n_ids;
    int32_t *slot_of; /* By id; CURE_NONE once the cluster has merged. */
    char *records;
    size_t record_bytes;
    cure_kdtree tree;
    cure_pool pool;
    double *member_gaps; /* For picking scattered points: one for each member of any cluster. */
    cure_scratch scratch;
    cure_memos memos;
} cure_active_set;

static inline cure_cluster *cure_in_slot(const cure_active_set *active, size_t slot) {
    return (cure_cluster *)(void *)(active->records + slot * active->record_bytes);
}

/* NULL if the cluster has merged. */
static inline cure_cluster *cure_with_id(const cure_active_set *active, int32_t id) {
    int32_t slot = active->slot_of[id];
    return slot == CURE_NONE ? NULL : cure_in_slot(active, (size_t)slot);
}

/* The set starts zeroed but for its space, rules and kernels. Free it whatever the status. */
cure_status cure_active_start(cure_active_set *active, const cure_clusters *clusters,
                              cure_watch *watch);

/* Replaces two clusters by their union, with the next id. Other clusters may change slots. */
cure_status cure_active_merge(cure_active_set *active, int32_t first_id, int32_t second_id,
                              cure_watch *watch);

void cure_active_read(const cure_active_set *active, cure_clusters *clusters);
void cure_active_free(cure_active_set *active);

/* Free it whatever the status. */
cure_status cure_scratch_allocate(cure_scratch *scratch, const cure_active_set *active);
void cure_scratch_free(cure_scratch *scratch);

#endif
