/* Memory that starts on a cache line. */
#ifndef CURE_ALLOCATION_H
#define CURE_ALLOCATION_H

#include <stddef.h>

enum { CURE_CACHE_LINE = 64 };

/* Uninitialised; NULL on failure or overflow. */
void *cure_allocate(size_t count, size_t item_bytes);
void cure_release(void *memory);

/* Hands out blocks of 2^order units. A merge takes one block and returns up to two, so small
 * blocks are recycled here at a fraction of malloc's cost. Start from {unit_bytes}. */
enum { CURE_POOLED_ORDERS = 3 };
typedef struct {
    size_t unit_bytes; /* A multiple of the cache line. */
    void *recycled[CURE_POOLED_ORDERS];
    char *slab; /* The newest; its first bytes point to the one before. */
    size_t slab_bytes, slab_used;
} cure_pool;

void *cure_pool_take(cure_pool *pool, unsigned order);
void cure_pool_return(cure_pool *pool, void *block, unsigned order);

/* Blocks of order CURE_POOLED_ORDERS and above must have been returned. */
void cure_pool_free(cure_pool *pool);

#endif
