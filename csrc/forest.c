#include "forest.h"

#include "kernels/kernels.h"
#include "watch.h"

/* Rebuilding costs about as much, per cluster, as this many visits to a leaf. */
enum { VISITS_PER_REBUILD = 24 };

cure_status cure_scratch_allocate(cure_scratch *scratch, const cure_forest *forest) {
    size_t tile_bytes = forest->pool.unit_bytes;
    *scratch = (cure_scratch){
        .representatives =
            cure_allocate(cure_tiles_for(forest->rules.n_representatives), tile_bytes),
        .sketches = cure_allocate(cure_tiles_for(forest->rules.n_representatives), tile_bytes),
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
static bool describe(cure_forest *forest, size_t slot, size_t n_settled, cure_watch *watch) {
    cure_cluster *cluster = cure_in_slot(forest, slot);
    size_t n_representatives = forest->rules.n_representatives;
    if (cluster->n_members > n_representatives) {
        bool remembers = n_settled && forest->rules.keep_members;
        cure_radius_memo *memo =
            remembers ? cure_radius_memo_for(&forest->memos, slot, cluster) : NULL;
        forest->kernels->scatter(forest, cluster, n_settled, memo, watch);
        if (!forest->rules.keep_members) {
            forest->n_members -= cluster->n_members - n_representatives;
            if (!cure_cluster_truncate(cluster, n_representatives, &forest->pool)) return false;
        }
    }
    double *low = cluster->mean, *high = cluster->mean;
    if (cluster->members) {
        low = forest->scratch.tile;
        high = low + forest->space.n_features;
        forest->kernels->bound(forest, cluster, low, high);
    }
    cure_kdtree_set(&forest->tree, slot, low, high, 1);
    return true;
}

static cure_status allocate(cure_forest *forest, const cure_clusters *clusters) {
    size_t count = clusters->count, n_features = forest->space.n_features;
    for (size_t id = 0; id < count; id++) {
        forest->n_members += clusters->n_members ? (size_t)clusters->n_members[id] : 1;
    }
    if (forest->rules.n_representatives > forest->n_members) {
        forest->rules.n_representatives = forest->n_members;
    }
    forest->record_bytes = sizeof(cure_cluster) + n_features * sizeof(double);
    forest->pool.unit_bytes = CURE_LANES * n_features * sizeof(double);
    forest->records = cure_allocate(count, forest->record_bytes);
    forest->slot_of = cure_allocate(2 * count, sizeof *forest->slot_of);
    forest->member_gaps = cure_allocate(forest->n_members + CURE_LANES, sizeof(double));
    if (!forest->records || !forest->slot_of || !forest->member_gaps) return CURE_NO_MEMORY;
    if (cure_scratch_allocate(&forest->scratch, forest) != CURE_OK) return CURE_NO_MEMORY;
    if (cure_memos_allocate(&forest->memos, forest->n_members, forest->rules.n_representatives,
                            n_features) != CURE_OK) {
        return CURE_NO_MEMORY;
    }
    return cure_kdtree_allocate(&forest->tree, count, forest->space);
}

static cure_status assign_slots(cure_forest *forest, const cure_clusters *clusters,
                                cure_watch *watch) {
    size_t count = clusters->count, n_features = forest->space.n_features;
    cure_item *items = cure_allocate(count, sizeof *items);
    if (!items) return CURE_NO_MEMORY;
    for (size_t id = 0; id < count; id++) items[id].tag = id;
    cure_kdtree_arrange(items, count, clusters->means, n_features, n_features, watch);
    for (size_t slot = 0; slot < count && cure_spend(watch, 16 + n_features); slot++) {
        size_t id = items[slot].tag;
        cure_cluster *cluster = cure_in_slot(forest, slot);
        *cluster = (cure_cluster){
            .id = (int32_t)id, .size = (uint32_t)clusters->sizes[id], .n_members = 1};
        memcpy(cluster->mean, clusters->means + id * n_features, n_features * sizeof(double));
        forest->slot_of[id] = (int32_t)slot;
    }
    cure_release(items);
    return cure_watch_status(watch);
}

static cure_status add_members(cure_forest *forest, const cure_clusters *clusters,
                               cure_watch *watch) {
    size_t n_features = forest->space.n_features;
    const double *points = clusters->members;
    for (size_t id = 0; id < clusters->count; id++) {
        size_t n_points = (size_t)clusters->n_members[id];
        cure_cluster *cluster = cure_with_id(forest, (int32_t)id);
        /* With c = 1, a lone scattered point need not be the mean. */
        bool is_point =
            n_points == 1 && !memcmp(points, cluster->mean, n_features * sizeof *points);
        if (!is_point && !cure_cluster_fill(cluster, points, n_points, n_features, &forest->pool)) {
            return CURE_NO_MEMORY;
        }
        points += n_points * n_features;
        if (!cure_spend(watch, 32 + n_points * n_features)) break;
    }
    return cure_watch_status(watch);
}

cure_status cure_forest_plant(cure_forest *forest, const cure_clusters *clusters,
                              cure_watch *watch) {
    cure_status status = allocate(forest, clusters);
    if (status == CURE_OK) status = assign_slots(forest, clusters, watch);
    if (status != CURE_OK) return status;
    forest->n_live = forest->n_ids = clusters->count;
    if (clusters->n_members) status = add_members(forest, clusters, watch);
    if (status != CURE_OK) return status;
    for (size_t slot = 0; slot < clusters->count; slot++) {
        if (!describe(forest, slot, 0, watch)) return CURE_NO_MEMORY;
        if (!cure_spend(watch, 8 * forest->space.n_features)) return CURE_INTERRUPTED;
    }
    cure_kdtree_enclose(&forest->tree, watch);
    return cure_watch_status(watch);
}

static void move_clusters(cure_forest *forest, cure_item *items, char *records, cure_kdtree *tree,
                          cure_watch *watch) {
    size_t n_features = forest->space.n_features, record_bytes = forest->record_bytes, count = 0;
    for (size_t slot = 0; slot < forest->tree.n_slots; slot++) {
        if (cure_in_slot(forest, slot)->id != CURE_NONE) items[count++].tag = slot;
    }
    cure_kdtree_arrange(items, count, cure_in_slot(forest, 0)->mean, record_bytes / sizeof(double),
                        n_features, watch);
    for (size_t slot = 0; slot < count && cure_spend(watch, 16 + 8 * n_features); slot++) {
        const cure_cluster *cluster = cure_in_slot(forest, items[slot].tag);
        const double *low = cure_kdtree_entry(&forest->tree, 0, items[slot].tag, n_features);
        memcpy(records + slot * record_bytes, cluster, record_bytes);
        cure_kdtree_set(tree, slot, low, low + CURE_LANES * n_features, CURE_LANES);
        forest->slot_of[cluster->id] = (int32_t)slot;
    }
    cure_kdtree_enclose(tree, watch);
}

static cure_status rebuild(cure_forest *forest, cure_watch *watch) {
    cure_kdtree tree;
    cure_status status = cure_kdtree_allocate(&tree, forest->n_live, forest->space);
    cure_item *items = cure_allocate(forest->n_live, sizeof *items);
    char *records = cure_allocate(forest->n_live, forest->record_bytes);
    if (!items || !records) status = CURE_NO_MEMORY;
    if (status == CURE_OK) {
        move_clusters(forest, items, records, &tree, watch);
        status = cure_watch_status(watch);
    }
    cure_release(items);
    cure_release(status == CURE_OK ? forest->records : records);
    cure_kdtree_free(status == CURE_OK ? &forest->tree : &tree);
    if (status == CURE_OK) {
        forest->records = records;
        forest->tree = tree;
        forest->scratch.n_leaves_visited = 0;
    }
    return status;
}

/* Rebuild when two thirds of the slots are vacant, or sooner if searches have already wasted as
 * much on vacant slots as a rebuild costs, as they do in many dimensions. */
static bool is_worn(const cure_forest *forest) {
    double n_slots = (double)forest->tree.n_slots, n_live = (double)forest->n_live;
    double wasted_visits = (double)forest->scratch.n_leaves_visited * (n_slots - n_live);
    return n_slots > CURE_LANES &&
           (3 * n_live < n_slots || wasted_visits > VISITS_PER_REBUILD * n_live * n_slots);
}

cure_status cure_forest_merge(cure_forest *forest, int32_t first_id, int32_t second_id,
                              cure_watch *watch) {
    /* The parent with more members keeps its slot and its memory. */
    bool first_stays =
        cure_with_id(forest, first_id)->n_members >= cure_with_id(forest, second_id)->n_members;
    size_t slot = (size_t)forest->slot_of[first_stays ? first_id : second_id];
    size_t vacated = (size_t)forest->slot_of[first_stays ? second_id : first_id];
    cure_cluster *cluster = cure_in_slot(forest, slot), *other = cure_in_slot(forest, vacated);
    size_t n_settled = cluster->n_members;

    if (!cure_cluster_absorb(cluster, other, forest->space.n_features, &forest->pool) ||
        !describe(forest, slot, n_settled, watch)) {
        return CURE_NO_MEMORY;
    }
    cure_kdtree_widen(&forest->tree, slot);
    cure_kdtree_clear(&forest->tree, vacated);

    forest->slot_of[first_id] = forest->slot_of[second_id] = other->id = CURE_NONE;
    cluster->id = (int32_t)forest->n_ids++;
    forest->slot_of[cluster->id] = (int32_t)slot;
    forest->n_live--;
    return is_worn(forest) ? rebuild(forest, watch) : cure_watch_status(watch);
}

void cure_forest_read(const cure_forest *forest, cure_clusters *clusters) {
    size_t n_features = forest->space.n_features, position = 0;
    double *points = clusters->members;
    for (size_t id = 0; id < forest->n_ids; id++) {
        const cure_cluster *cluster = cure_with_id(forest, (int32_t)id);
        if (!cluster) continue;
        clusters->sizes[position] = (int32_t)cluster->size;
        clusters->n_members[position] = (int32_t)cluster->n_members;
        memcpy(clusters->means + position * n_features, cluster->mean, n_features * sizeof(double));
        cure_cluster_copy_members(cluster, n_features, points);
        points += cluster->n_members * n_features;
        position++;
    }
}

void cure_forest_free(cure_forest *forest) {
    /* Records are valid only once the clusters have been counted as live. */
    for (size_t slot = 0; forest->n_live && slot < forest->tree.n_slots; slot++) {
        cure_cluster_release(cure_in_slot(forest, slot), &forest->pool);
    }
    cure_pool_free(&forest->pool);
    cure_kdtree_free(&forest->tree);
    cure_scratch_free(&forest->scratch);
    cure_memos_free(&forest->memos);
    cure_release(forest->records);
    cure_release(forest->slot_of);
    cure_release(forest->member_gaps);
}
