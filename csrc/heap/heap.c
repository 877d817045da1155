#include "heap/heap.h"

static void sift_up(cure_item *items, size_t hole, cure_item item) {
    while (hole > 0 && cure_before(item, items[(hole - 1) / 2])) {
        items[hole] = items[(hole - 1) / 2];
        hole = (hole - 1) / 2;
    }
    items[hole] = item;
}

void cure_heap_push(cure_heap *heap, cure_item item) { sift_up(heap->items, heap->count++, item); }

/* The last item belongs near the bottom, so the hole sinks all the way before it is tried. */
void cure_heap_pop(cure_heap *heap) {
    cure_item *items = heap->items;
    size_t count = --heap->count, hole = 0;
    for (size_t child = 1; child < count; child = 2 * hole + 1) {
        child += cure_before(items[child + 1], items[child]);
        items[hole] = items[child];
        hole = child;
    }
    if (hole < count) sift_up(items, hole, items[count]);
}
