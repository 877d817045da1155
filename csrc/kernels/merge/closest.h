/* The tree set's search for the closest older cluster. */
#include "kdtree/range.h"

#include "kdtree/descend.h"
#include "kdtree/sweep.h"
#include "kernels/merge/insert.h"

/* The gap from the first representative to the nearest other cluster in its leaf, or else 0. */
CURE_INLINE double guess_limit(geometry space, const cure_kdtree *tree, const cure_cluster *cluster,
                               const double *query) {
    size_t index = cure_slot_of(cluster, 0, space.n_features) / CURE_LANES;
    const double *leaf = cure_kdtree_node(tree, 0, index, space.n_features);
    lanes labels = lanes_load(leaf + space.n_features * CURE_LANES), own = lanes_all(cluster->id);
    unsigned others = ~(lanes_at_most(labels, own) & lanes_at_most(own, labels));
    lanes gaps = gaps_to_point(space, leaf, query, CURE_LANES, lanes_all(DBL_MAX));
    double gap = lanes_smallest(lanes_keep(gaps, others, INFINITY));
    return gap <= DBL_MAX ? gap : 0;
}

CURE_INLINE cure_pair search_tree(geometry space, const cure_tree_set *set,
                                  const cure_cluster *cluster, double limit, cure_scratch *scratch,
                                  cure_watch *watch) {
    const cure_kdtree *tree = &set->tree;
    size_t count = cure_count_scattered(cluster, &set->active.rules);
    const double *queries = scratch->representatives;
    if (cluster->members) {
        shrink_members(space, cluster, count, set->active.rules.shrink, scratch->representatives);
    } else {
        for (size_t i = 0; i < space.n_features; i++) {
            lanes_store(scratch->representatives + i * CURE_LANES, lanes_all(cluster->mean[i]));
        }
    }
    bool sweeps = space.n_features >= CURE_FEWEST_FEATURES_TO_SWEEP && set->sweeps;
    if (sweeps) limit = DBL_MAX; /* A limit would save a sweep little work. */
    if (limit == CURE_GUESS_LIMIT) limit = guess_limit(space, tree, cluster, queries);
    range_search search = {
        lanes_all(INFINITY), lanes_all(cluster->id - 1), limit, CURE_VACANT, 0, 0};

    /* The cluster's own leaves often lower the limit, which pays unless descents are short. */
    enum { FEWEST_FEATURES_TO_START_AT_HOME = 4 };
    size_t n_at_home = space.n_features >= FEWEST_FEATURES_TO_START_AT_HOME ? count : 0;
    for (size_t i = 0; i < n_at_home && cure_spend(watch, tile_work(space)); i++) {
        visit_leaf(space, tree, &search, cure_slot_of(cluster, i, space.n_features) / CURE_LANES,
                   queries + cure_tile_offset(i, space.n_features));
    }
    size_t home = (size_t)cluster->place, at_once = sweeps ? CURE_LANES : QUERIES;
    for (size_t first = 0; first < count && !watch->stopped; first += at_once) {
        const double *some = queries + first * space.n_features;
        size_t n_some = count - first < at_once ? count - first : at_once;
        if (sweeps) {
            sweep_tree(space, tree, &set->codes, &search, home, some, n_some, &scratch->sweep,
                       watch);
        } else {
            descend_tree(space, tree, &search, some, n_some, scratch->corners, watch);
        }
    }
    scratch->n_visits += search.n_visits;
    scratch->n_run_visits += search.n_run_visits;
    if (search.closest == CURE_VACANT) {
        return (cure_pair){lanes_smallest(search.beyond), CURE_NONE, cluster->id};
    }
    return (cure_pair){search.limit, (int32_t)search.closest, cluster->id};
}
