/* Selecting and sorting items, for the k-d tree's splits and the queue's bands. */
#ifndef CURE_ORDER_H
#define CURE_ORDER_H

#include <string.h>

#include "cure.h"

/* Ordered by key, then by tag. Tags are all but unique, so equal keys slow nothing down. */
typedef struct {
    uint64_t key, tag;
} cure_item;

/* One comparison and no branch. No key is UINT64_MAX, which would stand for a NaN. */
static inline bool cure_before(cure_item a, cure_item b) { return a.key < b.key + (a.tag < b.tag); }

/* An integer that sorts as `value` does. */
static inline uint64_t cure_key_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ ((0 - (bits >> 63)) | (uint64_t)1 << 63);
}

/* Moves the item of the given rank to that position, with all smaller ones before it. */
void cure_select(cure_item *items, size_t count, size_t rank);

/* Leaves the order unfinished if the watch stops. */
void cure_sort(cure_item *items, size_t count, cure_watch *watch);

#endif
