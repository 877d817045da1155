/* Gaps from the eight points or boxes of a tile to one point or box.
 *
 * Every gap adds up the features in order. Rounding is monotone, so the gap between two boxes is
 * never above the computed gap between points inside them, and pruning needs no tolerance. */

typedef enum { EUCLIDEAN, MANHATTAN, CHEBYSHEV, MINKOWSKI } norm_kind;

/* Kernels are inlined with a constant norm, and often with a constant number of features. */
typedef struct {
    norm_kind norm;
    size_t n_features;
    double p;
} geometry;

/* The lanes of `a` that are in the mask, and `otherwise` in the rest. */
CURE_INLINE lanes lanes_keep(lanes a, unsigned mask, double otherwise) {
    return lanes_select(mask, a, lanes_all(otherwise));
}

CURE_INLINE double lanes_largest(lanes a) { return -lanes_smallest(lanes_sub(lanes_all(-0.0), a)); }

CURE_INLINE double lane_of(lanes a, size_t lane) {
    _Alignas(CURE_CACHE_LINE) double values[CURE_LANES];
    lanes_store(values, a);
    return values[lane];
}

CURE_INLINE double distance_of(geometry space, double gap) {
    return space.norm == EUCLIDEAN ? sqrt(gap) : gap;
}

/* What measuring one tile adds to a watch. */
CURE_INLINE size_t tile_work(geometry space) {
    return space.norm == MINKOWSKI ? 64 * space.n_features : 8 + space.n_features;
}

/* For a general p this gives the largest difference, which is a cheap lower bound. */
CURE_INLINE lanes fold(geometry space, lanes total, lanes difference) {
    switch (space.norm) {
    case EUCLIDEAN:
        return lanes_add(total, lanes_mul(difference, difference));
    case MANHATTAN:
        return lanes_add(total, lanes_abs(difference));
    default:
        return lanes_max(total, lanes_abs(difference));
    }
}

/* Dividing by the largest difference keeps the powers in range, however large p is. */
static void finish_minkowski(geometry space, const double *tile, const double *point, size_t stride,
                             unsigned wanted, double *gaps) {
    for (; wanted; wanted &= wanted - 1) {
        unsigned lane = cure_lowest_bit(wanted);
        double largest = gaps[lane], total = 0;
        if (largest == 0 || largest > DBL_MAX) continue;
        for (size_t i = 0; i < space.n_features; i++) {
            double difference = fabs(tile[i * CURE_LANES + lane] - point[i * stride]);
            total += difference == largest ? 1 : pow(difference / largest, space.p);
        }
        gaps[lane] = largest * pow(total, 1 / space.p);
    }
}

/* For a general p, finds gaps that are surely above their limit, without the cost of pow.
 * It sets them to a lower bound above the limit, and returns the other `wanted` lanes.
 *
 * In those lanes no difference is above the limit. So a whole exponent of at least p can only lower
 * the sum of (difference / limit)^p, which is (gap / limit)^p. */
static unsigned rule_out_minkowski(geometry space, const double *tile, const double *point,
                                   size_t stride, const double *limits, unsigned wanted,
                                   double *gaps) {
    const double largest_p = 16, least_limit = 0x1p-900, rounding_margin = 0x1p-16;
    enum { FEWEST_FEATURES = 4 }; /* With fewer, the largest difference rules out enough. */
    if (space.p > largest_p || space.n_features < FEWEST_FEATURES) return wanted;
    _Alignas(CURE_CACHE_LINE) double scales[CURE_LANES], sums[CURE_LANES];
    for (size_t lane = 0; lane < CURE_LANES; lane++) {
        bool is_usable = limits[lane] > least_limit && limits[lane] < 1 / least_limit;
        scales[lane] = is_usable ? 1 / limits[lane] : 0;
    }
    lanes sum = lanes_all(0);
    int exponent = (int)ceil(space.p);
    for (size_t i = 0; i < space.n_features; i++) {
        lanes difference =
            lanes_sub(lanes_load(tile + i * CURE_LANES), lanes_all(point[i * stride]));
        lanes ratio = lanes_mul(lanes_abs(difference), lanes_load(scales)), power = ratio;
        for (int factor = 1; factor < exponent; factor++) power = lanes_mul(power, ratio);
        sum = lanes_add(sum, power);
    }
    lanes_store(sums, sum);
    unsigned beyond = wanted & lanes_at_most(lanes_all(1 + rounding_margin), sum);
    for (unsigned left = beyond; left; left &= left - 1) {
        unsigned lane = cure_lowest_bit(left);
        /* The p-th root of s is at least 1 + (1 - 1 / s) / p. Half of that step allows for
         * rounding. */
        gaps[lane] = limits[lane] * (1 + (1 - 1 / sums[lane]) / (2 * space.p));
    }
    return wanted & ~beyond;
}

/* A gap above `limit` may be replaced by a smaller value that is still above it. */
CURE_INLINE lanes gaps_to_point(geometry space, const double *tile, const double *point,
                                size_t stride, lanes limit) {
    lanes total = lanes_all(0);
    for (size_t i = 0; i < space.n_features; i++) {
        lanes values = lanes_load(tile + i * CURE_LANES);
        total = fold(space, total, lanes_sub(values, lanes_all(point[i * stride])));
    }
    if (space.norm != MINKOWSKI) return total;
    unsigned wanted = lanes_at_most(total, limit);
    if (!wanted) return total;
    _Alignas(CURE_CACHE_LINE) double gaps[CURE_LANES], limits[CURE_LANES];
    lanes_store(gaps, total);
    lanes_store(limits, limit);
    wanted = rule_out_minkowski(space, tile, point, stride, limits, wanted, gaps);
    finish_minkowski(space, tile, point, stride, wanted, gaps);
    return lanes_load(gaps);
}

enum { AT_ONCE = 4 }; /* As many sums as fit in the registers of every vector path. */

/* The gaps to `count` points that stand side by side in a tile; `count` is a constant. One sum
 * alone would wait on its own additions, and load the tile once for every point. */
CURE_INLINE void gaps_to_several(geometry space, const double *tile, const double *points,
                                 size_t count, lanes limit, lanes *gaps) {
    if (space.norm == MINKOWSKI) {
        for (size_t j = 0; j < count; j++) {
            gaps[j] = gaps_to_point(space, tile, points + j, CURE_LANES, limit);
        }
        return;
    }
    for (size_t j = 0; j < count; j++) gaps[j] = lanes_all(0);
    for (size_t i = 0; i < space.n_features * CURE_LANES; i += CURE_LANES) {
        lanes values = lanes_load(tile + i);
        for (size_t j = 0; j < count; j++) {
            gaps[j] = fold(space, gaps[j], lanes_sub(values, lanes_all(points[i + j])));
        }
    }
}

CURE_INLINE lanes nearest_of_several(geometry space, const double *tile, const double *points,
                                     size_t first, size_t count, lanes limit, lanes nearest) {
    lanes gaps[AT_ONCE];
    gaps_to_several(space, tile, points + cure_tile_offset(first, space.n_features), count,
                    lanes_min(limit, nearest), gaps);
    for (size_t j = 0; j < count; j++) nearest = lanes_min(nearest, gaps[j]);
    return nearest;
}

/* The gaps to the nearest of the first `count` points of a run of tiles; `limit` is as above. */
CURE_INLINE lanes gaps_to_nearest(geometry space, const double *tile, const double *points,
                                  size_t count, lanes limit) {
    lanes nearest = lanes_all(INFINITY);
    size_t done = 0;
    for (; done + AT_ONCE <= count; done += AT_ONCE) {
        nearest = nearest_of_several(space, tile, points, done, AT_ONCE, limit, nearest);
    }
    if (count & 2) nearest = nearest_of_several(space, tile, points, done, 2, limit, nearest);
    if (count & 1) nearest = nearest_of_several(space, tile, points, count - 1, 1, limit, nearest);
    return nearest;
}

typedef struct {
    const double *low, *high;
    size_t stride;
} box;

CURE_INLINE lanes gaps_between_boxes(geometry space, const double *lows, const double *highs,
                                     box query) {
    lanes zero = lanes_all(0), total = zero;
    for (size_t i = 0; i < space.n_features; i++) {
        lanes low = lanes_load(lows + i * CURE_LANES), high = lanes_load(highs + i * CURE_LANES);
        lanes above = lanes_sub(low, lanes_all(query.high[i * query.stride]));
        lanes below = lanes_sub(lanes_all(query.low[i * query.stride]), high);
        total = fold(space, total, lanes_max(lanes_max(above, below), zero));
    }
    return total;
}

/* Lower bounds on the gaps from the points of a tile to anything in `query`. */
CURE_INLINE lanes gaps_from_tile_to_box(geometry space, const double *tile, box query) {
    return gaps_between_boxes(space, tile, tile, query);
}

/* The same from the boxes of a k-d tree node that is no leaf. */
CURE_INLINE lanes gaps_to_box(geometry space, const double *node, box query) {
    return gaps_between_boxes(space, node, node + space.n_features * CURE_LANES, query);
}

/* The same for a query that is one point. */
CURE_INLINE lanes gaps_to_boxes(geometry space, const double *node, const double *point,
                                size_t stride) {
    const double *highs = node + space.n_features * CURE_LANES;
    lanes total = lanes_all(0);
    for (size_t i = 0; i < space.n_features; i++) {
        lanes low = lanes_load(node + i * CURE_LANES), high = lanes_load(highs + i * CURE_LANES);
        lanes value = lanes_all(point[i * stride]);
        total = fold(space, total, lanes_sub(value, lanes_min(lanes_max(value, low), high)));
    }
    return total;
}

/* The first lane in a non-empty mask that holds the smallest value in it. */
CURE_INLINE unsigned smallest_lane(lanes values, unsigned mask) {
    double smallest = lanes_smallest(lanes_keep(values, mask, INFINITY));
    return cure_lowest_bit(lanes_at_most(values, lanes_all(smallest)) & mask);
}
