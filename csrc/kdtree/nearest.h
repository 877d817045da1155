/* The nearest points to a query. */

CURE_INLINE lanes gaps_to_leaf(geometry space, const cure_index *index, size_t leaf,
                               const double *query, double limit) {
    const double *points = cure_kdtree_node(&index->tree, 0, leaf, space.n_features);
    return gaps_to_point(space, points, query, 1, lanes_all(limit));
}

CURE_INLINE int32_t walk_to_nearest(geometry space, const cure_index *index, const double *query,
                                    double *nearest_gap, cure_watch *watch) {
    int32_t nearest = INT32_MAX;
    double gap = DBL_MAX;
    box extent = {query, query, 1};
    tree_walk walk;
    walk_from_root(space, &index->tree, extent, &walk);
    do {
        lanes gaps = gaps_to_leaf(space, index, walk.node, query, gap);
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
    *nearest_gap = gap;
    return nearest;
}

CURE_INLINE void find_nearest(geometry space, const cure_index *index, const double *query,
                              cure_list list, cure_watch *watch) {
    if (list.length == 1) {
        list.neighbors[0] = walk_to_nearest(space, index, query, list.gaps, watch);
        return;
    }
    cure_list_clear(list);
    const double *limit = &list.gaps[list.length - 1];
    box extent = {query, query, 1};
    tree_walk walk;
    walk_from_root(space, &index->tree, extent, &walk);
    do {
        lanes gaps = gaps_to_leaf(space, index, walk.node, query, *limit);
        for (unsigned within = lanes_at_most(gaps, lanes_all(*limit)); within;
             within &= within - 1) {
            unsigned lane = cure_lowest_bit(within);
            cure_list_offer(list, index->point_in_slot[walk.node * CURE_LANES + lane],
                            lane_of(gaps, lane));
        }
    } while (cure_spend(watch, tile_work(space)) &&
             walk_on(space, &index->tree, extent, *limit, &walk));
}

CURE_INLINE void find_near_entries(geometry space, const cure_index *index, size_t level, size_t a,
                                   size_t b, double max_gap, uint8_t *within, cure_watch *watch) {
    const double *lows = cure_kdtree_node(&index->tree, level, a, space.n_features);
    const double *node = cure_kdtree_node(&index->tree, level, b, space.n_features);
    lanes limit = lanes_all(max_gap), gaps[CURE_LANES];
    if (level == 0) {
        for (size_t i = 0; i < CURE_LANES; i += AT_ONCE) {
            gaps_to_several(space, node, lows + i, AT_ONCE, limit, gaps + i);
        }
    } else {
        for (size_t i = 0; i < CURE_LANES; i++) {
            box entry = {lows + i, lows + i + CURE_LANES * space.n_features, CURE_LANES};
            gaps[i] = gaps_to_box(space, node, entry);
        }
    }
    /* An empty entry's gaps may be anything: infinity less infinity is NaN. */
    for (size_t i = 0; i < CURE_LANES; i++) {
        within[i] = lows[i] < INFINITY ? (uint8_t)lanes_at_most(gaps[i], limit) : 0;
    }
    cure_spend(watch, CURE_LANES * tile_work(space) / 2 + 32);
}
