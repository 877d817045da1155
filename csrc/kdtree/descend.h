/* Visiting the leaves that are within reach of a cluster's representatives, the queries.
 *
 * No two clusters are nearer than the gap at which the loop stands, so a search that reaches only a
 * little further meets few points. With the reach known beforehand, the order of visits hardly
 * matters, so the tree is searched level by level from lists: no visit waits for the one before it,
 * and there is next to no branch to mispredict. */

/* A visit is to one node by one of up to QUERIES queries: node * QUERIES + query. */
enum { QUERIES = 2 * CURE_LANES, VISITS_AT_ONCE = 64 };

/* A search climbs from its own leaf to find where to start, but in many dimensions it would nearly
 * always end at the root. Queries share their visits, but in few dimensions those are too cheap. */
enum { MOST_FEATURES_TO_CLIMB = 3, FEWEST_FEATURES_TO_GROUP = 6 };

typedef struct {
    uint32_t visits[VISITS_AT_ONCE * CURE_LANES];
    size_t next, end;
} visit_list;

/* Queries that lie close together would make much the same visits, so they travel together, as the
 * box around them, and query 0 stands for all. */
typedef struct {
    const double *queries;
    size_t count;
    box extent;
    bool together;
} descent;

CURE_INLINE const double *query_of(geometry space, descent party, uint32_t visit) {
    return party.queries + cure_tile_offset(visit % QUERIES, space.n_features);
}

/* Returns the lanes that are within reach. */
CURE_INLINE unsigned offer_box_gaps(range_search *search, lanes gaps) {
    unsigned within = lanes_at_most(gaps, lanes_all(search->reach));
    search->beyond = lanes_select(within, search->beyond, lanes_min(search->beyond, gaps));
    return within;
}

/* Makes the next few visits of a level, and lists those of the level below that they call for. */
CURE_INLINE void visit_nodes(geometry space, const cure_kdtree *tree, range_search *search,
                             descent party, size_t level, visit_list *lists) {
    visit_list *list = &lists[level], *below = &lists[level - 1];
    const double *nodes = tree->levels[level];
    const uint32_t *visits = list->visits + list->next;
    size_t n_left = list->end - list->next, count = 0;
    size_t n_visits = n_left < VISITS_AT_ONCE ? n_left : VISITS_AT_ONCE;
    for (size_t i = 0; i < n_visits; i++) {
        size_t index = visits[i] / QUERIES;
        const double *node = nodes + index * 2 * CURE_LANES * space.n_features;
        lanes gaps = party.together ? gaps_to_box(space, node, party.extent)
                                    : gaps_to_boxes(space, node, query_of(space, party, visits[i]),
                                                    CURE_LANES);
        uint32_t to_first_child = (uint32_t)index * CURE_LANES * QUERIES + visits[i] % QUERIES;
        count += list_lanes(offer_box_gaps(search, gaps), to_first_child, QUERIES,
                            below->visits + count);
    }
    size_t weight = party.together ? party.count : 1;
    search->n_visits += count * weight;
    search->n_run_visits += level == CURE_RUN_LEVEL ? n_visits * weight : 0;
    list->next += n_visits;
    below->next = 0;
    below->end = count;
}

CURE_INLINE void visit_leaves(geometry space, const cure_kdtree *tree, range_search *search,
                              descent party, const visit_list *list) {
    for (size_t i = 0, end = list->end; i < end; i++) {
        uint32_t visit = list->visits[i];
        if (party.together) {
            visit_leaf_with_all(space, tree, search, visit / QUERIES, party.queries, party.count);
        } else {
            visit_leaf(space, tree, search, visit / QUERIES, query_of(space, party, visit));
        }
    }
}

/* Searches below one node, for up to QUERIES queries. */
CURE_INLINE void descend_from(geometry space, const cure_kdtree *tree, range_search *search,
                              size_t top, size_t node, descent party, cure_watch *watch) {
    visit_list lists[CURE_MAX_LEVELS];
    for (uint32_t i = 0; i < QUERIES; i++) lists[top].visits[i] = (uint32_t)node * QUERIES + i;
    lists[top].next = 0;
    lists[top].end = party.together ? 1 : party.count;
    size_t level = top, work = (party.together ? party.count : 1) * tile_work(space);
    while (level <= top) {
        for (; level > 0; level--) visit_nodes(space, tree, search, party, level, lists);
        visit_leaves(space, tree, search, party, &lists[0]);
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

/* The level of the lowest node above a slot that holds everything within reach of a box. The
 * slot's ancestors are known, so unlike on the way down, no test waits for another. */
CURE_INLINE size_t climb(geometry space, const cure_kdtree *tree, range_search *search, size_t slot,
                         box extent) {
    size_t top = 1, entry = slot / CURE_LANES / CURE_LANES;
    for (size_t level = 2; level < tree->n_levels; level++, entry /= CURE_LANES) {
        const double *node = cure_kdtree_node(tree, level, entry / CURE_LANES, space.n_features);
        lanes gaps = gaps_to_box(space, node, extent);
        gaps = lanes_keep(gaps, ~(1u << entry % CURE_LANES), INFINITY);
        top = offer_box_gaps(search, gaps) ? level : top;
    }
    return top;
}

/* For up to QUERIES queries near the slot `home`. `corners` has room for two points. */
CURE_INLINE void descend_tree(geometry space, const cure_kdtree *tree, range_search *search,
                              size_t home, const double *queries, size_t count, double *corners,
                              cure_watch *watch) {
    size_t top = tree->n_levels - 1, node = home / CURE_LANES;
    bool climbs = space.n_features <= MOST_FEATURES_TO_CLIMB && top > 1;
    bool together = space.n_features >= FEWEST_FEATURES_TO_GROUP && count > 1;
    box extent = {corners, corners + space.n_features, 1};
    if (climbs || together) {
        double diagonal =
            enclose_queries(space, queries, count, corners, corners + space.n_features);
        together =
            together && distance_of(space, diagonal) <= 2 * distance_of(space, search->reach);
    }
    if (climbs) top = climb(space, tree, search, home, extent);
    for (size_t level = 0; level < top; level++) node /= CURE_LANES;
    if (together) { /* Two calls, so that each is compiled for a constant flag. */
        descend_from(space, tree, search, top, node, (descent){queries, count, extent, true},
                     watch);
    } else {
        descend_from(space, tree, search, top, node, (descent){queries, count, extent, false},
                     watch);
    }
}
