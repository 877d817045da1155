/* A search for the closest point whose label is low enough. descend.h and sweep.h choose the leaves
 * that it visits. */

typedef struct {
    lanes beyond;   /* The least gap to anything that was beyond the limit. */
    lanes youngest; /* The highest label that counts. */
    double limit;   /* Once there is a closest cluster, its gap. */
    double closest; /* Its id, or CURE_VACANT. */
    size_t n_visits, n_run_visits;
} range_search;

/* Of equally close clusters, the oldest wins. */
CURE_INLINE void offer_leaf_gaps(geometry space, range_search *search, const double *leaf,
                                 lanes gaps) {
    lanes labels = lanes_load(leaf + space.n_features * CURE_LANES);
    gaps = lanes_keep(gaps, lanes_at_most(labels, search->youngest), INFINITY);
    search->beyond = lanes_min(search->beyond, gaps);
    if (!lanes_at_most(gaps, lanes_all(search->limit))) return;
    double gap = lanes_smallest(gaps);
    double oldest =
        lanes_smallest(lanes_keep(labels, lanes_at_most(gaps, lanes_all(gap)), INFINITY));
    search->closest = gap < search->limit || oldest < search->closest ? oldest : search->closest;
    search->limit = gap;
}

/* The query is a point in a tile. */
CURE_INLINE void visit_leaf(geometry space, const cure_kdtree *tree, range_search *search,
                            size_t index, const double *query) {
    const double *leaf = cure_kdtree_node(tree, 0, index, space.n_features);
    lanes gaps = gaps_to_point(space, leaf, query, CURE_LANES, lanes_all(search->limit));
    offer_leaf_gaps(space, search, leaf, gaps);
}

CURE_INLINE void visit_leaf_with_all(geometry space, const cure_kdtree *tree, range_search *search,
                                     size_t index, const double *queries, size_t count) {
    const double *leaf = cure_kdtree_node(tree, 0, index, space.n_features);
    lanes gaps = gaps_to_nearest(space, leaf, queries, count, lanes_all(search->limit));
    offer_leaf_gaps(space, search, leaf, gaps);
}
