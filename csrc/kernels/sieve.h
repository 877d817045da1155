/* Ruling points out by their sketches. */

/* The tree alone could tell; the constants let most variants compile the sieve out. */
CURE_INLINE bool has_sketches(geometry space, const cure_kdtree *tree) {
    return space.norm == EUCLIDEAN && space.n_features > 2 && tree->sketches;
}

/* The gaps to `count` sketches side by side in a tile; `count` is a constant. */
CURE_INLINE void sketched_gaps(size_t width, const double *tile, const double *sketches,
                               size_t count, lanes *gaps) {
    pairs sums[AT_ONCE];
    for (size_t j = 0; j < count; j++) sums[j] = pairs_zero();
    for (size_t i = 0; i < width * CURE_LANES; i += CURE_LANES) {
        lanes values = lanes_load(tile + i);
        for (size_t j = 0; j < count; j++) {
            sums[j] = pairs_add_squared_difference(sums[j], values, lanes_all(sketches[i + j]));
        }
    }
    for (size_t j = 0; j < count; j++) gaps[j] = pairs_sum(sums[j]);
}

/* The gaps to the nearest of `count` sketches, in a run of tiles whose spare lanes repeat one. */
CURE_INLINE lanes sketched_gaps_to_nearest(size_t width, const double *tile, const double *sketches,
                                           size_t count) {
    lanes nearest = lanes_all(INFINITY), gaps[AT_ONCE];
    size_t done = 0;
    for (; done + 2 < count; done += AT_ONCE) {
        sketched_gaps(width, tile, sketches + cure_tile_offset(done, width), AT_ONCE, gaps);
        for (size_t j = 0; j < AT_ONCE; j++) nearest = lanes_min(nearest, gaps[j]);
    }
    if (done >= count) return nearest;
    sketched_gaps(width, tile, sketches + cure_tile_offset(done, width), 2, gaps);
    return lanes_min(nearest, lanes_min(gaps[0], gaps[1]));
}

/* Rounding moves a point by 2^-24 of its length, and a near point is about as long as the query.
 * This is the part of the margin that does not grow with the gap, for a tile of queries: the square
 * of both moves, 2^12 times over for its cross term with the gap, and a floor for underflow. */
CURE_INLINE lanes sketch_slack(const cure_kdtree *tree, const double *sketches) {
    lanes zero = lanes_all(0);
    pairs squares = pairs_zero();
    for (size_t i = 0; i < tree->sketch_width; i++) {
        squares =
            pairs_add_squared_difference(squares, lanes_load(sketches + i * CURE_LANES), zero);
    }
    return lanes_add(lanes_mul(pairs_sum(squares), lanes_all(0x1p-34)), lanes_all(0x1p-110));
}

/* The lanes whose true gap may be at most `limit`. The factor covers the rounding of the sums. */
CURE_INLINE unsigned passes_sieve(lanes sketched, lanes limit, lanes slack) {
    const double factor = (1 + 0x1p-8) * CURE_SKETCH_SCALE * CURE_SKETCH_SCALE;
    return lanes_at_most(sketched, lanes_add(lanes_mul(limit, lanes_all(factor)), slack));
}
