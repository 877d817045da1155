/* The k nearest points to a query. */

/* Inserts into a sorted list of k, whose last entry drops out. */
CURE_INLINE void offer_neighbor(size_t k, int32_t *neighbors, double *gaps, int32_t point,
                                double gap) {
    size_t rank = k;
    for (; rank > 0; rank--) {
        if (gap > gaps[rank - 1] || (gap == gaps[rank - 1] && point > neighbors[rank - 1])) break;
        if (rank == k) continue;
        gaps[rank] = gaps[rank - 1];
        neighbors[rank] = neighbors[rank - 1];
    }
    if (rank == k) return;
    gaps[rank] = gap;
    neighbors[rank] = point;
}

CURE_INLINE void find_neighbors(geometry space, const cure_index *index, const double *query,
                                size_t k, int32_t *neighbors, double *distances,
                                cure_watch *watch) {
    const cure_kdtree *tree = &index->tree;
    double *gaps = distances;
    for (size_t rank = 0; rank < k; rank++) {
        neighbors[rank] = 0;
        gaps[rank] = DBL_MAX;
    }
    box extent = {query, query, 1};
    tree_walk walk;
    walk_from_root(space, tree, extent, &walk);
    do {
        const double *leaf = cure_kdtree_node(tree, 0, walk.node, space.n_features);
        lanes leaf_gaps = gaps_to_point(space, leaf, query, 1, lanes_all(gaps[k - 1]));
        lanes_store(walk.gaps[0], leaf_gaps);
        /* Nearest first, so that few entries are inserted only to be pushed out again. */
        for (unsigned near = CURE_ALL_LANES;
             near &= lanes_at_most(leaf_gaps, lanes_all(gaps[k - 1]));) {
            unsigned lane = smallest_lane(leaf_gaps, near);
            offer_neighbor(k, neighbors, gaps, index->point_in_slot[walk.node * CURE_LANES + lane],
                           walk.gaps[0][lane]);
            near ^= 1u << lane;
        }
    } while (cure_spend(watch, k + tile_work(space)) &&
             walk_on(space, tree, extent, gaps[k - 1], &walk));
    for (size_t rank = 0; rank < k; rank++) {
        distances[rank] = cure_distance_of(index->space, gaps[rank]);
    }
}
