/* The nearest point to each query. */

CURE_INLINE int32_t walk_to_nearest(geometry space, const cure_index *index, const double *query,
                                    double *distance, cure_watch *watch) {
    int32_t nearest = INT32_MAX;
    double gap = DBL_MAX;
    box extent = {query, query, 1};
    tree_walk walk;
    walk_from_root(space, &index->tree, extent, &walk);
    do {
        const double *leaf = cure_kdtree_node(&index->tree, 0, walk.node, space.n_features);
        lanes gaps = gaps_to_point(space, leaf, query, 1, lanes_all(gap));
        if (!lanes_at_most(gaps, lanes_all(gap))) continue;
        double smallest = lanes_smallest(gaps);
        nearest = smallest < gap ? INT32_MAX : nearest;
        gap = smallest;
        for (unsigned ties = lanes_at_most(gaps, lanes_all(gap)); ties; ties &= ties - 1) {
            int32_t point = index->point_in_slot[walk.node * CURE_LANES + cure_lowest_bit(ties)];
            nearest = point < nearest ? point : nearest;
        }
    } while (cure_spend(watch, tile_work(space)) &&
             walk_on(space, &index->tree, extent, gap, &walk));
    *distance = distance_of(space, gap);
    return nearest;
}

/* Sieving all points for eight queries at once costs less than walks that rule out little. */
CURE_INLINE void scan_for_nearest(geometry space, const cure_index *index, const double *queries,
                                  size_t count, double *tiles, int32_t *nearest, double *distances,
                                  cure_watch *watch) {
    double *sketches = tiles + CURE_LANES * space.n_features;
    for (size_t lane = 0; lane < CURE_LANES; lane++) {
        const double *query = queries + (lane < count ? lane : 0) * space.n_features;
        for (size_t i = 0; i < space.n_features; i++) tiles[i * CURE_LANES + lane] = query[i];
        cure_sketch(sketches + lane, query, 1, space.n_features);
    }
    query_tile tile = {tiles, sketches, sketch_slack(&index->tree, sketches)};
    lane_lists lists;
    start_lists(&lists, 1, cure_lanes_in_use(0, count));
    for (size_t leaf = 0; leaf < cure_tiles_for(index->tree.n_slots); leaf++) {
        sieve_leaf(space, index, &tile, leaf, 1, &lists);
        if (!cure_spend(watch, tile_work(space))) break;
    }
    for (size_t lane = 0; lane < count; lane++) {
        nearest[lane] = (int32_t)lane_of(lists.points[0], lane);
        distances[lane] = distance_of(space, lane_of(lists.gaps[0], lane));
    }
}

CURE_INLINE void find_nearest(geometry space, const cure_index *index, const double *queries,
                              size_t count, double *tiles, int32_t *nearest, double *distances,
                              cure_watch *watch) {
    enum { FEWEST_TO_SCAN = 48, MOST_TO_SCAN = 1 << 14 }; /* Among more, a walk rules out enough. */
    size_t n_points = index->tree.n_slots;
    if (has_sketches(space, &index->tree) && n_points >= FEWEST_TO_SCAN &&
        n_points <= MOST_TO_SCAN) {
        scan_for_nearest(space, index, queries, count, tiles, nearest, distances, watch);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        nearest[i] =
            walk_to_nearest(space, index, queries + i * space.n_features, &distances[i], watch);
    }
}
