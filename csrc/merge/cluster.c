#include "merge/cluster.h"

#include <string.h>

/* Room doubles, so that a cluster that swallows points one at a time is rarely copied. */
static unsigned block_order(size_t n_members) {
    unsigned order = 0;
    while ((size_t)CURE_LANES << order < n_members) order++;
    return order;
}

static bool make_room(cure_cluster *cluster, size_t n_members, cure_pool *pool) {
    unsigned order = block_order(n_members);
    if (cluster->members && order == block_order(cluster->n_members)) return true;
    double *block = cure_pool_take(pool, order);
    if (!block) return false;
    if (cluster->members) {
        size_t n_kept = n_members < cluster->n_members ? n_members : cluster->n_members;
        memcpy(block, cluster->members, cure_tiles_for(n_kept) * pool->unit_bytes);
        cure_cluster_release(cluster, pool);
    }
    cluster->members = block;
    return true;
}

static void append(cure_cluster *cluster, const double *point, size_t stride, size_t n_features) {
    size_t position = cluster->n_members++;
    double *member = cluster->members + cure_tile_offset(position, n_features);
    if (position % CURE_LANES) {
        for (size_t i = 0; i < n_features; i++) member[i * CURE_LANES] = point[i * stride];
        return;
    }
    for (size_t i = 0; i < n_features; i++) {
        double value = point[i * stride];
        for (size_t lane = 0; lane < CURE_LANES; lane++) member[i * CURE_LANES + lane] = value;
    }
}

bool cure_cluster_fill(cure_cluster *cluster, const double *points, size_t n_points,
                       size_t n_features, cure_pool *pool) {
    if (!make_room(cluster, n_points, pool)) return false;
    cluster->n_members = 0;
    for (size_t i = 0; i < n_points; i++) append(cluster, points + i * n_features, 1, n_features);
    return true;
}

/* Moving from the older mean, not summing, keeps a constant column exactly constant. */
static void pool_means(cure_cluster *cluster, const cure_cluster *other, size_t n_features) {
    const cure_cluster *older = cluster->id < other->id ? cluster : other;
    const cure_cluster *younger = cluster->id < other->id ? other : cluster;
    uint32_t size = older->size + younger->size;
    double share = (double)younger->size / size;
    for (size_t i = 0; i < n_features; i++) {
        cluster->mean[i] = older->mean[i] + share * (younger->mean[i] - older->mean[i]);
    }
    cluster->size = size;
}

bool cure_cluster_absorb(cure_cluster *cluster, cure_cluster *other, size_t n_features,
                         cure_pool *pool) {
    bool was_point = !cluster->members;
    if (!make_room(cluster, cluster->n_members + other->n_members, pool)) return false;
    if (was_point) {
        cluster->n_members = 0;
        append(cluster, cluster->mean, 1, n_features);
    }
    if (other->members) {
        for (size_t i = 0; i < other->n_members; i++) {
            append(cluster, other->members + cure_tile_offset(i, n_features), CURE_LANES,
                   n_features);
        }
    } else {
        append(cluster, other->mean, 1, n_features);
    }
    pool_means(cluster, other, n_features);
    cure_cluster_release(other, pool);
    return true;
}

bool cure_cluster_truncate(cure_cluster *cluster, size_t n_members, cure_pool *pool) {
    if (!make_room(cluster, n_members, pool)) return false;
    cluster->n_members = (uint32_t)n_members;
    return true;
}

void cure_cluster_copy_members(const cure_cluster *cluster, size_t n_features, double *points) {
    if (!cluster->members) {
        memcpy(points, cluster->mean, n_features * sizeof *points);
        return;
    }
    for (size_t position = 0; position < cluster->n_members; position++) {
        const double *member = cluster->members + cure_tile_offset(position, n_features);
        for (size_t i = 0; i < n_features; i++) *points++ = member[i * CURE_LANES];
    }
}

void cure_cluster_release(cure_cluster *cluster, cure_pool *pool) {
    if (cluster->members) cure_pool_return(pool, cluster->members, block_order(cluster->n_members));
    cluster->members = NULL;
}
