/* In many dimensions a k-d tree rules out little, and searches scan. A sketch makes that scan
 * cheap: it is a point rounded to float32, two features to a double's place, so a tile of sketches
 * takes half the memory and half the operations. Sketches only ever rule points out, with a margin
 * for their rounding; whatever they let through is measured exactly. Only for p = 2. */
#ifndef CURE_SKETCH_H
#define CURE_SKETCH_H

#include <string.h>

#include "cure.h"
#include "kdtree/tile.h"

#define CURE_SKETCH_SCALE 0x1p-446 /* Brings squared distances into float32's range. */

/* The number of doubles in a point's sketch, or 0 in a space that uses none. */
static inline size_t cure_sketch_width(cure_space space) {
    enum { FEWEST_FEATURES = 12, MOST_FEATURES = 1 << 14 }; /* The margin holds up to here. */
    bool is_wide = space.n_features >= FEWEST_FEATURES && space.n_features <= MOST_FEATURES;
    return is_wide && space.p == 2 ? (space.n_features + 1) / 2 : 0;
}

/* Writes one lane of a tile of sketches. */
static inline void cure_sketch(double *lane, const double *point, size_t stride,
                               size_t n_features) {
    for (size_t i = 0; i < n_features || i % 2; i++) {
        float value = i < n_features ? (float)(point[i * stride] * CURE_SKETCH_SCALE) : 0;
        memcpy((char *)(lane + i / 2 * CURE_LANES) + i % 2 * sizeof value, &value, sizeof value);
    }
}

#endif
