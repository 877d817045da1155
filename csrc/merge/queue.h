/* The priority queue of pairs, ordered by gap and then by the younger id, which no two share.
 *
 * One heap of a million pairs would miss the cache on every pop, so the next quarter or so of
 * them is sorted ahead, as a band.
 * Invariant: every pair up to `limit` is in the sorted `band`, or, if it was found since the band
 * was cut, in the heap. Later pairs are `waiting`, in no order. */
#ifndef CURE_QUEUE_H
#define CURE_QUEUE_H

#include "merge/active.h"
#include "heap/heap.h"

typedef struct {
    cure_item *band;
    size_t next, end;
    cure_heap heap;
    cure_item limit;
    cure_pair *waiting;
    size_t n_waiting;
} cure_queue;

/* The queue starts zeroed. The caller then fills `waiting`. */
cure_status cure_queue_allocate(cure_queue *queue, size_t n_pairs, cure_arena *arena);

/* Removes the first pair, skipping some of those whose younger cluster has merged.
 * At most one push may follow. */
cure_pair cure_queue_pop(cure_queue *queue, const cure_active_set *active, cure_watch *watch);

void cure_queue_push(cure_queue *queue, cure_pair pair);

#endif
