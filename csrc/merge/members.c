#include "merge/members.h"

#include <string.h>

static bool make_room(cure_cluster *cluster, size_t n_members, cure_pool *pool) {
    size_t n_tiles = cure_tiles_for(n_members), n_held = cure_tiles_for(cluster->n_members);
    return cure_pool_resize(pool, &cluster->members, n_held, n_tiles);
}

static void append(cure_cluster *cluster, const double *point, size_t stride, double slot,
                   size_t n_features) {
    size_t position = cluster->n_members++;
    double *member = cure_member(cluster, position, n_features);
    for (size_t i = 0; i <= n_features; i++, member += CURE_LANES) {
        double value = i < n_features ? point[i * stride] : slot;
        if (position % CURE_LANES) {
            *member = value;
        } else {
            for (size_t lane = 0; lane < CURE_LANES; lane++) member[lane] = value;
        }
    }
}

bool cure_members_fill(cure_cluster *cluster, const double *points, size_t n_points,
                       size_t n_features, cure_pool *pool) {
    if (!make_room(cluster, n_points, pool)) return false;
    cluster->n_members = 0;
    for (size_t i = 0; i < n_points; i++) {
        append(cluster, points + i * n_features, 1, CURE_NONE, n_features);
    }
    return true;
}

bool cure_members_absorb(cure_cluster *cluster, cure_cluster *other, size_t n_features,
                         cure_pool *pool) {
    bool was_point = !cluster->members;
    if (!make_room(cluster, cluster->n_members + other->n_members, pool)) return false;
    if (was_point) {
        cluster->n_members = 0;
        append(cluster, cluster->mean, 1, cluster->place, n_features);
    }
    if (!other->members) {
        append(cluster, other->mean, 1, other->place, n_features);
        return true;
    }
    for (size_t i = 0; i < other->n_members; i++) {
        append(cluster, cure_member(other, i, n_features), CURE_LANES,
               *cure_member_slot(other, i, n_features), n_features);
    }
    cure_members_release(other, pool);
    return true;
}

bool cure_members_truncate(cure_cluster *cluster, size_t n_members, cure_pool *pool) {
    if (!make_room(cluster, n_members, pool)) return false;
    cluster->n_members = (uint32_t)n_members;
    return true;
}

void cure_members_shrink(const cure_cluster *cluster, size_t count, double shrink,
                         size_t n_features, double *rows) {
    if (!cluster->members) {
        memcpy(rows, cluster->mean, n_features * sizeof *rows);
        return;
    }
    for (size_t position = 0; position < count; position++) {
        const double *member = cure_member(cluster, position, n_features);
        for (size_t i = 0; i < n_features; i++) {
            *rows++ = cure_shrink(member[i * CURE_LANES], cluster->mean[i], shrink);
        }
    }
}

void cure_members_release(cure_cluster *cluster, cure_pool *pool) {
    cure_pool_return(pool, &cluster->members, cure_tiles_for(cluster->n_members));
}
