#include "merge/queue.h"

#include "support/platform.h"

enum {
    BANDS = 4,           /* A band is about this fraction of the pairs. */
    LIMIT_SAMPLE = 64,   /* Pairs from which its limit is estimated. */
    PREFETCH_STEP = 3,   /* Pairs between one stage of prefetching and the next. */
    PREFETCH_FROM = 8192 /* Fewer clusters than this stay in the cache by themselves. */
};

static cure_item item_of(const cure_cluster *cluster) {
    uint32_t own = (uint32_t)cluster->id, other = (uint32_t)cluster->closest;
    uint64_t older = own < other ? own : other, younger = own < other ? other : own;
    return (cure_item){cure_key_of(cluster->gap), younger << 32 | older};
}

static cure_pair pair_of(cure_item item) {
    return (cure_pair){.older = (int32_t)(item.tag & UINT32_MAX),
                       .younger = (int32_t)(item.tag >> 32)};
}

cure_status cure_queue_allocate(cure_queue *queue, size_t n_clusters) {
    queue->band = cure_allocate(n_clusters + 1, sizeof(cure_item));
    queue->heap.items = cure_allocate(n_clusters, sizeof(cure_item));
    return queue->band && queue->heap.items ? CURE_OK : CURE_NO_MEMORY;
}

static cure_item estimate_limit(const cure_active_set *active) {
    cure_item sample[LIMIT_SAMPLE];
    size_t n_slots = active->tree.n_slots, step = n_slots / LIMIT_SAMPLE + 1, count = 0;
    for (size_t slot = 0; slot < n_slots; slot++) {
        const cure_cluster *cluster = cure_in_slot(active, slot);
        if (cluster->id == CURE_NONE) continue;
        sample[count++] = item_of(cluster);
        slot += step - 1;
    }
    cure_select(sample, count, count / BANDS);
    return sample[count / BANDS];
}

static void cut_band(cure_queue *queue, const cure_active_set *active, cure_watch *watch) {
    cure_item limit = estimate_limit(active);
    size_t count = 0;
    for (size_t slot = 0; slot < active->tree.n_slots; slot++) {
        const cure_cluster *cluster = cure_in_slot(active, slot);
        cure_item item = queue->band[count] = item_of(cluster);
        count += (size_t)((cluster->id != CURE_NONE) & !cure_before(limit, item));
    }
    cure_sort(queue->band, count, watch);
    queue->limit = limit;
    queue->next = 0;
    queue->end = count;
}

CURE_INLINE void prefetch_bytes(const void *start, size_t bytes) {
    enum { MOST_BYTES = 8 * CURE_CACHE_LINE }; /* The hardware follows longer runs unaided. */
    for (size_t offset = 0; offset < bytes && offset < MOST_BYTES; offset += CURE_CACHE_LINE) {
        cure_prefetch((const char *)start + offset);
    }
}

CURE_INLINE void prefetch_surroundings(const cure_active_set *active, int32_t id) {
    if (active->slot_of[id] == CURE_NONE) return;
    size_t leaf = (size_t)active->slot_of[id] / CURE_LANES, n_features = active->space.n_features;
    size_t node_bytes = 2 * active->pool.unit_bytes;
    prefetch_bytes(cure_in_slot(active, leaf * CURE_LANES), CURE_LANES * active->record_bytes);
    prefetch_bytes(cure_kdtree_node(&active->tree, 0, leaf, n_features), node_bytes);
    prefetch_bytes(cure_kdtree_node(&active->tree, 1, leaf / CURE_LANES, n_features), node_bytes);
}

/* Those of the whole leaf: the search that follows a merge starts with these neighbours. */
CURE_INLINE void prefetch_members(const cure_active_set *active, int32_t id) {
    if (active->slot_of[id] == CURE_NONE) return;
    size_t first = (size_t)active->slot_of[id] / CURE_LANES * CURE_LANES;
    for (unsigned boxes = active->tree.contents[first / CURE_LANES].boxes; boxes;
         boxes &= boxes - 1) {
        const cure_cluster *cluster = cure_in_slot(active, first + cure_lowest_bit(boxes));
        prefetch_bytes(cluster->members, active->pool.unit_bytes);
    }
}

/* Each stage reads only what the stage before it fetched a few pairs ago. */
CURE_INLINE void prefetch_upcoming(const cure_queue *queue, const cure_active_set *active) {
    if (active->n_live < PREFETCH_FROM || queue->next + 3 * PREFETCH_STEP >= queue->end) return;
    const cure_item *upcoming = queue->band + queue->next;
    cure_pair farthest = pair_of(upcoming[3 * PREFETCH_STEP]);
    cure_prefetch(&active->slot_of[farthest.older]);
    cure_prefetch(&active->slot_of[farthest.younger]);
    cure_pair nearer = pair_of(upcoming[2 * PREFETCH_STEP]);
    prefetch_surroundings(active, nearer.older);
    prefetch_surroundings(active, nearer.younger);
    cure_pair nearest = pair_of(upcoming[PREFETCH_STEP]);
    prefetch_members(active, nearest.older);
    prefetch_members(active, nearest.younger);
}

cure_pair cure_queue_pop(cure_queue *queue, const cure_active_set *active, cure_watch *watch) {
    cure_heap *heap = &queue->heap;
    if (queue->next == queue->end && !heap->count) cut_band(queue, active, watch);
    bool band_is_spent = queue->next == queue->end;
    if (band_is_spent || (heap->count && cure_before(heap->items[0], queue->band[queue->next]))) {
        cure_item first = heap->items[0];
        cure_heap_pop(heap);
        return pair_of(first);
    }
    prefetch_upcoming(queue, active);
    return pair_of(queue->band[queue->next++]);
}

void cure_queue_push(cure_queue *queue, const cure_cluster *cluster) {
    cure_item item = item_of(cluster);
    if (!cure_before(queue->limit, item)) cure_heap_push(&queue->heap, item);
}

void cure_queue_free(cure_queue *queue) {
    cure_release(queue->band);
    cure_release(queue->heap.items);
}
