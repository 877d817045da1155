/* Labelling by the nearest point, for single rows and for whole regions. */
#include "kdtree/lists.h"
#include "kdtree/nearest.h"

/* By the triangle inequality, a row in the ball is between `least` and `most` from its nearest
 * point, which is then within `most + radius` of the centre. */
CURE_INLINE int32_t label_ball(geometry space, const cure_index *index,
                               const cure_labeling *labeling, const double *center, double radius,
                               cure_watch *watch) {
    const double rounding_margin = 1e-12;
    double gap;
    int32_t nearest = walk_to_nearest(space, index, center, &gap, watch);
    double distance = distance_of(space, gap);
    radius += rounding_margin * distance;
    double least = distance - radius, most = distance + radius;
    double limit = space.norm == EUCLIDEAN ? (most + radius) * (most + radius) : most + radius;
    int32_t shared = cure_label_at(labeling, nearest, distance);

    box extent = {center, center, 1};
    tree_walk walk;
    walk_from_root(space, &index->tree, extent, &walk);
    do {
        lanes gaps = gaps_to_leaf(space, index, walk.node, center, limit);
        unsigned within = lanes_at_most(gaps, lanes_all(limit));
        for (; within; within &= within - 1) {
            int32_t point = index->point_in_slot[walk.node * CURE_LANES + cure_lowest_bit(within)];
            if (cure_label_at(labeling, point, least) != shared ||
                cure_label_at(labeling, point, most) != shared) {
                return CURE_UNDECIDED;
            }
        }
    } while (cure_spend(watch, tile_work(space)) &&
             walk_on(space, &index->tree, extent, limit, &walk));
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

/* Rows that the grid does not decide wait until there are several, to keep its loop tight. */
CURE_INLINE size_t label(geometry space, const cure_index *index, const cure_labeling *labeling,
                         const cure_grid *grid, const double *rows, size_t n_rows, double *query,
                         int32_t *labels, cure_watch *watch) {
    enum { BATCH = 256 };
    for (size_t first = 0; first < n_rows && cure_spend(watch, BATCH); first += BATCH) {
        size_t waiting[BATCH], count = 0, end = n_rows - first < BATCH ? n_rows : first + BATCH;
        for (size_t row = first; row < end; row++) {
            const double *values = rows + row * space.n_features;
            int32_t known =
                grid ? look_up_cell(space, grid, values, labeling->scale) : CURE_UNDECIDED;
            labels[row] = known;
            waiting[count] = row;
            count += known == CURE_UNDECIDED;
        }
        for (size_t i = 0; i < count && !watch->stopped; i++) {
            const double *values = rows + waiting[i] * space.n_features;
            if (!cure_scale_row(values, space.n_features, labeling->scale, query))
                return waiting[i];
            double gap;
            int32_t nearest = walk_to_nearest(space, index, query, &gap, watch);
            labels[waiting[i]] = cure_label_at(labeling, nearest, distance_of(space, gap));
        }
    }
    return n_rows;
}
