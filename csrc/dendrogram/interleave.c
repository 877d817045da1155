/* One run over parts that never meet takes, each time, the first of the parts' next merges. That is
 * no sort: gaps may fall, and the tie rule needs the numbers that nodes get on the way. */
#include "support/allocation.h"
#include "heap/heap.h"
#include "support/watch.h"

static int32_t child_of(const cure_part *part, size_t merge, size_t side) {
    return part->nodes[(size_t)part->merges[4 * merge + side]];
}

/* Parts share no cluster, so the younger one settles every tie, and the part can ride along. */
static void queue_next_merge(cure_heap *heap, cure_part *parts, size_t index) {
    cure_part *part = &parts[index];
    while (part->n_done < part->n_merges && child_of(part, part->n_done, 1) < 0) {
        part->nodes[part->n_leaves + part->n_done++] = -1;
    }
    if (part->n_done == part->n_merges) return;
    uint64_t key = cure_key_of(part->merges[4 * part->n_done + 2]);
    uint64_t younger = (uint64_t)child_of(part, part->n_done, 1);
    cure_heap_push(heap, (cure_item){key, younger << 32 | index});
}

cure_status cure_interleave(cure_part *parts, size_t n_parts, size_t n_leaves, double *merges,
                            size_t *n_merges, cure_watch *watch) {
    cure_heap heap = {.items = cure_allocate(n_parts, sizeof(cure_item))};
    if (!heap.items) return CURE_NO_MEMORY;
    for (size_t index = 0; index < n_parts; index++) queue_next_merge(&heap, parts, index);
    size_t count = 0;
    for (; heap.count && cure_spend(watch, 32); count++) {
        size_t index = heap.items[0].tag & UINT32_MAX;
        cure_part *part = &parts[index];
        double *row = merges + 4 * count;
        memcpy(row, part->merges + 4 * part->n_done, 4 * sizeof *row);
        for (size_t side = 0; side < 2; side++) row[side] = child_of(part, part->n_done, side);
        part->nodes[part->n_leaves + part->n_done++] = (int32_t)(n_leaves + count);
        cure_heap_pop(&heap);
        queue_next_merge(&heap, parts, index);
    }
    cure_release(heap.items);
    *n_merges = count;
    return cure_watch_status(watch);
}
