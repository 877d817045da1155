#include "merge/active.h"

#include "kernels/kernels.h"
#include "support/watch.h"

/* Rebuilding costs about as much, per cluster, as this many visits to a leaf. */
enum { VISITS_PER_REBUILD = 24 };

cure_status cure_scratch_allocate(cure_scratch *scratch, const cure_active_set *active) {
    size_t tile_bytes = active->pool.unit_bytes;
    *scratch = (cure_scratch){
        .representatives =
            cure_allocate(cure_tiles_for(active->rules.n_representatives), tile_bytes),
        .sketches = cure_allocate(cure_tiles_for(active->rules.n_representatives), tile_bytes),
        .tile = cure_allocate(1, tile_bytes),
    };
    return scratch->representatives && scratch->sketches && scratch->tile ? CURE_OK
                                                                          : CURE_NO_MEMORY;
}

void cure_scratch_free(cure_scratch *scratch) {
    cure_release(scratch->representatives);
    cure_release(scratch->sketches);
    cure_release(scratch->tile);
}

/* Picks the cluster's scattered points and gives its slot the box of its representatives.
 * The first `n_settled` members are those of a parent, in that parent's order. */
static bool describe(cure_active_set *active, size_t slot, size_t n_settled, cure_watch *watch) {
    cure_cluster *cluster = cure_in_slot(active, slot);
    size_t n_representatives = active->rules.n_representatives;
    if (cluster->n_members > n_representatives) {
        bool remembers = n_settled && active->rules.keep_members;
        cure_radius_memo *memo =
            remembers ? cure_radius_memo_for(&active->memos, slot, cluster) : NULL;
        active->kernels->scatter(active, cluster, n_settled, memo, watch);
        if (!active->rules.keep_members) {
            active->n_members -= cluster->n_members - n_representatives;
            if (!cure_cluster_truncate(cluster, n_representatives, &active->pool)) return false;
        }
    }
    double *low = cluster->mean, *high = cluster->mean;
    if (cluster->members) {
        low = active->scratch.tile;
        high = low + active->space.n_features;
        active->kernels->bound(active, cluster, low, high);
    }
    cure_kdtree_set(&active->tree, slot, low, high, 1);
    return true;
}

static cure_status allocate(cure_active_set *active, const cure_clusters *clusters) {
    size_t count = clusters->count, n_features = active->space.n_features;
    for (size_t id = 0; id < count; id++) {
        active->n_members += clusters->n_members ? (size_t)clusters->n_members[id] : 1;
    }
    if (active->rules.n_representatives > active->n_members) {
        active->rules.n_representatives = active->n_members;
    }
    active->record_bytes = sizeof(cure_cluster) + n_features * sizeof(double);
    active->pool.unit_bytes = CURE_LANES * n_features * sizeof(double);
    active->records = cure_allocate(count, active->record_bytes);
    active->slot_of = cure_allocate(2 * count, sizeof *active->slot_of);
    active->member_gaps = cure_allocate(active->n_members + CURE_LANES, sizeof(double));
    if (!active->records || !active->slot_of || !active->member_gaps) return CURE_NO_MEMORY;
    if (cure_scratch_allocate(&active->scratch, active) != CURE_OK) return CURE_NO_MEMORY;
    if (cure_memos_allocate(&active->memos, active->n_members, active->rules.n_representatives,
                            n_features) != CURE_OK) {
        return CURE_NO_MEMORY;
    }
    return cure_kdtree_allocate(&active->tree, count, active->space);
}

static cure_status assign_slots(cure_active_set *active, const cure_clusters *clusters,
                                cure_watch *watch) {
    size_t count = clusters->count, n_features = active->space.n_features;
    cure_item *items = cure_allocate(count, sizeof *items);
    if (!items) return CURE_NO_MEMORY;
    for (size_t id = 0; id < count; id++) items[id].tag = id;
    cure_kdtree_arrange(items, count, clusters->means, n_features, n_features, watch);
    for (size_t slot = 0; slot < count && cure_spend(watch, 16 + n_features); slot++) {
        size_t id = items[slot].tag;
        cure_cluster *cluster = cure_in_slot(active, slot);
        *cluster = (cure_cluster){
            .id = (int32_t)id, .size = (uint32_t)clusters->sizes[id], .n_members = 1};
        memcpy(cluster->mean, clusters->means + id * n_features, n_features * sizeof(double));
        active->slot_of[id] = (int32_t)slot;
    }
    cure_release(items);
    return cure_watch_status(watch);
}

static cure_status add_members(cure_active_set *active, const cure_clusters *clusters,
                               cure_watch *watch) {
    size_t n_features = active->space.n_features;
    const double *points = clusters->members;
    for (size_t id = 0; id < clusters->count; id++) {
        size_t n_points = (size_t)clusters->n_members[id];
        cure_cluster *cluster = cure_with_id(active, (int32_t)id);
        /* With c = 1, a lone scattered point need not be the mean. */
        bool is_point =
            n_points == 1 && !memcmp(points, cluster->mean, n_features * sizeof *points);
        if (!is_point && !cure_cluster_fill(cluster, points, n_points, n_features, &active->pool)) {
            return CURE_NO_MEMORY;
        }
        points += n_points * n_features;
        if (!cure_spend(watch, 32 + n_points * n_features)) break;
    }
    return cure_watch_status(watch);
}

cure_status cure_active_start(cure_active_set *active, const cure_clusters *clusters,
                              cure_watch *watch) {
    cure_status status = allocate(active, clusters);
    if (status == CURE_OK) status = assign_slots(active, clusters, watch);
    if (status != CURE_OK) return status;
    active->n_live = active->n_ids = clusters->count;
    if (clusters->n_members) status = add_members(active, clusters, watch);
    if (status != CURE_OK) return status;
    for (size_t slot = 0; slot < clusters->count; slot++) {
        if (!describe(active, slot, 0, watch)) return CURE_NO_MEMORY;
        if (!cure_spend(watch, 8 * active->space.n_features)) return CURE_INTERRUPTED;
    }
    cure_kdtree_enclose(&active->tree, watch);
    return cure_watch_status(watch);
}

static void move_clusters(cure_active_set *active, cure_item *items, char *records,
                          cure_kdtree *tree, cure_watch *watch) {
    size_t n_features = active->space.n_features, record_bytes = active->record_bytes, count = 0;
    for (size_t slot = 0; slot < active->tree.n_slots; slot++) {
        if (cure_in_slot(active, slot)->id != CURE_NONE) items[count++].tag = slot;
    }
    cure_kdtree_arrange(items, count, cure_in_slot(active, 0)->mean, record_bytes / sizeof(double),
                        n_features, watch);
    for (size_t slot = 0; slot < count && cure_spend(watch, 16 + 8 * n_features); slot++) {
        const cure_cluster *cluster = cure_in_slot(active, items[slot].tag);
        const double *low = cure_kdtree_entry(&active->tree, 0, items[slot].tag, n_features);
        memcpy(records + slot * record_bytes, cluster, record_bytes);
        cure_kdtree_set(tree, slot, low, low + CURE_LANES * n_features, CURE_LANES);
        active->slot_of[cluster->id] = (int32_t)slot;
    }
    cure_kdtree_enclose(tree, watch);
}

static cure_status rebuild(cure_active_set *active, cure_watch *watch) {
    cure_kdtree tree;
    cure_status status = cure_kdtree_allocate(&tree, active->n_live, active->space);
    cure_item *items = cure_allocate(active->n_live, sizeof *items);
    char *records = cure_allocate(active->n_live, active->record_bytes);
    if (!items || !records) status = CURE_NO_MEMORY;
    if (status == CURE_OK) {
        move_clusters(active, items, records, &tree, watch);
        status = cure_watch_status(watch);
    }
    cure_release(items);
    cure_release(status == CURE_OK ? active->records : records);
    cure_kdtree_free(status == CURE_OK ? &active->tree : &tree);
    if (status == CURE_OK) {
        active->records = records;
        active->tree = tree;
        active->scratch.n_leaves_visited = 0;
    }
    return status;
}

/* Rebuild when two thirds of the slots are vacant, or sooner if searches have already wasted as
 * much on vacant slots as a rebuild costs, as they do in many dimensions. */
static bool is_worn(const cure_active_set *active) {
    double n_slots = (double)active->tree.n_slots, n_live = (double)active->n_live;
    double wasted_visits = (double)active->scratch.n_leaves_visited * (n_slots - n_live);
    return n_slots > CURE_LANES &&
           (3 * n_live < n_slots || wasted_visits > VISITS_PER_REBUILD * n_live * n_slots);
}

cure_status cure_active_merge(cure_active_set *active, int32_t first_id, int32_t second_id,
                              cure_watch *watch) {
    /* The parent with more members keeps its slot and its memory. */
    bool first_stays =
        cure_with_id(active, first_id)->n_members >= cure_with_id(active, second_id)->n_members;
    size_t slot = (size_t)active->slot_of[first_stays ? first_id : second_id];
    size_t vacated = (size_t)active->slot_of[first_stays ? second_id : first_id];
    cure_cluster *cluster = cure_in_slot(active, slot), *other = cure_in_slot(active, vacated);
    size_t n_settled = cluster->n_members;

    if (!cure_cluster_absorb(cluster, other, active->space.n_features, &active->pool) ||
        !describe(active, slot, n_settled, watch)) {
        return CURE_NO_MEMORY;
    }
    cure_kdtree_widen(&active->tree, slot);
    cure_kdtree_clear(&active->tree, vacated);

    active->slot_of[first_id] = active->slot_of[second_id] = other->id = CURE_NONE;
    cluster->id = (int32_t)active->n_ids++;
    active->slot_of[cluster->id] = (int32_t)slot;
    active->n_live--;
    return is_worn(active) ? rebuild(active, watch) : cure_watch_status(watch);
}

void cure_active_read(const cure_active_set *active, cure_clusters *clusters) {
    size_t n_features = active->space.n_features, position = 0;
    double *points = clusters->members;
    for (size_t id = 0; id < active->n_ids; id++) {
        const cure_cluster *cluster = cure_with_id(active, (int32_t)id);
        if (!cluster) continue;
        clusters->sizes[position] = (int32_t)cluster->size;
        clusters->n_members[position] = (int32_t)cluster->n_members;
        memcpy(clusters->means + position * n_features, cluster->mean, n_features * sizeof(double));
        cure_cluster_copy_members(cluster, n_features, points);
        points += cluster->n_members * n_features;
        position++;
    }
}

void cure_active_free(cure_active_set *active) {
    /* Records are valid only once the clusters have been counted as live. */
    for (size_t slot = 0; active->n_live && slot < active->tree.n_slots; slot++) {
        cure_cluster_release(cure_in_slot(active, slot), &active->pool);
    }
    cure_pool_free(&active->pool);
    cure_kdtree_free(&active->tree);
    cure_scratch_free(&active->scratch);
    cure_memos_free(&active->memos);
    cure_release(active->records);
    cure_release(active->slot_of);
    cure_release(active->member_gaps);
}
