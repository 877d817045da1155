/* A binary min-heap. Invariant: no item comes before its parent, (i - 1) / 2. */
#ifndef CURE_HEAP_H
#define CURE_HEAP_H

#include "support/order.h"

typedef struct {
    cure_item *items;
    size_t count;
} cure_heap;

/* There must be room for one more item. */
void cure_heap_push(cure_heap *heap, cure_item item);

/* Removes items[0], which must exist. */
void cure_heap_pop(cure_heap *heap);

#endif
