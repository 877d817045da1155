/* The priority queue of pairs: each live cluster with the closest cluster that it found.
 *
 * Pairs are ordered by gap, then by the younger id, then by the older: the tie rule. With the older
 * id first, every cluster tied for the oldest would have to search again each time that one merged.
 * One heap of a million pairs would miss the cache on every pop, so they are served in bands.
 * Invariant: every pair up to `limit` is in the sorted `band`, or, if it was found since the band
 * was cut, in the heap. Later pairs wait in their clusters' records for a later band. */
#ifndef CURE_QUEUE_H
#define CURE_QUEUE_H

#include "merge/active.h"
#include "support/heap.h"

typedef struct {
    int32_t older, younger;
} cure_pair;

typedef struct {
    cure_item *band;
    size_t next, end;
    cure_heap heap;
    cure_item limit;
} cure_queue;

/* The queue starts zeroed. Free it whatever the status. */
cure_status cure_queue_allocate(cure_queue *queue, size_t n_clusters);

/* Removes the first pair. The set has at least two clusters, and at most one push may follow. */
cure_pair cure_queue_pop(cure_queue *queue, const cure_active_set *active, cure_watch *watch);

void cure_queue_push(cure_queue *queue, const cure_cluster *cluster);
void cure_queue_free(cure_queue *queue);

#endif
