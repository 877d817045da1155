#include "merge/tree_build.h"

#include "kernels/kernels.h"

/* Boxes are refitted after this many visits a slot, and the tree rebuilt after this many refits. */
enum { VISITS_PER_REFIT = 60, REFITS_PER_BUILD = 4 };

/* The tree is rebuilt once no more than this fraction of its slots is in use. A sweep pays for
 * vacant slots in full. */
static const double FULLNESS_FOR_DESCENTS = 0.3, FULLNESS_FOR_SWEEPS = 0.75;

/* Lists all representatives as rows, record by record. */
static void list_representatives(cure_tree_set *set, double *rows, cure_watch *watch) {
    const cure_active_set *active = &set->active;
    size_t n_features = active->space.n_features;
    for (size_t record = 0; record < active->n_records; record++) {
        const cure_cluster *cluster = cure_in_record(active, record);
        size_t count = cure_count_scattered(cluster, &active->rules);
        cure_members_shrink(cluster, count, active->rules.shrink, n_features, rows);
        rows += count * n_features;
        if (!cure_spend(watch, 16 + count * n_features)) return;
    }
}

/* `slots` has the slot of each of `rows`. */
static void fill_tree(cure_tree_set *set, const double *rows, const int32_t *slots,
                      cure_watch *watch) {
    const cure_active_set *active = &set->active;
    size_t n_features = active->space.n_features;
    for (size_t record = 0; record < active->n_records; record++) {
        cure_cluster *cluster = cure_in_record(active, record);
        size_t count = cure_count_scattered(cluster, &active->rules);
        cluster->place = *slots;
        for (size_t i = 0; cluster->members && i < cluster->n_members; i++) {
            *cure_member_slot(cluster, i, n_features) = i < count ? slots[i] : CURE_NONE;
        }
        for (size_t i = 0; i < count; i++, rows += n_features) {
            cure_kdtree_put(&set->tree, (size_t)*slots++, rows, 1, cluster->id, n_features);
        }
        if (!cure_spend(watch, cluster->n_members + 4 * count * n_features)) return;
    }
    cure_kdtree_enclose(&set->tree, watch);
}

/* Tries a few descents, and says whether they visit so many nodes that a sweep would cost less. */
static bool sweeping_pays(cure_tree_set *set, cure_watch *watch) {
    enum { N_TRIALS = 16 };
    const cure_active_set *active = &set->active;
    if (set->tree.n_levels <= CURE_RUN_LEVEL) return false;
    set->scratch.n_visits = set->scratch.n_run_visits = 0;
    for (size_t trial = 0; trial < N_TRIALS; trial++) {
        const cure_cluster *cluster = cure_in_record(active, active->n_records * trial / N_TRIALS);
        active->kernels->search_tree(set, cluster, CURE_GUESS_LIMIT, &set->scratch, watch);
    }
    size_t n_slots = set->tree.n_slots < CURE_RUN ? set->tree.n_slots : CURE_RUN;
    size_t n_swept = set->scratch.n_run_visits * cure_tiles_for(n_slots);
    /* Roughly, in half nanoseconds for one representative. */
    double n_features = (double)active->space.n_features, visit_time = 4 + n_features;
    double leaf_time = cure_can_code(active->space) ? 4 + n_features / 5 : 2 + n_features / 2.5;
    return (double)n_swept * leaf_time < (double)set->scratch.n_visits * visit_time;
}

/* Slot i of the new tree holds row order[i] of `points`. */
static cure_status choose_search(cure_tree_set *set, const double *points, const cure_item *order,
                                 cure_watch *watch) {
    const cure_active_set *active = &set->active;
    cure_arena_free(&set->codes.arena);
    set->codes = (cure_slot_codes){0};
    set->sweeps = false;
    if (active->space.n_features >= CURE_FEWEST_FEATURES_TO_SWEEP && !watch->stopped) {
        set->sweeps = active->strategy == CURE_SWEEP ||
                      (active->strategy != CURE_DESCEND && sweeping_pays(set, watch));
    }
    set->scratch.n_visits = set->n_refits = 0;
    if (!set->sweeps || !cure_can_code(active->space)) return cure_watch_status(watch);
    return cure_slot_codes_fill(&set->codes, &set->tree, active->path, points, order, watch);
}

cure_status cure_tree_build(cure_tree_set *set, cure_watch *watch) {
    size_t count = set->n_occupied, n_features = set->active.space.n_features;
    cure_kdtree_free(&set->tree);
    cure_status status = cure_kdtree_allocate(&set->tree, count, n_features);
    cure_arena arena = {0};
    double *rows = cure_take(&arena, count, n_features * sizeof *rows);
    cure_item *items = cure_take(&arena, count, sizeof *items);
    int32_t *slots = cure_take(&arena, count, sizeof *slots);
    if (arena.failed) status = CURE_NO_MEMORY;
    if (status == CURE_OK) {
        list_representatives(set, rows, watch);
        for (size_t i = 0; i < count; i++) items[i].tag = i;
        cure_kdtree_arrange(items, count, rows, n_features, n_features, watch);
        for (size_t slot = 0; slot < count; slot++) slots[items[slot].tag] = (int32_t)slot;
        if (!watch->stopped) fill_tree(set, rows, slots, watch);
        status = choose_search(set, rows, items, watch);
    }
    cure_arena_free(&arena);
    return status;
}

cure_status cure_tree_build_in_order(cure_tree_set *set, const double *points,
                                     const cure_item *order, cure_watch *watch) {
    size_t count = set->n_occupied = set->active.n_live, n_features = set->active.space.n_features;
    if (cure_kdtree_allocate(&set->tree, count, n_features) != CURE_OK) return CURE_NO_MEMORY;
    for (size_t slot = 0; slot < count; slot++) {
        cure_cluster *point = cure_in_record(&set->active, slot);
        point->place = (int32_t)slot;
        cure_kdtree_put(&set->tree, slot, point->mean, 1, point->id, n_features);
        if (!cure_spend(watch, 4 * n_features)) return CURE_INTERRUPTED;
    }
    cure_kdtree_enclose(&set->tree, watch);
    cure_status status = choose_search(set, points, order, watch);
    set->active.wants_lists = set->sweeps && count > 1;
    return status;
}

cure_status cure_tree_maintain(cure_active_set *active, cure_watch *watch) {
    cure_tree_set *set = (cure_tree_set *)active;
    size_t n_slots = set->tree.n_slots;
    if (n_slots <= CURE_LANES) return CURE_OK;
    double least_fullness = set->sweeps ? FULLNESS_FOR_SWEEPS : FULLNESS_FOR_DESCENTS;
    bool is_sparse = (double)set->n_occupied <= least_fullness * (double)n_slots;
    bool is_loose = set->scratch.n_visits / VISITS_PER_REFIT > n_slots;
    if (is_sparse || (is_loose && set->n_refits == REFITS_PER_BUILD)) {
        cure_active_compact(active);
        return cure_tree_build(set, watch);
    }
    if (is_loose) {
        cure_kdtree_enclose(&set->tree, watch);
        set->scratch.n_visits = 0;
        set->n_refits++;
    }
    return cure_watch_status(watch);
}
