/* Labelling by the nearest point, for single rows and for whole regions. */
#include "kernels/search/lists.h"
#include "kernels/search/nearest.h"

CURE_INLINE int32_t label_at(const cure_labeling *labeling, int32_t point, double distance) {
    return labeling->reaches && distance > labeling->reaches[point] ? -1 : labeling->labels[point];
}

/* By the triangle inequality, a row in the ball is between `least` and `most` from its nearest
 * point, which is then within `most + radius` of the centre. */
CURE_INLINE int32_t label_ball(geometry space, const cure_index *index,
                               const cure_labeling *labeling, const double *center, double radius,
                               cure_watch *watch) {
    const double rounding_margin = 1e-12;
    double distance;
    int32_t nearest = walk_to_nearest(space, index, center, &distance, watch);
    radius += rounding_margin * distance;
    double least = distance - radius, most = distance + radius;
    double reach = space.norm == EUCLIDEAN ? (most + radius) * (most + radius) : most + radius;
    int32_t shared = label_at(labeling, nearest, distance);

    box extent = {center, center, 1};
    tree_walk walk;
    walk_from_root(space, &index->tree, extent, &walk);
    do {
        const double *leaf = cure_kdtree_node(&index->tree, 0, walk.node, space.n_features);
        lanes gaps = gaps_to_point(space, leaf, center, 1, lanes_all(reach));
        unsigned within = lanes_at_most(gaps, lanes_all(reach));
        for (; within; within &= within - 1) {
            int32_t point = index->point_in_slot[walk.node * CURE_LANES + cure_lowest_bit(within)];
            if (label_at(labeling, point, least) != shared ||
                label_at(labeling, point, most) != shared) {
                return CURE_UNDECIDED;
            }
        }
    } while (cure_spend(watch, tile_work(space)) &&
             walk_on(space, &index->tree, extent, reach, &walk));
    return shared;
}

CURE_INLINE int32_t look_up_cell(geometry space, const cure_grid *grid, const double *row,
                                 double scale) {
    size_t cell = 0;
    for (size_t i = 0; i < space.n_features; i++) {
        double position = (row[i] * scale - grid->origin[i]) * grid->cells_per_unit;
        if (!(position >= 0 && position < (double)grid->cells_per_side)) return CURE_UNDECIDED;
        cell = cell * grid->cells_per_side + (size_t)(int32_t)position;
    }
    return grid->cells[cell];
}

/* Returns false if the row is not finite. A row so remote that its gaps could overflow is pulled in
 * along its direction, to where it still is some 2^17 times farther out than any point. */
CURE_INLINE bool scale_row(geometry space, const double *row, double scale, double *query) {
    enum { REMOTE_EXPONENT = 499 };
    const double remote = 0x1p499;
    int64_t is_ordinary = 1;
    for (size_t i = 0; i < space.n_features; i++) {
        query[i] = row[i] * scale;
        is_ordinary &= fabs(query[i]) <= remote;
    }
    if (is_ordinary) return true;

    double largest = 0;
    for (size_t i = 0; i < space.n_features; i++) {
        if (!isfinite(row[i])) return false;
        largest = fmax(largest, fabs(row[i]));
    }
    for (size_t i = 0; i < space.n_features; i++) {
        query[i] = ldexp(row[i], REMOTE_EXPONENT - 1 - ilogb(largest));
    }
    return true;
}

/* Rows that the grid does not decide wait in `memory` until there are eight to search for. */
CURE_INLINE size_t label(geometry space, const cure_index *index, const cure_labeling *labeling,
                         const cure_grid *grid, const double *rows, size_t n_rows, double *memory,
                         int32_t *labels, cure_watch *watch) {
    double *queries = memory + 2 * CURE_LANES * space.n_features, distances[CURE_LANES];
    size_t next = 0;
    while (next < n_rows && !watch->stopped) {
        size_t waiting[CURE_LANES], count = 0;
        for (; next < n_rows && count < CURE_LANES; next++) {
            const double *row = rows + next * space.n_features;
            if (grid) {
                labels[next] = look_up_cell(space, grid, row, labeling->scale);
                if (labels[next] != CURE_UNDECIDED) continue;
            }
            if (!scale_row(space, row, labeling->scale, queries + count * space.n_features)) {
                n_rows = next;
                break;
            }
            waiting[count++] = next;
        }
        int32_t nearest[CURE_LANES];
        if (count) {
            index->kernels->find_nearest(index, queries, count, memory, nearest, distances, watch);
        }
        for (size_t i = 0; i < count; i++) {
            labels[waiting[i]] = label_at(labeling, nearest[i], distances[i]);
        }
    }
    return next;
}
