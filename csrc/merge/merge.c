/* The merge loop.
 *
 * After each merge the paper scans all clusters to mend their pointers to their closest cluster.
 * Here only the new cluster searches. Invariant: no pair of live clusters comes before the pair
 * that its younger member has queued, because that member's search saw both as they still are.
 * So if both clusters of the first pair are alive, they are the closest pair; if not, the one that
 * queued it searches again. */
#include <stdlib.h>

#include "kernels/kernels.h"
#include "merge/queue.h"
#include "support/watch.h"

struct cure_merger {
    cure_active_set active;
    cure_queue queue;
    size_t n_merges, n_listed;
    cure_lists lists; /* For the first n_listed ids. */
};

/* A point's list holds all that the invariant asks of it, since only points are older. If the whole
 * list is gone, its last entry still bounds the gap, and the search can wait until that comes up.
 * Returns false if the cluster has to search. */
static bool move_down_list(const cure_merger *merger, cure_cluster *point) {
    if ((size_t)point->id >= merger->n_listed) return false;
    size_t entry = (size_t)point->id * merger->lists.length,
           last = entry + merger->lists.length - 1;
    const int32_t *neighbors = merger->lists.neighbors;
    while (entry < last && neighbors[entry] != point->closest) entry++;
    if (entry++ == last) return false;
    while (entry < last && !cure_with_id(&merger->active, neighbors[entry])) entry++;
    point->closest = neighbors[entry];
    point->gap = merger->lists.gaps[entry];
    return true;
}

static void queue_with_closest(cure_merger *merger, int32_t id, cure_watch *watch) {
    cure_active_set *active = &merger->active;
    cure_cluster *cluster = cure_with_id(active, id);
    if (!move_down_list(merger, cluster)) {
        size_t slot = (size_t)active->slot_of[id];
        cure_shortlist *shortlist = cure_shortlist_for(&active->memos, slot, cluster);
        active->kernels->find_closest(active, slot, shortlist, &active->scratch, watch);
    }
    cure_queue_push(&merger->queue, cluster);
}

/* The live cluster that queued the pair, or NULL. */
static const cure_cluster *owner_of(const cure_active_set *active, cure_pair pair) {
    const cure_cluster *older = cure_with_id(active, pair.older);
    const cure_cluster *younger = cure_with_id(active, pair.younger);
    if (older && older->closest == pair.younger) return older;
    return younger && younger->closest == pair.older ? younger : NULL;
}

static void record_merge(cure_merger *merger, cure_pair pair, double gap, double *merges) {
    double *row = merges + 4 * merger->n_merges++;
    row[0] = pair.older;
    row[1] = pair.younger;
    row[2] = gap;
    row[3] = cure_with_id(&merger->active, pair.older)->size +
             cure_with_id(&merger->active, pair.younger)->size;
}

cure_status cure_merger_advance(cure_merger *merger, size_t n_clusters, double max_gap,
                                double *merges, cure_watch *watch) {
    cure_active_set *active = &merger->active;
    while (active->n_live > n_clusters && cure_spend(watch, 128)) {
        cure_pair pair = cure_queue_pop(&merger->queue, active, watch);
        const cure_cluster *owner = owner_of(active, pair);
        if (!owner) continue;
        if (!cure_with_id(active, owner->closest)) {
            queue_with_closest(merger, owner->id, watch);
            continue;
        }
        if (owner->gap > max_gap) {
            cure_queue_push(&merger->queue, owner);
            break;
        }
        record_merge(merger, pair, owner->gap, merges);
        int32_t merged = (int32_t)active->n_ids;
        cure_status status = cure_active_merge(active, pair.older, pair.younger, watch);
        if (status != CURE_OK) return status;
        queue_with_closest(merger, merged, watch);
    }
    return cure_watch_status(watch);
}

cure_status cure_merger_start(cure_merger **merger, cure_space space, cure_rules rules,
                              cure_vector_path path, const cure_clusters *clusters,
                              cure_watch *watch) {
    *merger = malloc(sizeof **merger);
    if (!*merger) return CURE_NO_MEMORY;
    **merger = (cure_merger){.active = {.space = space,
                                        .rules = rules,
                                        .kernels = cure_kernels_for(path, space)->merge}};
    cure_status status = cure_active_start(&(*merger)->active, clusters, watch);
    return status == CURE_OK ? cure_queue_allocate(&(*merger)->queue, clusters->count) : status;
}

cure_status cure_merger_prepare(cure_merger *merger, size_t share, size_t n_shares,
                                cure_watch *watch) {
    const cure_active_set *active = &merger->active;
    size_t n_slots = active->tree.n_slots, end = n_slots * (share + 1) / n_shares;
    cure_scratch scratch;
    cure_status status = cure_scratch_allocate(&scratch, active);
    for (size_t slot = n_slots * share / n_shares; slot < end && status == CURE_OK; slot++) {
        active->kernels->find_closest(active, slot, NULL, &scratch, watch);
        status = cure_watch_status(watch);
    }
    cure_scratch_free(&scratch);
    return status;
}

void cure_merger_borrow(cure_merger *merger, const cure_lists *lists) {
    merger->lists = *lists;
    merger->n_listed = merger->active.n_live;
    for (size_t id = 0; id < merger->n_listed; id++) {
        cure_cluster *point = cure_with_id(&merger->active, (int32_t)id);
        point->closest = lists->neighbors[id * lists->length];
        point->gap = lists->gaps[id * lists->length];
    }
}

size_t cure_merger_n_clusters(const cure_merger *merger) { return merger->active.n_live; }

size_t cure_merger_n_members(const cure_merger *merger) { return merger->active.n_members; }

void cure_merger_read(const cure_merger *merger, cure_clusters *clusters) {
    cure_active_read(&merger->active, clusters);
}

void cure_merger_free(cure_merger *merger) {
    if (!merger) return;
    cure_active_free(&merger->active);
    cure_queue_free(&merger->queue);
    free(merger);
}
