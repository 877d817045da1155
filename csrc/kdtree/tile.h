/* A tile holds eight points by coordinate: eight x, then eight y, and so on. One vector operation
 * then serves eight points, while each point's sum keeps its scalar order and so its bits. */
#ifndef CURE_TILE_H
#define CURE_TILE_H

#include <stddef.h>

enum { CURE_LANES = 8, CURE_ALL_LANES = (1 << CURE_LANES) - 1 };

static inline size_t cure_tiles_for(size_t n_points) {
    return (n_points + CURE_LANES - 1) / CURE_LANES;
}

/* Where a point starts in a run of tiles. Its coordinates are CURE_LANES apart. */
static inline size_t cure_tile_offset(size_t point, size_t n_features) {
    return point / CURE_LANES * CURE_LANES * n_features + point % CURE_LANES;
}

/* The lanes of `tile` that hold one of the first `n_points` points; there is at least one. */
static inline unsigned cure_lanes_in_use(size_t tile, size_t n_points) {
    size_t left = n_points - tile * CURE_LANES;
    return left >= CURE_LANES ? CURE_ALL_LANES : (1u << left) - 1;
}

#endif
