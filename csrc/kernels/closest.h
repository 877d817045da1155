/* Representatives, and the search for the cluster with the closest one. */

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

CURE_INLINE void bound(geometry space, const cure_forest *forest, const cure_cluster *cluster,
                       double *low, double *high) {
    size_t count = cure_count_scattered(cluster, &forest->rules);
    for (size_t i = 0; i < space.n_features; i++) {
        lanes lowest = lanes_all(INFINITY), highest = lanes_all(-INFINITY);
        for (size_t tile = 0; tile < cure_tiles_for(count); tile++) {
            const double *members = cluster->members + tile * CURE_LANES * space.n_features;
            lanes values = shrink_feature(cluster, members, i, forest->rules.shrink);
            unsigned in_use = cure_lanes_in_use(tile, count);
            lowest = lanes_min(lowest, lanes_keep(values, in_use, INFINITY));
            highest = lanes_max(highest, lanes_keep(values, in_use, -INFINITY));
        }
        low[i] = lanes_smallest(lowest);
        high[i] = lanes_largest(highest);
    }
}

typedef struct {
    box extent;
    const double *representatives;
    size_t n_representatives;
    double gap;  /* To the best cluster so far, */
    size_t slot; /* which is here. */
} cluster_search;

CURE_INLINE void offer_cluster(const cure_forest *forest, cluster_search *search, size_t slot,
                               double gap) {
    if (gap == search->gap &&
        cure_in_slot(forest, slot)->id > cure_in_slot(forest, search->slot)->id) {
        return;
    }
    search->slot = gap <= search->gap ? slot : search->slot;
    search->gap = gap < search->gap ? gap : search->gap;
}

CURE_INLINE lanes gaps_to_searcher(geometry space, const cluster_search *search,
                                   const double *tile) {
    return gaps_to_nearest(space, tile, search->representatives, 0, search->n_representatives,
                           lanes_all(search->gap));
}

CURE_INLINE double gap_to_cluster(geometry space, const cure_forest *forest,
                                  const cluster_search *search, const cure_cluster *other,
                                  double *scratch_tile, cure_watch *watch) {
    size_t count = cure_count_scattered(other, &forest->rules);
    lanes nearest = lanes_all(INFINITY);
    for (size_t tile = 0; tile < cure_tiles_for(count); tile++) {
        shrink_tile(space, other, tile, forest->rules.shrink, scratch_tile);
        lanes gaps = gaps_to_searcher(space, search, scratch_tile);
        nearest = lanes_min(nearest, lanes_keep(gaps, cure_lanes_in_use(tile, count), INFINITY));
        if (!cure_spend(watch, search->n_representatives * tile_work(space))) break;
    }
    return lanes_smallest(nearest);
}

/* A slot whose box is a point needs no look at its cluster: the leaf is a tile of such points. */
CURE_INLINE void search_leaf(geometry space, const cure_forest *forest, cluster_search *search,
                             size_t leaf, unsigned wanted, double *scratch_tile,
                             cure_watch *watch) {
    const double *node = cure_kdtree_node(&forest->tree, 0, leaf, space.n_features);
    unsigned points = forest->tree.contents[leaf].points & wanted;
    unsigned boxes = forest->tree.contents[leaf].boxes & wanted;
    if (points) {
        lanes gaps = lanes_keep(gaps_to_searcher(space, search, node), points, INFINITY);
        if (lanes_at_most(gaps, lanes_all(search->gap))) {
            double gap = lanes_smallest(gaps);
            for (unsigned ties = lanes_at_most(gaps, lanes_all(gap)); ties; ties &= ties - 1) {
                offer_cluster(forest, search, leaf * CURE_LANES + cure_lowest_bit(ties), gap);
            }
        }
    }
    if (!boxes) return;
    lanes bounds = gaps_to_box(space, node, search->extent);
    while (boxes &= lanes_at_most(bounds, lanes_all(search->gap))) {
        unsigned lane = smallest_lane(bounds, boxes);
        size_t slot = leaf * CURE_LANES + lane;
        const cure_cluster *other = cure_in_slot(forest, slot);
        offer_cluster(forest, search, slot,
                      gap_to_cluster(space, forest, search, other, scratch_tile, watch));
        boxes ^= 1u << lane;
    }
}

CURE_INLINE void find_closest(geometry space, const cure_forest *forest, size_t slot,
                              cure_scratch *scratch, cure_watch *watch) {
    const cure_kdtree *tree = &forest->tree;
    cure_cluster *cluster = cure_in_slot(forest, slot);
    const double *low = cure_kdtree_entry(tree, 0, slot, space.n_features);
    cluster_search search = {.extent = {low, low + CURE_LANES * space.n_features, CURE_LANES},
                             .representatives = low,
                             .n_representatives = 1,
                             .gap = DBL_MAX,
                             .slot = slot};
    if (cluster->members) {
        search.representatives = scratch->representatives;
        search.n_representatives = cure_count_scattered(cluster, &forest->rules);
        for (size_t tile = 0; tile < cure_tiles_for(search.n_representatives); tile++) {
            shrink_tile(space, cluster, tile, forest->rules.shrink,
                        scratch->representatives + tile * CURE_LANES * space.n_features);
        }
    }

    tree_walk walk;
    walk_from_leaf(&walk, slot / CURE_LANES);
    unsigned wanted = CURE_ALL_LANES ^ 1u << slot % CURE_LANES;
    do {
        search_leaf(space, forest, &search, walk.node, wanted, scratch->tile, watch);
        wanted = CURE_ALL_LANES;
        scratch->n_leaves_visited++;
    } while (cure_spend(watch, search.n_representatives * tile_work(space)) &&
             walk_on(space, tree, search.extent, search.gap, &walk));
    cluster->gap = search.gap;
    cluster->closest = cure_in_slot(forest, search.slot)->id;
}
