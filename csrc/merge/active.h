/* The active set: the live clusters, and some way to find the closest among them.
 *
 * There are two kinds, which give the same results: tree_set.h and matrix_set.h. Each starts with
 * this struct, which holds what they share. */
#ifndef CURE_ACTIVE_H
#define CURE_ACTIVE_H

#include "merge/cluster.h"
#include "merge/pair.h"
#include "support/allocation.h"

typedef struct cure_active_set cure_active_set;
typedef struct cure_merge_kernels cure_merge_kernels;

typedef struct {
    /* As cure_merger_prepare. The last stage fills `pairs`, one for each starting cluster. */
    size_t n_stages;
    cure_status (*prepare)(cure_active_set *active, size_t stage, size_t share, size_t n_shares,
                           cure_pair *pairs, cure_watch *watch);
    /* Gives `cluster` the members and mean of both, the id `n_ids`, and its scattered points. */
    cure_status (*absorb)(cure_active_set *active, cure_cluster *cluster, cure_cluster *other,
                          cure_watch *watch);
    /* Pairs a cluster with the closest older one; of equally close ones, the oldest. Or, if all are
     * well beyond `gap`, it may give a lower bound, which is above `gap`. */
    cure_pair (*find_closest)(cure_active_set *active, const cure_cluster *cluster, double gap,
                              cure_watch *watch);
    /* Does any upkeep that is due, which may move the records. May be NULL. */
    cure_status (*maintain)(cure_active_set *active, cure_watch *watch);
    /* Warms the cache for `count` pairs that are likely to come up next, in that order. May be
     * NULL. */
    void (*prefetch)(const cure_active_set *active, const cure_item *upcoming, size_t count);
    void (*copy_members)(const cure_active_set *active, const cure_cluster *cluster,
                         double *points);
    /* Frees what the kind holds outside the arena. */
    void (*release)(cure_active_set *active);
} cure_active_kind;

struct cure_active_set {
    const cure_active_kind *kind;
    const cure_merge_kernels *kernels;
    cure_vector_path path;
    cure_strategy strategy;
    cure_space space;
    cure_rules rules;
    bool wants_lists; /* Without lists, each starting point would sweep all the others. */
    size_t n_live, n_members, n_ids;
    char *records;
    size_t n_records, record_bytes;
    int32_t *record_of; /* By id; CURE_NONE once the cluster has merged. */
    cure_arena arena;   /* For all that lasts as long as the set. */
};

static inline cure_cluster *cure_in_record(const cure_active_set *active, size_t record) {
    return (cure_cluster *)(void *)(active->records + record * active->record_bytes);
}

static inline bool cure_is_live(const cure_active_set *active, int32_t id) {
    return id != CURE_NONE && active->record_of[id] != CURE_NONE;
}

static inline cure_cluster *cure_with_id(const cure_active_set *active, int32_t id) {
    return cure_in_record(active, (size_t)active->record_of[id]);
}

/* Allocates a zeroed set of `bytes` bytes and fills in this struct, but for the records.
 * Free it whatever the status. */
cure_status cure_active_allocate(cure_active_set **active, size_t bytes,
                                 const cure_active_kind *kind, const cure_problem *problem);

/* Puts a starting cluster in the next record, as a point at its mean. */
cure_cluster *cure_active_add(cure_active_set *active, const cure_clusters *clusters, size_t id);

/* Whether a starting cluster is just its mean. With c = 1, a lone member need not be. */
bool cure_is_point(const double *mean, const double *members, size_t n_members, size_t n_features);

/* Replaces two clusters by their union, with the next id. */
cure_status cure_active_merge(cure_active_set *active, cure_pair pair, cure_watch *watch);

/* Drops the vacant records, keeping the order of the others. */
void cure_active_compact(cure_active_set *active);

void cure_active_read(const cure_active_set *active, cure_clusters *clusters);
void cure_active_free(cure_active_set *active);

#endif
