/* A walk yields each leaf whose gap to a box may be within a limit, from the nearest outward.
 * The limit may fall between leaves; it is always finite. */

typedef struct {
    _Alignas(CURE_CACHE_LINE) double gaps[CURE_MAX_LEVELS][CURE_LANES];
    unsigned pending[CURE_MAX_LEVELS]; /* The entries of each open node that are yet to be seen. */
    size_t node;                       /* The lowest open node, */
    size_t level;                      /* and its level. */
    size_t top;                        /* The highest level opened so far. */
} tree_walk;

CURE_INLINE void open_node(geometry space, const cure_kdtree *tree, box query, tree_walk *walk) {
    const double *node = cure_kdtree_node(tree, walk->level, walk->node, space.n_features);
    lanes_store(walk->gaps[walk->level], gaps_to_box(space, node, query));
    walk->pending[walk->level] = CURE_ALL_LANES;
}

/* Both ways to start leave the first leaf in walk->node. */

CURE_INLINE void walk_from_leaf(tree_walk *walk, size_t leaf) {
    walk->level = walk->top = 0;
    walk->node = leaf;
}

CURE_INLINE void descend(tree_walk *walk, unsigned candidates, bool nearest_first) {
    unsigned lane = nearest_first ? smallest_lane(lanes_load(walk->gaps[walk->level]), candidates)
                                  : cure_lowest_bit(candidates);
    walk->pending[walk->level--] = candidates ^ 1u << lane;
    walk->node = walk->node * CURE_LANES + lane;
}

CURE_INLINE void walk_from_root(geometry space, const cure_kdtree *tree, box query,
                                tree_walk *walk) {
    walk->level = walk->top = tree->n_levels - 1;
    walk->node = 0;
    while (walk->level > 0) {
        open_node(space, tree, query, walk);
        descend(walk, CURE_ALL_LANES, true);
    }
}

/* Moves to the next leaf, walk->node, if there is one. */
CURE_INLINE bool walk_on(geometry space, const cure_kdtree *tree, box query, double limit,
                         tree_walk *walk) {
    unsigned candidates = 0;
    for (;;) {
        if (candidates) {
            /* The limit is nearly final by now, so ranking pays only for large subtrees. */
            descend(walk, candidates, space.n_features != 2 && walk->level > 2);
            if (walk->level == 0) return true;
            open_node(space, tree, query, walk);
        } else {
            unsigned lane = walk->node % CURE_LANES;
            walk->node /= CURE_LANES;
            if (++walk->level == tree->n_levels) return false;
            if (walk->level > walk->top) {
                open_node(space, tree, query, walk);
                walk->pending[++walk->top] ^= 1u << lane;
            }
        }
        candidates = walk->pending[walk->level] &
                     lanes_at_most(lanes_load(walk->gaps[walk->level]), lanes_all(limit));
    }
}
