#define _DEFAULT_SOURCE /* For posix_memalign and madvise. */

#include "support/allocation.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(_WIN32) || defined(__linux__)
#include <malloc.h>
#endif
#ifndef _WIN32
#include <sys/mman.h>
#endif

enum { LARGEST_PAGE = 64 << 10, HUGE_PAGE = 2 << 20 }; /* The first is of the ordinary kind. */
enum { FIRST_CHUNK = 16 << 10, LARGEST_CHUNK = 4 * HUGE_PAGE };

void *cure_allocate(size_t count, size_t item_bytes) {
    if (count > SIZE_MAX / 2 / item_bytes) return NULL;
    size_t bytes = count * item_bytes;
#ifdef _WIN32
    return _aligned_malloc(bytes, CURE_CACHE_LINE);
#else
    void *memory;
    if (posix_memalign(&memory, bytes >= HUGE_PAGE ? HUGE_PAGE : CURE_CACHE_LINE, bytes)) {
        return NULL;
    }
#ifdef MADV_HUGEPAGE
    /* Merges touch memory in no order, so with small pages nearly every one misses the TLB. */
    if (bytes >= HUGE_PAGE) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
#endif
}

void cure_release(void *memory) {
#ifdef _WIN32
    _aligned_free(memory);
#else
#ifdef __linux__
    /* Or malloc would keep large blocks for the thread that freed them, which may have ended.
     * They start on a huge page. */
    size_t bytes = malloc_usable_size(memory) / LARGEST_PAGE * LARGEST_PAGE;
    if (bytes >= HUGE_PAGE) madvise(memory, bytes, MADV_DONTNEED);
#endif
    free(memory);
#endif
}

struct cure_allocation {
    void *memory;
    struct cure_allocation *earlier;
};

void *cure_take(cure_arena *arena, size_t count, size_t item_bytes) {
    struct cure_allocation *made = malloc(sizeof *made);
    if (made) {
        *made = (struct cure_allocation){cure_allocate(count, item_bytes), arena->newest};
        arena->newest = made;
    }
    arena->failed |= !made || !made->memory;
    return made ? made->memory : NULL;
}

void cure_arena_free(cure_arena *arena) {
    while (arena->newest) {
        struct cure_allocation *freed = arena->newest;
        arena->newest = freed->earlier;
        cure_release(freed->memory);
        free(freed);
    }
}

static void *carve(cure_pool *pool, size_t bytes) {
    if (pool->chunk_used + bytes > pool->chunk_bytes) {
        size_t chunk_bytes = pool->chunk ? 2 * pool->chunk_bytes : FIRST_CHUNK;
        if (chunk_bytes > LARGEST_CHUNK) chunk_bytes = LARGEST_CHUNK;
        if (chunk_bytes < bytes) chunk_bytes = bytes;
        void *chunk = cure_take(pool->arena, chunk_bytes, 1);
        if (!chunk) return NULL;
        pool->chunk = chunk;
        pool->chunk_bytes = chunk_bytes;
        pool->chunk_used = 0;
    }
    pool->chunk_used += bytes;
    return pool->chunk + pool->chunk_used - bytes;
}

/* A block has room for 2^order units. */
static unsigned order_for(size_t n_units) {
    unsigned order = 0;
    while ((size_t)1 << order < n_units) order++;
    return order;
}

static void *take(cure_pool *pool, unsigned order) {
    if (order >= CURE_POOLED_ORDERS) return cure_allocate((size_t)1 << order, pool->unit_bytes);
    void *block = pool->recycled[order];
    if (!block) return carve(pool, pool->unit_bytes << order);
    pool->recycled[order] = *(void **)block;
    return block;
}

bool cure_pool_resize(cure_pool *pool, void **block, size_t n_held, size_t n_units) {
    if (*block && (n_held == n_units || order_for(n_held) == order_for(n_units))) return true;
    void *resized = take(pool, order_for(n_units));
    if (!resized) return false;
    if (*block) memcpy(resized, *block, (n_held < n_units ? n_held : n_units) * pool->unit_bytes);
    cure_pool_return(pool, block, n_held);
    *block = resized;
    return true;
}

void cure_pool_return(cure_pool *pool, void **block, size_t n_held) {
    if (!*block) return;
    unsigned order = order_for(n_held);
    if (order >= CURE_POOLED_ORDERS) {
        cure_release(*block);
    } else {
        *(void **)*block = pool->recycled[order];
        pool->recycled[order] = *block;
    }
    *block = NULL;
}
