/* A cluster's members as a run of tiles, which is how the tree set keeps them.
 *
 * A tile has one row more than there are features: the tree slot that the member's representative
 * had last, or CURE_NONE. Spare lanes hold finite values. A cluster whose one member is its mean
 * has no tiles. A cluster's `place` is the slot of one of its representatives. */
#ifndef CURE_MEMBERS_H
#define CURE_MEMBERS_H

#include "kdtree/tile.h"
#include "merge/cluster.h"
#include "support/allocation.h"

static inline cure_pool cure_member_pool(size_t n_features, cure_arena *arena) {
    return (cure_pool){.unit_bytes = CURE_LANES * (n_features + 1) * sizeof(double),
                       .arena = arena};
}

static inline double *cure_member(const cure_cluster *cluster, size_t position, size_t n_features) {
    return (double *)cluster->members + cure_tile_offset(position, n_features + 1);
}

static inline double *cure_member_slot(const cure_cluster *cluster, size_t position,
                                       size_t n_features) {
    return cure_member(cluster, position, n_features) + n_features * CURE_LANES;
}

/* The slot of a scattered point's representative. */
static inline size_t cure_slot_of(const cure_cluster *cluster, size_t position, size_t n_features) {
    return (size_t)(cluster->members ? (int32_t)*cure_member_slot(cluster, position, n_features)
                                     : cluster->place);
}

/* Those that return bool fail only for lack of memory. */

/* Gives a cluster without tiles the row-major `points`. */
bool cure_members_fill(cure_cluster *cluster, const double *points, size_t n_points,
                       size_t n_features, cure_pool *pool);

/* Appends the members of `other`, which is left without tiles. */
bool cure_members_absorb(cure_cluster *cluster, cure_cluster *other, size_t n_features,
                         cure_pool *pool);

/* Keeps the first `n_members`. */
bool cure_members_truncate(cure_cluster *cluster, size_t n_members, cure_pool *pool);

/* Writes the first `count` members as rows, shrunk toward the mean. */
void cure_members_shrink(const cure_cluster *cluster, size_t count, double shrink,
                         size_t n_features, double *rows);

void cure_members_release(cure_cluster *cluster, cure_pool *pool);

#endif
