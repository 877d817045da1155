/* The search for the cluster with the closest representative. */
#include "kernels/merge/shrink.h"
#include "kernels/merge/scatter.h"

typedef struct {
    box extent;
    const double *representatives;
    size_t n_representatives;
    const double *sketches;    /* NULL, or those of the representatives, */
    double slack;              /* and the largest of their margins. */
    double gap;                /* To the best cluster so far, */
    size_t slot;               /* which is here. */
    cure_shortlist *shortlist; /* If set, collects the best few; `gap` is then the last one's. */
} cluster_search;

/* Keeps the list sorted; its last entry drops out. */
CURE_INLINE void offer_to_shortlist(cure_shortlist *list, int32_t id, double gap) {
    for (size_t rank = CURE_SHORTLIST_LENGTH; rank-- > 0;) {
        if (gap > list->gaps[rank] || (gap == list->gaps[rank] && id > list->ids[rank])) return;
        if (rank + 1 < CURE_SHORTLIST_LENGTH) {
            list->gaps[rank + 1] = list->gaps[rank];
            list->ids[rank + 1] = list->ids[rank];
        }
        list->gaps[rank] = gap;
        list->ids[rank] = id;
    }
}

CURE_INLINE void offer_cluster(const cure_active_set *active, cluster_search *search, size_t slot,
                               double gap) {
    if (search->shortlist) {
        offer_to_shortlist(search->shortlist, cure_in_slot(active, slot)->id, gap);
        search->gap = search->shortlist->gaps[CURE_SHORTLIST_LENGTH - 1];
        return;
    }
    if (gap == search->gap &&
        cure_in_slot(active, slot)->id > cure_in_slot(active, search->slot)->id) {
        return;
    }
    search->slot = gap <= search->gap ? slot : search->slot;
    search->gap = gap < search->gap ? gap : search->gap;
}

/* Lane by lane, the least gap from the first `count` points of some tiles to any of `others`. */
CURE_INLINE lanes least_gaps(geometry space, const double *tiles, size_t count,
                             const double *others, size_t n_others, double limit) {
    lanes least = lanes_all(INFINITY);
    for (size_t tile = 0; tile < cure_tiles_for(count); tile++) {
        lanes gaps = gaps_to_nearest(space, tiles + tile * CURE_LANES * space.n_features, others,
                                     n_others, lanes_all(limit));
        least = lanes_min(least, lanes_keep(gaps, cure_lanes_in_use(tile, count), INFINITY));
    }
    return least;
}

CURE_INLINE double gap_to_cluster(geometry space, const cure_active_set *active,
                                  const cluster_search *search, const cure_cluster *other,
                                  double *scratch_tile, cure_watch *watch) {
    size_t count = cure_count_scattered(other, &active->rules), n_own = search->n_representatives;
    const double *own = search->representatives;
    lanes nearest = lanes_all(INFINITY);
    for (size_t tile = 0, left = count; tile < cure_tiles_for(count); tile++, left -= CURE_LANES) {
        shrink_tile(space, other, tile, active->rules.shrink, scratch_tile);
        size_t n_theirs = left < CURE_LANES ? left : CURE_LANES;
        /* The side that fills the lanes better takes them, unless choosing is most of the work. */
        lanes gaps = space.n_features != 2 && n_theirs * cure_tiles_for(n_own) < n_own
                         ? least_gaps(space, own, n_own, scratch_tile, n_theirs, search->gap)
                         : least_gaps(space, scratch_tile, n_theirs, own, n_own, search->gap);
        nearest = lanes_min(nearest, gaps);
        if (!cure_spend(watch, n_own * tile_work(space))) break;
    }
    return lanes_smallest(nearest);
}

/* A slot whose box is a point needs no look at its cluster: the leaf is a tile of such points. */
CURE_INLINE void search_leaf(geometry space, const cure_active_set *active, cluster_search *search,
                             size_t leaf, unsigned wanted, double *scratch_tile,
                             cure_watch *watch) {
    const double *node = cure_kdtree_node(&active->tree, 0, leaf, space.n_features);
    unsigned points = active->tree.contents[leaf].points & wanted;
    unsigned boxes = active->tree.contents[leaf].boxes & wanted;
    if (points && search->sketches) {
        lanes gaps = sketched_gaps_to_nearest(active->tree.sketch_width,
                                              cure_kdtree_sketches(&active->tree, leaf),
                                              search->sketches, search->n_representatives);
        points &= passes_sieve(gaps, lanes_all(search->gap), lanes_all(search->slack));
    }
    if (points) {
        lanes gaps = gaps_to_nearest(space, node, search->representatives,
                                     search->n_representatives, lanes_all(search->gap));
        while (points &= lanes_at_most(gaps, lanes_all(search->gap))) {
            unsigned lane = smallest_lane(gaps, points);
            offer_cluster(active, search, leaf * CURE_LANES + lane, lane_of(gaps, lane));
            points ^= 1u << lane;
        }
    }
    if (!boxes) return;
    lanes bounds = gaps_to_box(space, node, search->extent);
    while (boxes &= lanes_at_most(bounds, lanes_all(search->gap))) {
        unsigned lane = cure_lowest_bit(boxes);
        size_t slot = leaf * CURE_LANES + lane;
        const cure_cluster *other = cure_in_slot(active, slot);
        offer_cluster(active, search, slot,
                      gap_to_cluster(space, active, search, other, scratch_tile, watch));
        boxes ^= 1u << lane;
    }
}

CURE_INLINE void sketch_searcher(geometry space, const cure_kdtree *tree, cluster_search *search,
                                 double *sketches) {
    for (size_t tile = 0; tile < cure_tiles_for(search->n_representatives); tile++) {
        double *own = sketches + tile * CURE_LANES * tree->sketch_width;
        for (size_t lane = 0, point = tile * CURE_LANES; lane < CURE_LANES; lane++, point++) {
            size_t offset =
                point < search->n_representatives ? cure_tile_offset(point, space.n_features) : 0;
            cure_sketch(own + lane, search->representatives + offset, CURE_LANES, space.n_features);
        }
        double slack = lanes_largest(sketch_slack(tree, own));
        search->slack = slack > search->slack ? slack : search->slack;
    }
    search->sketches = sketches;
}

CURE_INLINE void search_tree(geometry space, const cure_active_set *active, size_t slot,
                             cluster_search *search, cure_scratch *scratch, cure_watch *watch) {
    if (has_sketches(space, &active->tree)) {
        sketch_searcher(space, &active->tree, search, scratch->sketches);
    }
    tree_walk walk;
    walk_from_leaf(&walk, slot / CURE_LANES);
    unsigned wanted = CURE_ALL_LANES ^ 1u << slot % CURE_LANES;
    do {
        search_leaf(space, active, search, walk.node, wanted, scratch->tile, watch);
        wanted = CURE_ALL_LANES;
        scratch->n_leaves_visited++;
    } while (cure_spend(watch, search->n_representatives * tile_work(space)) &&
             walk_on(space, &active->tree, search->extent, search->gap, &walk));
}

/* How far the searcher's representatives are from those for which the list was made. */
CURE_INLINE double drift_from(geometry space, const cluster_search *search,
                              const cure_shortlist *list, cure_watch *watch) {
    lanes largest = lanes_all(0);
    for (size_t tile = 0; tile < cure_tiles_for(search->n_representatives); tile++) {
        const double *points = search->representatives + tile * CURE_LANES * space.n_features;
        lanes gaps = gaps_to_nearest(space, points, list->representatives, list->n_representatives,
                                     lanes_all(DBL_MAX));
        unsigned in_use = cure_lanes_in_use(tile, search->n_representatives);
        largest = lanes_max(largest, lanes_keep(gaps, in_use, 0));
        if (!cure_spend(watch, list->n_representatives * tile_work(space))) break;
    }
    return distance_of(space, lanes_largest(largest));
}

CURE_INLINE void search_id(geometry space, const cure_active_set *active, size_t own_slot,
                           cluster_search *search, int32_t id, double *scratch_tile,
                           cure_watch *watch) {
    size_t slot = (size_t)active->slot_of[id];
    if (active->slot_of[id] == CURE_NONE || slot == own_slot) return;
    search_leaf(space, active, search, slot / CURE_LANES, 1u << slot % CURE_LANES, scratch_tile,
                watch);
}

/* Returns whether the list, with the clusters that it could not know, settles the search. Clusters
 * never change, so any other one is still at least `horizon - drift` away, whoever made the list.
 */
CURE_INLINE bool search_shortlist(geometry space, const cure_active_set *active, size_t slot,
                                  cluster_search *search, const cure_shortlist *list,
                                  double *scratch_tile, cure_watch *watch) {
    enum { MOST_NEWER_IDS = 512 };
    if (!list->n_ids || active->n_ids - list->n_ids > MOST_NEWER_IDS) return false;
    double drift = drift_from(space, search, list, watch);
    double horizon = distance_of(space, list->gaps[CURE_SHORTLIST_LENGTH - 1]);
    if (!surely_beyond(horizon, distance_of(space, list->gaps[0]) + drift)) return false;

    for (size_t rank = 0; rank < CURE_SHORTLIST_LENGTH && list->gaps[rank] < DBL_MAX; rank++) {
        double best = distance_of(space, search->gap);
        if (surely_beyond(distance_of(space, list->gaps[rank]), best + drift)) break;
        search_id(space, active, slot, search, list->ids[rank], scratch_tile, watch);
    }
    if (!surely_beyond(horizon, distance_of(space, search->gap) + drift)) return false;
    for (size_t id = list->n_ids; id <= active->n_ids; id++) {
        int32_t unlisted = id < active->n_ids ? (int32_t)id : list->searcher;
        search_id(space, active, slot, search, unlisted, scratch_tile, watch);
    }
    return true;
}

CURE_INLINE void start_shortlist(geometry space, const cure_active_set *active, size_t slot,
                                 cluster_search *search, cure_shortlist *list) {
    list->searcher = cure_in_slot(active, slot)->id;
    list->n_ids = active->n_ids;
    list->n_representatives = search->n_representatives;
    memcpy(list->representatives, search->representatives,
           cure_tiles_for(search->n_representatives) * CURE_LANES * space.n_features *
               sizeof(double));
    for (size_t rank = 0; rank < CURE_SHORTLIST_LENGTH; rank++) {
        list->ids[rank] = list->searcher;
        list->gaps[rank] = DBL_MAX;
    }
    search->shortlist = list;
    search->gap = DBL_MAX;
}

CURE_INLINE void find_closest(geometry space, const cure_active_set *active, size_t slot,
                              cure_shortlist *list, cure_scratch *scratch, cure_watch *watch) {
    cure_cluster *cluster = cure_in_slot(active, slot);
    const double *low = cure_kdtree_entry(&active->tree, 0, slot, space.n_features);
    cluster_search search = {.extent = {low, low + CURE_LANES * space.n_features, CURE_LANES},
                             .representatives = low,
                             .n_representatives = 1,
                             .gap = DBL_MAX,
                             .slot = slot};
    if (cluster->members) {
        search.representatives = scratch->representatives;
        search.n_representatives = cure_count_scattered(cluster, &active->rules);
        for (size_t tile = 0; tile < cure_tiles_for(search.n_representatives); tile++) {
            shrink_tile(space, cluster, tile, active->rules.shrink,
                        scratch->representatives + tile * CURE_LANES * space.n_features);
        }
    }
    /* It is NULL already, but saying so lets the plane's variants compile shortlists out. */
    if (space.n_features < CURE_SHORTLIST_MIN_FEATURES) list = NULL;
    if (!list || !search_shortlist(space, active, slot, &search, list, scratch->tile, watch)) {
        if (list) start_shortlist(space, active, slot, &search, list);
        search_tree(space, active, slot, &search, scratch, watch);
    }
    cluster->gap = search.shortlist ? list->gaps[0] : search.gap;
    cluster->closest = search.shortlist ? list->ids[0] : cure_in_slot(active, search.slot)->id;
}
