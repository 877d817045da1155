/* Every point's nearest other points. The eight points of a leaf share one walk, a point in each
 * lane. So each leaf that they visit is loaded once, and there are few branches. */

/* Rank by rank, for the eight lanes. Points are held as doubles, which compare in lanes. */
typedef struct {
    lanes gaps[CURE_MAX_LIST], points[CURE_MAX_LIST];
} lane_lists;

/* Nothing ever enters the lists of the lanes that are not in use. */
CURE_INLINE void start_lists(lane_lists *lists, size_t k, unsigned in_use) {
    for (size_t rank = 0; rank < k; rank++) {
        lists->gaps[rank] = lanes_keep(lanes_all(DBL_MAX), in_use, -1);
        lists->points[rank] = lanes_all(0);
    }
}

CURE_INLINE unsigned beats_rank(const lane_lists *lists, size_t rank, lanes gaps, lanes point) {
    unsigned is_as_near = lanes_at_most(gaps, lists->gaps[rank]);
    unsigned is_tied = is_as_near & lanes_at_most(lists->gaps[rank], gaps);
    if (!is_tied) return is_as_near;
    return is_as_near & ~(is_tied & lanes_at_most(lists->points[rank], point));
}

/* One step of an insertion sort in each of the wanted lanes, from the last rank upward. */
CURE_INLINE void offer_to_lanes(lane_lists *lists, size_t k, lanes gaps, int32_t index,
                                unsigned wanted) {
    lanes point = lanes_all(index);
    gaps = lanes_keep(gaps, wanted, INFINITY);
    size_t rank = k - 1;
    unsigned entering = beats_rank(lists, rank, gaps, point);
    lanes placed = lanes_select(entering, point, lists->points[rank]);
    for (; rank > 0 && entering; rank--) {
        entering = beats_rank(lists, rank - 1, gaps, point);
        lanes ahead = lists->points[rank - 1];
        lists->points[rank] = lanes_select(entering, ahead, placed);
        placed = lanes_select(entering, point, ahead);
        lists->gaps[rank] = lanes_min(lists->gaps[rank], lanes_max(lists->gaps[rank - 1], gaps));
    }
    lists->points[rank] = placed;
    lists->gaps[rank] = lanes_min(lists->gaps[rank], gaps);
}

CURE_INLINE void offer_leaf(geometry space, const cure_index *index, size_t home, size_t leaf,
                            size_t k, lane_lists *lists) {
    const double *queries = cure_kdtree_node(&index->tree, 0, home, space.n_features);
    const double *others = cure_kdtree_node(&index->tree, 0, leaf, space.n_features);
    for (size_t first = 0; first < CURE_LANES; first += AT_ONCE) {
        lanes gaps[AT_ONCE];
        gaps_to_several(space, queries, others + first, AT_ONCE, lists->gaps[k - 1], gaps);
        for (size_t j = 0, lane = first; j < AT_ONCE; j++, lane++) {
            /* An empty slot is infinitely far, so it is never offered. */
            unsigned wanted = lanes_at_most(gaps[j], lists->gaps[k - 1]);
            if (leaf == home) wanted &= ~(1u << lane);
            if (!wanted) continue;
            offer_to_lanes(lists, k, gaps[j], index->point_in_slot[leaf * CURE_LANES + lane],
                           wanted);
        }
    }
}

CURE_INLINE box box_of_leaf(geometry space, const cure_kdtree *tree, size_t leaf) {
    const double *low = cure_kdtree_entry(tree, 1, leaf, space.n_features);
    return (box){low, low + CURE_LANES * space.n_features, CURE_LANES};
}

CURE_INLINE void list_neighbors(geometry space, const cure_index *index, size_t home,
                                cure_lists *output, cure_watch *watch) {
    const cure_kdtree *tree = &index->tree;
    const double *queries = cure_kdtree_node(tree, 0, home, space.n_features);
    unsigned in_use = cure_lanes_in_use(home, tree->n_slots);
    size_t k = output->length;
    lane_lists lists;
    start_lists(&lists, k, in_use);
    offer_leaf(space, index, home, home, k, &lists);
    tree_walk walk;
    walk_from_leaf(&walk, home);
    while (tree->n_levels > 1 && cure_spend(watch, CURE_LANES * tile_work(space)) &&
           walk_on(space, tree, box_of_leaf(space, tree, home), lanes_largest(lists.gaps[k - 1]),
                   &walk)) {
        lanes bounds = gaps_from_tile_to_box(space, queries, box_of_leaf(space, tree, walk.node));
        if (lanes_at_most(bounds, lists.gaps[k - 1])) {
            offer_leaf(space, index, home, walk.node, k, &lists);
        }
    }

    for (size_t rank = 0; rank < k; rank++) {
        for (size_t lane = 0; in_use >> lane; lane++) {
            size_t entry = (size_t)index->point_in_slot[home * CURE_LANES + lane] * k + rank;
            output->gaps[entry] = lane_of(lists.gaps[rank], lane);
            output->neighbors[entry] = (int32_t)lane_of(lists.points[rank], lane);
        }
    }
}
