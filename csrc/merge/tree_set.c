#include "merge/tree_set.h"

#include "kernels/kernels.h"
#include "merge/tree_build.h"

/* The first `n_settled` members are those of a parent, in that parent's order. */
static bool pick_scattered(cure_tree_set *set, cure_cluster *cluster, size_t n_settled,
                           cure_watch *watch) {
    const cure_active_set *active = &set->active;
    size_t n_picks = active->rules.n_representatives;
    if (cluster->n_members <= n_picks) return true;
    cure_scattering job = {.space = active->space,
                           .cluster = cluster,
                           .n_picks = n_picks,
                           .n_settled = n_settled,
                           .gaps = set->member_gaps};
    active->kernels->scatter(&job, watch);
    return active->rules.keep_members || cure_members_truncate(cluster, n_picks, &set->pool);
}

/* Returns how many slots it appended to `slots`. */
static size_t take_out(cure_tree_set *set, const cure_cluster *cluster, size_t *slots) {
    size_t count = cure_count_scattered(cluster, &set->active.rules);
    size_t n_features = set->active.space.n_features;
    for (size_t i = 0; i < count; i++) {
        slots[i] = cure_slot_of(cluster, i, n_features);
        *cure_kdtree_label(&set->tree, slots[i], n_features) = CURE_VACANT;
        if (cure_has_codes(&set->codes)) set->codes.slots.squares[slots[i]] = INFINITY;
    }
    set->n_occupied -= count;
    return count;
}

static cure_status absorb(cure_active_set *active, cure_cluster *cluster, cure_cluster *other,
                          cure_watch *watch) {
    cure_tree_set *set = (cure_tree_set *)active;
    size_t n_features = active->space.n_features, n_settled = cluster->n_members;
    size_t n_vacated = take_out(set, cluster, set->vacated_slots);
    take_out(set, other, set->vacated_slots + n_vacated);
    if (!cure_members_absorb(cluster, other, n_features, &set->pool)) return CURE_NO_MEMORY;
    cure_pool_means(cluster, other, n_features);
    if (!pick_scattered(set, cluster, n_settled, watch)) return CURE_NO_MEMORY;
    cluster->id = (int32_t)active->n_ids;
    active->kernels->insert(set, cluster);
    size_t count = cure_count_scattered(cluster, &active->rules);
    for (size_t i = 0; cure_has_codes(&set->codes) && i < count; i++) {
        cure_encode_slot(&set->codes, &set->tree, cure_slot_of(cluster, i, n_features),
                         &set->scratch.sweep);
    }
    set->n_occupied += count;
    return cure_watch_status(watch);
}

static cure_pair find_closest(cure_active_set *active, const cure_cluster *cluster, double gap,
                              cure_watch *watch) {
    cure_tree_set *set = (cure_tree_set *)active;
    /* A higher limit costs more visits, above all in many dimensions, and a lower one more
     * searches that find only a bound. */
    double stretch = active->space.n_features < 8 ? 1 + 2 / (double)active->space.n_features : 1.25;
    double limit = gap * (active->space.p == 2 ? stretch * stretch : stretch);
    return active->kernels->search_tree(set, cluster, limit, &set->scratch, watch);
}

static cure_scratch allocate_scratch(const cure_tree_set *set, cure_arena *arena) {
    size_t n_tiles = cure_tiles_for(set->active.rules.n_representatives);
    size_t n_features = set->active.space.n_features;
    return (cure_scratch){.representatives = cure_take(arena, n_tiles, set->pool.unit_bytes),
                          .corners = cure_take(arena, 2 * n_features, sizeof(double)),
                          .sweep = cure_sweep_scratch_allocate(n_features, arena)};
}

static cure_status prepare(cure_active_set *active, size_t stage, size_t share, size_t n_shares,
                           cure_pair *pairs, cure_watch *watch) {
    (void)stage;
    size_t first = active->n_records * share / n_shares,
           end = active->n_records * (share + 1) / n_shares;
    const cure_tree_set *set = (const cure_tree_set *)active;
    cure_arena arena = {0};
    cure_scratch scratch = allocate_scratch(set, &arena);
    for (size_t record = first; record < end && !arena.failed && !watch->stopped; record++) {
        pairs[record] = active->kernels->search_tree(set, cure_in_record(active, record),
                                                     CURE_GUESS_LIMIT, &scratch, watch);
    }
    cure_arena_free(&arena);
    return arena.failed ? CURE_NO_MEMORY : cure_watch_status(watch);
}

CURE_INLINE void prefetch_bytes(const void *start, size_t bytes) {
    enum { MOST_BYTES = 16 * CURE_CACHE_LINE }; /* The hardware follows longer runs unaided. */
    cure_prefetch_bytes(start, bytes < MOST_BYTES ? bytes : MOST_BYTES);
}

CURE_INLINE void prefetch_record(const cure_active_set *active, int32_t id) {
    if (!cure_is_live(active, id)) return;
    prefetch_bytes(cure_with_id(active, id), active->record_bytes);
    cure_prefetch(&cure_with_id(active, id)->mean[active->space.n_features - 1]);
}

CURE_INLINE void prefetch_surroundings(const cure_tree_set *set, int32_t id) {
    if (!cure_is_live(&set->active, id)) return;
    const cure_cluster *cluster = cure_with_id(&set->active, id);
    size_t leaf = (size_t)cluster->place / CURE_LANES, n_features = set->active.space.n_features;
    size_t n_tiles = cure_tiles_for(cluster->n_members), tile_bytes = set->pool.unit_bytes;
    if (cluster->members) prefetch_bytes(cluster->members, n_tiles * tile_bytes);
    prefetch_bytes(cure_kdtree_node(&set->tree, 0, leaf - leaf % 2, n_features), 2 * tile_bytes);
    prefetch_bytes(cure_kdtree_node(&set->tree, 1, leaf / CURE_LANES, n_features),
                   2 * CURE_LANES * n_features * sizeof(double));
}

/* Each stage reads only what the stage before it fetched a few pairs ago. */
static void prefetch(const cure_active_set *active, const cure_item *upcoming, size_t count) {
    enum { STEP = 3, FEWEST_SLOTS = 1 << 14 }; /* A smaller tree stays in the cache anyway. */
    const cure_tree_set *set = (const cure_tree_set *)active;
    if (set->tree.n_slots < FEWEST_SLOTS || count <= 3 * STEP) return;
    cure_pair farthest = cure_pair_of(upcoming[3 * STEP]);
    cure_pair nearer = cure_pair_of(upcoming[2 * STEP]), nearest = cure_pair_of(upcoming[STEP]);
    if (farthest.older != CURE_NONE) cure_prefetch(&active->record_of[farthest.older]);
    cure_prefetch(&active->record_of[farthest.younger]);
    if (cure_is_live(active, nearer.younger)) {
        prefetch_record(active, nearer.older);
        prefetch_record(active, nearer.younger);
    }
    if (cure_is_live(active, nearest.younger)) {
        prefetch_surroundings(set, nearest.older);
        prefetch_surroundings(set, nearest.younger);
    }
}

static void copy_members(const cure_active_set *active, const cure_cluster *cluster,
                         double *points) {
    cure_members_shrink(cluster, cluster->n_members, 0, active->space.n_features, points);
}

static void release(cure_active_set *active) {
    cure_tree_set *set = (cure_tree_set *)active;
    for (size_t record = 0; record < active->n_records; record++) {
        cure_members_release(cure_in_record(active, record), &set->pool);
    }
    cure_kdtree_free(&set->tree);
    cure_arena_free(&set->codes.arena);
}

static cure_status allocate(cure_tree_set *set) {
    const cure_active_set *active = &set->active;
    cure_arena *arena = &set->active.arena;
    set->pool = cure_member_pool(active->space.n_features, arena);
    set->member_gaps = cure_take(arena, active->n_members + CURE_LANES, sizeof(double));
    set->vacated_slots = cure_take(arena, 2 * active->rules.n_representatives, sizeof(size_t));
    set->scratch = allocate_scratch(set, arena);
    return arena->failed ? CURE_NO_MEMORY : CURE_OK;
}

/* Puts the clusters in records in the order that a k-d tree of their means would have. */
static void add_records(cure_active_set *active, const cure_clusters *clusters, cure_item *order,
                        cure_watch *watch) {
    size_t count = clusters->count, n_features = active->space.n_features;
    for (size_t id = 0; id < count; id++) order[id].tag = id;
    cure_kdtree_arrange(order, count, clusters->means, n_features, n_features, watch);
    for (size_t i = 0; i < count && cure_spend(watch, 16 + n_features); i++) {
        cure_active_add(active, clusters, order[i].tag);
    }
}

static cure_status start_from_clusters(cure_tree_set *set, const cure_clusters *clusters,
                                       cure_watch *watch) {
    cure_active_set *active = &set->active;
    size_t n_features = active->space.n_features;
    const double *points = clusters->members;
    for (size_t id = 0; id < clusters->count; id++) {
        size_t n_points = (size_t)clusters->n_members[id];
        cure_cluster *cluster = cure_with_id(active, (int32_t)id);
        if (!cure_is_point(cluster->mean, points, n_points, n_features) &&
            !(cure_members_fill(cluster, points, n_points, n_features, &set->pool) &&
              pick_scattered(set, cluster, 0, watch))) {
            return CURE_NO_MEMORY;
        }
        active->n_members -= n_points - cluster->n_members;
        set->n_occupied += cure_count_scattered(cluster, &active->rules);
        points += n_points * n_features;
        if (!cure_spend(watch, 32 + n_points * n_features)) return CURE_INTERRUPTED;
    }
    return cure_tree_build(set, watch);
}

cure_status cure_tree_set_start(cure_active_set **active, const cure_problem *problem,
                                cure_watch *watch) {
    static const cure_active_kind kind = {.n_stages = 1,
                                          .prepare = prepare,
                                          .absorb = absorb,
                                          .find_closest = find_closest,
                                          .maintain = cure_tree_maintain,
                                          .prefetch = prefetch,
                                          .copy_members = copy_members,
                                          .release = release};
    const cure_clusters *clusters = &problem->clusters;
    cure_status status = cure_active_allocate(active, sizeof(cure_tree_set), &kind, problem);
    cure_tree_set *set = (cure_tree_set *)*active;
    if (status == CURE_OK) status = allocate(set);
    if (status != CURE_OK) return status;
    cure_item *order = cure_allocate(clusters->count, sizeof *order);
    if (!order) return CURE_NO_MEMORY;
    add_records(*active, clusters, order, watch);
    status = watch->stopped        ? CURE_INTERRUPTED
             : clusters->n_members ? start_from_clusters(set, clusters, watch)
                                   : cure_tree_build_in_order(set, clusters->means, order, watch);
    cure_release(order);
    return status;
}
