/* One cluster: a size, a mean and its members.
 *
 * Invariant: the first min(c, n_members) members are the scattered points, and if there are more
 * members than that, they stand in the order in which they were picked. */
#ifndef CURE_CLUSTER_H
#define CURE_CLUSTER_H

#include "cure.h"

enum { CURE_NONE = -1 };

typedef struct {
    int32_t id; /* Rises with time. CURE_NONE marks a vacant record. */
    uint32_t size, n_members;
    int32_t place; /* Each kind of active set has its own use for this and for `members`. */
    void *members;
    double mean[];
} cure_cluster;

static inline size_t cure_count_scattered(const cure_cluster *cluster, const cure_rules *rules) {
    size_t n_members = cluster->n_members;
    return n_members < rules->n_representatives ? n_members : rules->n_representatives;
}

static inline double cure_shrink(double value, double mean, double shrink) {
    return value + shrink * (mean - value);
}

/* Gives `cluster` the size and mean of both. Moving from the older mean, not summing, keeps a
 * constant column exactly constant. */
static inline void cure_pool_means(cure_cluster *cluster, const cure_cluster *other,
                                   size_t n_features) {
    const cure_cluster *older = cluster->id < other->id ? cluster : other;
    const cure_cluster *younger = cluster->id < other->id ? other : cluster;
    uint32_t size = older->size + younger->size;
    double fraction = (double)younger->size / size;
    for (size_t i = 0; i < n_features; i++) {
        cluster->mean[i] = older->mean[i] + fraction * (younger->mean[i] - older->mean[i]);
    }
    cluster->size = size;
}

#endif
