/* What a search finds and the queue holds. */
#ifndef CURE_PAIR_H
#define CURE_PAIR_H

#include "support/order.h"

/* A cluster and the closest older one. If `older` is CURE_NONE, `gap` is only a lower bound. */
typedef struct {
    double gap;
    int32_t older, younger;
} cure_pair;

/* The pair as an item that sorts by the tie rule. A gap's bits sort as it does: it has no sign. */
static inline cure_item cure_item_of(cure_pair pair) {
    cure_item item = {.tag = (uint64_t)pair.younger << 32 | (uint32_t)(pair.older + 1)};
    memcpy(&item.key, &pair.gap, sizeof item.key);
    return item;
}

static inline cure_pair cure_pair_of(cure_item item) {
    cure_pair pair = {.older = (int32_t)(item.tag & UINT32_MAX) - 1,
                      .younger = (int32_t)(item.tag >> 32)};
    memcpy(&pair.gap, &item.key, sizeof pair.gap);
    return pair;
}

#endif
