/* Visiting the leaves that are within the limit of a cluster's representatives, the queries.
 *
 * No two clusters are nearer than the gap of the latest merge, so a search whose limit is only a
 * little higher meets few points. With the limit known beforehand, the order of visits hardly
 * matters, so the tree is searched level by level from lists: no visit waits for the one before it,
 * and there is next to no branch to mispredict. */

/* A visit is to one node by one of up to QUERIES queries: node * QUERIES + query. */
enum { QUERIES = 2 * CURE_LANES, VISITS_AT_ONCE = 64 };

/* In fewer dimensions, a visit is too cheap for queries to gain by sharing it. */
enum { FEWEST_FEATURES_TO_GROUP = 6 };

typedef struct {
    uint32_t visits[VISITS_AT_ONCE * CURE_LANES];
    size_t next, end;
} visit_list;

/* Queries that lie close together would make much the same visits, so the box around them makes
 * those visits once, as query 0. */
typedef struct {
    const double *queries;
    size_t count;
    box extent;
    bool together;
} descent;

CURE_INLINE const double *query_of(geometry space, descent group, uint32_t visit) {
    return group.queries + cure_tile_offset(visit % QUERIES, space.n_features);
}

/* Returns the lanes that are within the limit. */
CURE_INLINE unsigned offer_box_gaps(range_search *search, lanes gaps) {
    unsigned within = lanes_at_most(gaps, lanes_all(search->limit));
    search->beyond = lanes_select(within, search->beyond, lanes_min(search->beyond, gaps));
    return within;
}

/* Makes the next few visits of a level, and lists those of the level below that they call for. */
CURE_INLINE void visit_nodes(geometry space, const cure_kdtree *tree, range_search *search,
                             descent group, size_t level, visit_list *lists) {
    visit_list *list = &lists[level], *below = &lists[level - 1];
    const double *nodes = tree->levels[level];
    const uint32_t *visits = list->visits + list->next;
    size_t n_left = list->end - list->next, count = 0;
    size_t n_visits = n_left < VISITS_AT_ONCE ? n_left : VISITS_AT_ONCE;
    for (size_t i = 0; i < n_visits; i++) {
        size_t index = visits[i] / QUERIES;
        const double *node = nodes + index * 2 * CURE_LANES * space.n_features;
        lanes gaps = group.together ? gaps_to_box(space, node, group.extent)
                                    : gaps_to_boxes(space, node, query_of(space, group, visits[i]),
                                                    CURE_LANES);
        uint32_t to_first_child = (uint32_t)index * CURE_LANES * QUERIES + visits[i] % QUERIES;
        count += list_lanes(offer_box_gaps(search, gaps), to_first_child, QUERIES,
                            below->visits + count);
    }
    size_t weight = group.together ? group.count : 1;
    search->n_visits += count * weight;
    search->n_run_visits += level == CURE_RUN_LEVEL ? n_visits * weight : 0;
    list->next += n_visits;
    below->next = 0;
    below->end = count;
}

CURE_INLINE void visit_leaves(geometry space, const cure_kdtree *tree, range_search *search,
                              descent group, const visit_list *list) {
    for (size_t i = 0, end = list->end; i < end; i++) {
        uint32_t visit = list->visits[i];
        if (group.together) {
            visit_leaf_with_all(space, tree, search, visit / QUERIES, group.queries, group.count);
        } else {
            visit_leaf(space, tree, search, visit / QUERIES, query_of(space, group, visit));
        }
    }
}

/* Each level has a list of visits. The lowest that has any left goes next, so lists stay short. */
CURE_INLINE void descend_from_root(geometry space, const cure_kdtree *tree, range_search *search,
                                   descent group, cure_watch *watch) {
    visit_list lists[CURE_MAX_LEVELS];
    size_t top = tree->n_levels - 1;
    for (uint32_t query = 0; query < QUERIES; query++) lists[top].visits[query] = query;
    lists[top].next = 0;
    lists[top].end = group.together ? 1 : group.count;
    size_t level = top, work = (group.together ? group.count : 1) * tile_work(space);
    while (level <= top) {
        for (; level > 0; level--) visit_nodes(space, tree, search, group, level, lists);
        visit_leaves(space, tree, search, group, &lists[0]);
        if (!cure_spend(watch, (lists[0].end + top) * work)) break;
        do level++;
        while (level <= top && lists[level].next == lists[level].end);
    }
}

/* Writes the corners of the box around the queries, and returns the gap between them. */
CURE_INLINE double enclose_queries(geometry space, const double *queries, size_t count, double *low,
                                   double *high) {
    lanes diagonal = lanes_all(0);
    for (size_t i = 0; i < space.n_features; i++) {
        lanes lows = lanes_all(INFINITY), highs = lanes_all(-INFINITY);
        for (size_t tile = 0; tile < cure_tiles_for(count); tile++) {
            lanes values = lanes_load(queries + (tile * space.n_features + i) * CURE_LANES);
            unsigned in_use = cure_lanes_in_use(tile, count);
            lows = lanes_min(lows, lanes_keep(values, in_use, INFINITY));
            highs = lanes_max(highs, lanes_keep(values, in_use, -INFINITY));
        }
        low[i] = lanes_smallest(lows);
        high[i] = lanes_largest(highs);
        diagonal = fold(space, diagonal, lanes_all(high[i] - low[i]));
    }
    return lane_of(diagonal, 0);
}

/* For up to QUERIES queries, in tiles. `corners` has room for two points. */
CURE_INLINE void descend_tree(geometry space, const cure_kdtree *tree, range_search *search,
                              const double *queries, size_t count, double *corners,
                              cure_watch *watch) {
    double *low = corners, *high = corners + space.n_features;
    box extent = {low, high, 1};
    bool together = false;
    if (space.n_features >= FEWEST_FEATURES_TO_GROUP && count > 1) {
        double diagonal = enclose_queries(space, queries, count, low, high);
        together = distance_of(space, diagonal) <= 2 * distance_of(space, search->limit);
    }
    if (together) { /* Two calls, so that each is compiled for a constant flag. */
        descend_from_root(space, tree, search, (descent){queries, count, extent, true}, watch);
    } else {
        descend_from_root(space, tree, search, (descent){queries, count, extent, false}, watch);
    }
}
