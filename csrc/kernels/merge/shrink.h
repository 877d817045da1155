/* Representatives: scattered points, shrunk toward the mean as they are needed. */

CURE_INLINE lanes shrink_feature(const cure_cluster *cluster, const double *tile, size_t feature,
                                 double shrink) {
    lanes values = lanes_load(tile + feature * CURE_LANES);
    lanes toward_mean = lanes_sub(lanes_all(cluster->mean[feature]), values);
    return lanes_add(values, lanes_mul(lanes_all(shrink), toward_mean));
}

CURE_INLINE void shrink_tile(geometry space, const cure_cluster *cluster, size_t tile,
                             double shrink, double *representatives) {
    const double *members = cluster->members + tile * CURE_LANES * space.n_features;
    for (size_t i = 0; i < space.n_features; i++) {
        lanes_store(representatives + i * CURE_LANES, shrink_feature(cluster, members, i, shrink));
    }
}

CURE_INLINE void bound(geometry space, const cure_active_set *active, const cure_cluster *cluster,
                       double *low, double *high) {
    size_t count = cure_count_scattered(cluster, &active->rules);
    for (size_t i = 0; i < space.n_features; i++) {
        lanes lowest = lanes_all(INFINITY), highest = lanes_all(-INFINITY);
        for (size_t tile = 0; tile < cure_tiles_for(count); tile++) {
            const double *members = cluster->members + tile * CURE_LANES * space.n_features;
            lanes values = shrink_feature(cluster, members, i, active->rules.shrink);
            unsigned in_use = cure_lanes_in_use(tile, count);
            lowest = lanes_min(lowest, lanes_keep(values, in_use, INFINITY));
            highest = lanes_max(highest, lanes_keep(values, in_use, -INFINITY));
        }
        low[i] = lanes_smallest(lowest);
        high[i] = lanes_largest(highest);
    }
}
