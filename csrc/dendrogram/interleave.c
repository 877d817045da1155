/* One merge loop over separate slabs takes, each time, the first of their next merges. Sorting
 * would not do: gaps may fall, and the tie rule needs the numbers that nodes get on the way. */
#include "support/allocation.h"
#include "heap/heap.h"
#include "support/watch.h"

static int32_t child_of(const cure_slab *slab, size_t merge, size_t side) {
    return slab->nodes[(size_t)slab->merges[4 * merge + side]];
}

/* Slabs share no cluster, so the younger child settles every tie.
 * The tag's low bits hold the slab's index. */
static void queue_next_merge(cure_heap *heap, cure_slab *slabs, size_t index) {
    cure_slab *slab = &slabs[index];
    while (slab->n_done < slab->n_merges && child_of(slab, slab->n_done, 1) < 0) {
        slab->nodes[slab->n_leaves + slab->n_done++] = -1;
    }
    if (slab->n_done == slab->n_merges) return;
    uint64_t key = cure_key_of(slab->merges[4 * slab->n_done + 2]);
    uint64_t younger = (uint64_t)child_of(slab, slab->n_done, 1);
    cure_heap_push(heap, (cure_item){key, younger << 32 | index});
}

cure_status cure_interleave(cure_slab *slabs, size_t n_slabs, size_t n_leaves, double *merges,
                            size_t *n_merges, cure_watch *watch) {
    cure_heap heap = {.items = cure_allocate(n_slabs, sizeof(cure_item))};
    if (!heap.items) return CURE_NO_MEMORY;
    for (size_t index = 0; index < n_slabs; index++) queue_next_merge(&heap, slabs, index);
    size_t count = 0;
    for (; heap.count && cure_spend(watch, 32); count++) {
        size_t index = heap.items[0].tag & UINT32_MAX;
        cure_slab *slab = &slabs[index];
        double *row = merges + 4 * count;
        memcpy(row, slab->merges + 4 * slab->n_done, 4 * sizeof *row);
        for (size_t side = 0; side < 2; side++) row[side] = child_of(slab, slab->n_done, side);
        slab->nodes[slab->n_leaves + slab->n_done++] = (int32_t)(n_leaves + count);
        cure_heap_pop(&heap);
        queue_next_merge(&heap, slabs, index);
    }
    cure_release(heap.items);
    *n_merges = count;
    return cure_watch_status(watch);
}
