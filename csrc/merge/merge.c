/* The merge loop.
 *
 * After each merge the paper scans all clusters to mend their pointers to their closest cluster.
 * Here only the new cluster searches. Invariant: each live cluster has one pair in the queue, which
 * comes no later than its pair with any older live cluster. That stays true, since clusters never
 * change and no older one can appear. So if both clusters of the first pair are live, they are the
 * closest pair. If the older has merged, or the pair was only a bound, the younger searches again.
 */
#include <stdlib.h>

#include "merge/matrix_start.h"
#include "merge/queue.h"
#include "merge/tree_set.h"
#include "support/watch.h"

struct cure_merger {
    cure_active_set *active;
    cure_queue queue;
    size_t n_merges, n_listed;
    cure_lists lists; /* For the first n_listed ids. */
};

/* The first older point on a point's list that is still live. If there is none, the last entry
 * bounds the gap to all the others. */
static cure_pair first_on_list(const cure_merger *merger, int32_t point) {
    size_t entry = (size_t)point * merger->lists.length, end = entry + merger->lists.length;
    for (; entry < end; entry++) {
        int32_t neighbor = merger->lists.neighbors[entry];
        if (neighbor < point && cure_is_live(merger->active, neighbor)) {
            return (cure_pair){merger->lists.gaps[entry], neighbor, point};
        }
    }
    return (cure_pair){merger->lists.gaps[end - 1], CURE_NONE, point};
}

/* The next pair of a cluster that is new, or whose last one came up at this gap. */
static cure_pair find_pair(const cure_merger *merger, int32_t id, double gap, cure_watch *watch) {
    if ((size_t)id < merger->n_listed) {
        cure_pair listed = first_on_list(merger, id);
        if (listed.older != CURE_NONE || listed.gap > gap) return listed;
    }
    cure_active_set *active = merger->active;
    return active->kind->find_closest(active, cure_with_id(active, id), gap, watch);
}

static void record_merge(cure_merger *merger, cure_pair pair, double *merges) {
    double *row = merges + 4 * merger->n_merges++;
    row[0] = pair.older;
    row[1] = pair.younger;
    row[2] = pair.gap;
    row[3] = cure_with_id(merger->active, pair.older)->size +
             cure_with_id(merger->active, pair.younger)->size;
}

cure_status cure_merger_advance(cure_merger *merger, size_t n_clusters, double max_gap,
                                double *merges, cure_watch *watch) {
    cure_active_set *active = merger->active;
    cure_queue *queue = &merger->queue;
    while (active->n_live > n_clusters && cure_spend(watch, 128)) {
        cure_pair pair = cure_queue_pop(queue, active, watch);
        if (!cure_is_live(active, pair.younger)) continue;
        if (pair.gap > max_gap) {
            cure_queue_push(queue, pair);
            break;
        }
        int32_t searcher = pair.younger;
        if (cure_is_live(active, pair.older)) {
            record_merge(merger, pair, merges);
            searcher = (int32_t)active->n_ids;
            cure_status status = cure_active_merge(active, pair, watch);
            if (status != CURE_OK) return status;
        }
        cure_queue_push(queue, find_pair(merger, searcher, pair.gap, watch));
    }
    return cure_watch_status(watch);
}

cure_status cure_merger_start(cure_merger **merger, const cure_problem *problem,
                              cure_watch *watch) {
    *merger = malloc(sizeof **merger);
    if (!*merger) return CURE_NO_MEMORY;
    **merger = (cure_merger){0};
    cure_active_set **active = &(*merger)->active;
    cure_status status = cure_matrix_set_start(active, problem, watch);
    if (status == CURE_OK && !*active) status = cure_tree_set_start(active, problem, watch);
    if (status != CURE_OK) return status;
    return cure_queue_allocate(&(*merger)->queue, (*active)->n_live, &(*active)->arena);
}

size_t cure_merger_n_stages(const cure_merger *merger) { return merger->active->kind->n_stages; }

cure_status cure_merger_prepare(cure_merger *merger, size_t stage, size_t share, size_t n_shares,
                                cure_watch *watch) {
    cure_active_set *active = merger->active;
    return active->kind->prepare(active, stage, share, n_shares, merger->queue.waiting, watch);
}

bool cure_merger_wants_lists(const cure_merger *merger) { return merger->active->wants_lists; }

void cure_merger_borrow(cure_merger *merger, const cure_lists *lists) {
    merger->lists = *lists;
    merger->n_listed = merger->active->n_live;
    for (int32_t id = 0; (size_t)id < merger->n_listed; id++) {
        merger->queue.waiting[id] = first_on_list(merger, id);
    }
}

size_t cure_merger_n_clusters(const cure_merger *merger) { return merger->active->n_live; }

size_t cure_merger_n_members(const cure_merger *merger) { return merger->active->n_members; }

void cure_merger_read(const cure_merger *merger, cure_clusters *clusters) {
    cure_active_read(merger->active, clusters);
}

void cure_merger_free(cure_merger *merger) {
    if (!merger) return;
    cure_active_free(merger->active);
    free(merger);
}
