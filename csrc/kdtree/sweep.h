/* A sweep visits whole runs of leaves. It suits many dimensions, where the boxes inside a run rule
 * out too little to be worth testing. */

/* Whether a run may be within the limit of any of up to a tile of queries. */
CURE_INLINE bool may_hold_closest(geometry space, const cure_kdtree *tree,
                                  const range_search *search, size_t run, const double *tile,
                                  size_t count) {
    if (tree->n_levels <= CURE_RUN_LEVEL + 1) return true;
    const double *low = cure_kdtree_entry(tree, CURE_RUN_LEVEL + 1, run, space.n_features);
    box extent = {low, low + CURE_LANES * space.n_features, CURE_LANES};
    lanes gaps = gaps_from_tile_to_box(space, tile, extent);
    return lanes_at_most(gaps, lanes_all(search->limit)) & cure_lanes_in_use(0, count);
}

CURE_INLINE void sweep_leaves(geometry space, const cure_kdtree *tree, range_search *search,
                              size_t first, size_t n_slots, const double *tile, size_t count,
                              cure_watch *watch) {
    for (size_t index = first / CURE_LANES; index < cure_tiles_for(first + n_slots); index++) {
        visit_leaf_with_all(space, tree, search, index, tile, count);
        if (!cure_spend(watch, count * tile_work(space))) return;
    }
}

/* Visits only the leaves that estimates cannot rule out. The scratch has the queries' codes. */
CURE_INLINE void sweep_codes(geometry space, const cure_kdtree *tree, const cure_slot_codes *codes,
                             range_search *search, size_t first, size_t n_slots, const double *tile,
                             size_t count, cure_sweep_scratch *scratch, cure_watch *watch) {
    const cure_coding *coding = &codes->coding;
    uint32_t width = (uint32_t)cure_round_up(n_slots, CURE_COLUMN_STEP);
    float limits[CURE_LANES];
    for (size_t query = 0; query < count; query++) {
        limits[query] = cure_most_estimate(scratch->margins[query], sqrt(search->limit));
    }
    coding->kernels->estimate(&scratch->queries, 0, CURE_LANES, &codes->slots, first, width,
                              scratch->estimates);
    size_t n_hits =
        coding->kernels->select(scratch->estimates, count, width, limits, NULL, scratch->hits);
    cure_spend(watch, cure_product_work(coding, CURE_LANES * width));

    double youngest = lanes_smallest(search->youngest);
    for (const cure_hits *hit = scratch->hits; hit < scratch->hits + n_hits; hit++) {
        size_t query = hit->first / width, visited = SIZE_MAX;
        for (uint32_t bits = hit->bits; bits; bits &= bits - 1) {
            size_t slot = first + hit->first % width + cure_lowest_bit(bits);
            if (slot / CURE_LANES == visited ||
                scratch->estimates[hit->first + cure_lowest_bit(bits)] > limits[query] ||
                *cure_kdtree_label(tree, slot, space.n_features) > youngest) {
                continue;
            }
            if (!cure_spend(watch, tile_work(space))) return;
            visited = slot / CURE_LANES;
            visit_leaf(space, tree, search, visited, tile + query);
            limits[query] = cure_most_estimate(scratch->margins[query], sqrt(search->limit));
        }
    }
}

/* For up to a tile of queries. Starting from the run of the slot `home` lowers the limit soon. */
CURE_INLINE void sweep_tree(geometry space, const cure_kdtree *tree, const cure_slot_codes *codes,
                            range_search *search, size_t home, const double *tile, size_t count,
                            cure_sweep_scratch *scratch, cure_watch *watch) {
    bool has_codes = space.norm == EUCLIDEAN && cure_has_codes(codes);
    for (size_t query = 0; has_codes && query < count; query++) {
        cure_encode_query(codes, tile + query, query, scratch);
    }
    size_t n_runs = (tree->n_slots + CURE_RUN - 1) / CURE_RUN, run = home / CURE_RUN;
    for (size_t i = 0; i < n_runs && cure_spend(watch, space.n_features); i++) {
        size_t first = run * CURE_RUN, left = tree->n_slots - first;
        size_t n_slots = left < CURE_RUN ? left : CURE_RUN;
        bool is_needed = may_hold_closest(space, tree, search, run, tile, count);
        if (is_needed && has_codes) {
            sweep_codes(space, tree, codes, search, first, n_slots, tile, count, scratch, watch);
        } else if (is_needed) {
            sweep_leaves(space, tree, search, first, n_slots, tile, count, watch);
        }
        run = run + 1 < n_runs ? run + 1 : 0;
    }
}
