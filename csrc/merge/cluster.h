/* One cluster: a size, a mean and its members.
 *
 * Invariant: the first min(c, n_members) members are the scattered points, and if there are more
 * members than that, they stand in the order in which they were picked. Representatives are not
 * stored: shrinking a tile of scattered points costs less than fetching a second tile would. */
#ifndef CURE_CLUSTER_H
#define CURE_CLUSTER_H

#include "cure.h"
#include "support/allocation.h"
#include "kdtree/tile.h"

enum { CURE_NONE = -1 };

typedef struct {
    double gap;      /* To `closest`. */
    int32_t closest; /* The id that its last search or its list gave; it may be gone. */
    int32_t id;      /* Rises with time. CURE_NONE marks a vacant slot. */
    uint32_t size, n_members;
    double *members; /* Tiles, spare lanes holding finite values. NULL for one member: the mean. */
    double mean[];
} cure_cluster;

static inline size_t cure_count_scattered(const cure_cluster *cluster, const cure_rules *rules) {
    size_t n_members = cluster->n_members;
    return n_members < rules->n_representatives ? n_members : rules->n_representatives;
}

/* In these, the pool's unit is one tile. Those that return bool fail only for lack of memory. */

/* Gives a cluster without members the row-major `points`. */
bool cure_cluster_fill(cure_cluster *cluster, const double *points, size_t n_points,
                       size_t n_features, cure_pool *pool);

/* Takes over the size, mean and members of `other`, which is left without members. */
bool cure_cluster_absorb(cure_cluster *cluster, cure_cluster *other, size_t n_features,
                         cure_pool *pool);

/* Keeps the first `n_members`. */
bool cure_cluster_truncate(cure_cluster *cluster, size_t n_members, cure_pool *pool);

void cure_cluster_copy_members(const cure_cluster *cluster, size_t n_features, double *points);
void cure_cluster_release(cure_cluster *cluster, cure_pool *pool);

#endif
