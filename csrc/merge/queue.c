#include "merge/queue.h"

#include "support/platform.h"

enum {
    BANDS = 4,        /* A band is about this fraction of the waiting pairs. */
    LIMIT_SAMPLE = 64 /* Pairs from which its limit is estimated. */
};

cure_status cure_queue_allocate(cure_queue *queue, size_t n_pairs, cure_arena *arena) {
    queue->band = cure_take(arena, n_pairs + 1, sizeof(cure_item));
    queue->heap.items = cure_take(arena, n_pairs, sizeof(cure_item));
    queue->waiting = cure_take(arena, n_pairs, sizeof(cure_pair));
    queue->n_waiting = n_pairs;
    return arena->failed ? CURE_NO_MEMORY : CURE_OK;
}

static cure_item estimate_limit(const cure_queue *queue) {
    cure_item sample[LIMIT_SAMPLE];
    size_t step = queue->n_waiting / LIMIT_SAMPLE + 1, count = 0;
    for (size_t i = 0; i < queue->n_waiting; i += step) {
        sample[count++] = cure_item_of(queue->waiting[i]);
    }
    cure_select(sample, count, count / BANDS);
    return sample[count / BANDS];
}

static void cut_band(cure_queue *queue, const cure_active_set *active, cure_watch *watch) {
    cure_item limit = estimate_limit(queue), *band = queue->band;
    cure_pair *waiting = queue->waiting;
    size_t n_due = 0, n_left = 0, n_taken = 0;
    for (size_t i = 0, count = queue->n_waiting; i < count; i++) {
        cure_pair pair = waiting[i];
        cure_item item = band[n_due] = cure_item_of(pair);
        waiting[n_left] = pair;
        n_left += cure_before(limit, item);
        n_due = i + 1 - n_left;
    }
    /* Drop the pairs whose younger cluster has merged since, which saves sorting them. */
    for (size_t i = 0; i < n_due; i++) {
        enum { AHEAD = 16 };
        if (i + AHEAD < n_due)
            cure_prefetch(&active->record_of[cure_pair_of(band[i + AHEAD]).younger]);
        cure_item item = band[n_taken] = band[i];
        n_taken += active->record_of[cure_pair_of(item).younger] != CURE_NONE;
    }
    cure_sort(queue->band, n_taken, watch);
    queue->n_waiting = n_left;
    queue->limit = limit;
    queue->next = 0;
    queue->end = n_taken;
}

cure_pair cure_queue_pop(cure_queue *queue, const cure_active_set *active, cure_watch *watch) {
    cure_heap *heap = &queue->heap;
    while (queue->next == queue->end && !heap->count) cut_band(queue, active, watch);
    bool band_is_spent = queue->next == queue->end;
    if (band_is_spent || (heap->count && cure_before(heap->items[0], queue->band[queue->next]))) {
        cure_item first = heap->items[0];
        cure_heap_pop(heap);
        return cure_pair_of(first);
    }
    if (active->kind->prefetch) {
        active->kind->prefetch(active, queue->band + queue->next, queue->end - queue->next);
    }
    return cure_pair_of(queue->band[queue->next++]);
}

void cure_queue_push(cure_queue *queue, cure_pair pair) {
    if (cure_before(queue->limit, cure_item_of(pair))) {
        queue->waiting[queue->n_waiting++] = pair;
    } else {
        cure_heap_push(&queue->heap, cure_item_of(pair));
    }
}
