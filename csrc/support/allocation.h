/* Memory that starts on a cache line. */
#ifndef CURE_ALLOCATION_H
#define CURE_ALLOCATION_H

#include <stdbool.h>
#include <stddef.h>

#include "support/platform.h"

enum { CURE_CACHE_LINE = 64 };

CURE_INLINE void cure_prefetch_bytes(const void *start, size_t bytes) {
    for (size_t i = 0; i < bytes; i += CURE_CACHE_LINE) cure_prefetch((const char *)start + i);
}

/* Uninitialised; NULL on failure or overflow. */
void *cure_allocate(size_t count, size_t item_bytes);
void cure_release(void *memory);

/* Owns allocations that are freed together. Start it zeroed. Since `failed` stays set, one check
 * serves for many allocations. */
typedef struct {
    struct cure_allocation *newest;
    bool failed;
} cure_arena;

/* As cure_allocate. */
void *cure_take(cure_arena *arena, size_t count, size_t item_bytes);
void cure_arena_free(cure_arena *arena);

/* Hands out blocks of whole units. Their room doubles, so one that grows by a unit at a time is
 * rarely copied. A merge takes one block and returns up to two, so those of up to four units are
 * recycled here at a fraction of malloc's cost. Set only the first two fields. */
enum { CURE_POOLED_ORDERS = 3 };
typedef struct {
    size_t unit_bytes; /* A multiple of the cache line. */
    cure_arena *arena; /* Owns the recycled kind of block. Larger ones must be returned. */
    void *recycled[CURE_POOLED_ORDERS];
    char *chunk; /* New blocks are cut from it. */
    size_t chunk_bytes, chunk_used;
} cure_pool;

/* Makes a block that holds `n_held` units, or is NULL, hold `n_units`. False for lack of memory. */
bool cure_pool_resize(cure_pool *pool, void **block, size_t n_held, size_t n_units);

/* Takes back a block, if it is not NULL, and makes it so. */
void cure_pool_return(cure_pool *pool, void **block, size_t n_held);

#endif
