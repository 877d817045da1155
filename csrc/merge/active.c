#include "merge/active.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/kernels.h"

cure_status cure_active_allocate(cure_active_set **active, size_t bytes,
                                 const cure_active_kind *kind, const cure_problem *problem) {
    const cure_clusters *clusters = &problem->clusters;
    cure_space space = problem->space;
    cure_rules rules = problem->rules;
    cure_active_set *set = *active = malloc(bytes);
    if (!set) return CURE_NO_MEMORY;
    memset(set, 0, bytes);
    size_t count = clusters->count, n_members = 0;
    for (size_t id = 0; id < count; id++) {
        n_members += clusters->n_members ? (size_t)clusters->n_members[id] : 1;
    }
    if (rules.n_representatives > n_members) rules.n_representatives = n_members;
    *set =
        (cure_active_set){.kind = kind,
                          .kernels = cure_kernels_for(problem->path, space)->merge,
                          .path = problem->path,
                          .strategy = problem->strategy,
                          .space = space,
                          .rules = rules,
                          .n_live = count,
                          .n_members = n_members,
                          .n_ids = count,
                          .record_bytes = sizeof(cure_cluster) + space.n_features * sizeof(double)};
    set->records = cure_take(&set->arena, count, set->record_bytes);
    set->record_of = cure_take(&set->arena, 2 * count, sizeof *set->record_of);
    return set->arena.failed ? CURE_NO_MEMORY : CURE_OK;
}

cure_cluster *cure_active_add(cure_active_set *active, const cure_clusters *clusters, size_t id) {
    size_t n_features = active->space.n_features, record = active->n_records++;
    cure_cluster *cluster = cure_in_record(active, record);
    *cluster =
        (cure_cluster){.id = (int32_t)id, .size = (uint32_t)clusters->sizes[id], .n_members = 1};
    memcpy(cluster->mean, clusters->means + id * n_features, n_features * sizeof(double));
    active->record_of[id] = (int32_t)record;
    return cluster;
}

bool cure_is_point(const double *mean, const double *members, size_t n_members, size_t n_features) {
    return n_members == 1 && !memcmp(members, mean, n_features * sizeof *members);
}

cure_status cure_active_merge(cure_active_set *active, cure_pair pair, cure_watch *watch) {
    /* The parent with more members keeps its record and its memory. */
    cure_cluster *older = cure_with_id(active, pair.older);
    cure_cluster *younger = cure_with_id(active, pair.younger);
    bool older_stays = older->n_members >= younger->n_members;
    cure_cluster *cluster = older_stays ? older : younger, *other = older_stays ? younger : older;
    size_t n_members = cluster->n_members + other->n_members;
    int32_t record = active->record_of[cluster->id];

    cure_status status = active->kind->absorb(active, cluster, other, watch);
    if (status != CURE_OK) return status;

    active->record_of[pair.older] = active->record_of[pair.younger] = other->id = CURE_NONE;
    active->record_of[active->n_ids++] = record;
    active->n_members -= n_members - cluster->n_members;
    active->n_live--;
    return active->kind->maintain ? active->kind->maintain(active, watch) : CURE_OK;
}

void cure_active_compact(cure_active_set *active) {
    size_t count = 0;
    for (size_t record = 0; record < active->n_records; record++) {
        const cure_cluster *cluster = cure_in_record(active, record);
        if (cluster->id == CURE_NONE) continue;
        active->record_of[cluster->id] = (int32_t)count;
        memmove(cure_in_record(active, count++), cluster, active->record_bytes);
    }
    active->n_records = count;
}

void cure_active_read(const cure_active_set *active, cure_clusters *clusters) {
    size_t n_features = active->space.n_features, position = 0;
    double *points = clusters->members;
    for (int32_t id = 0; (size_t)id < active->n_ids; id++) {
        if (!cure_is_live(active, id)) continue;
        const cure_cluster *cluster = cure_with_id(active, id);
        clusters->sizes[position] = (int32_t)cluster->size;
        clusters->n_members[position] = (int32_t)cluster->n_members;
        memcpy(clusters->means + position * n_features, cluster->mean, n_features * sizeof(double));
        active->kind->copy_members(active, cluster, points);
        points += cluster->n_members * n_features;
        position++;
    }
}

void cure_active_free(cure_active_set *active) {
    if (!active) return;
    active->kind->release(active);
    cure_arena_free(&active->arena);
    free(active);
}
