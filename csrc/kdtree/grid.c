/* Fills a grid from coarse to fine, so that the work grows with the borders, not with the area. */
#include "kdtree/index.h"
#include "kernels/kernels.h"

typedef struct {
    const cure_index *index;
    const cure_labeling *labeling;
    cure_grid *grid;
    double diagonal; /* Of a cube with sides of 1. */
} survey;

typedef struct {
    size_t corner[CURE_MAX_GRID_FEATURES], side; /* In cells. */
} cube;

static void fill(const survey *task, const cube *region, size_t feature, size_t cell,
                 int32_t label) {
    size_t first = cell * task->grid->cells_per_side + region->corner[feature];
    size_t end = first + region->side;
    if (feature + 1 == task->index->space.n_features || feature + 1 == CURE_MAX_GRID_FEATURES) {
        for (cell = first; cell < end; cell++) task->grid->cells[cell] = label;
    } else {
        for (cell = first; cell < end; cell++) fill(task, region, feature + 1, cell, label);
    }
}

static int32_t label_cube(const survey *task, const cube *region, cure_watch *watch) {
    const cure_grid *grid = task->grid;
    double center[CURE_MAX_GRID_FEATURES], half_side = (double)region->side / 2, largest = 0;
    for (size_t i = 0; i < task->index->space.n_features; i++) {
        center[i] =
            grid->origin[i] + ((double)region->corner[i] + half_side) / grid->cells_per_unit;
        largest = fabs(center[i]) > largest ? fabs(center[i]) : largest;
    }
    /* Rounding moves the centre, and may put a row in a cell that it is just outside of. */
    double half_width = (half_side + 1e-6) / grid->cells_per_unit + DBL_EPSILON * largest;
    return task->index->kernels->label_ball(task->index, task->labeling, center,
                                            half_width * task->diagonal, watch);
}

static void survey_cube(const survey *task, const cube *region, cure_watch *watch) {
    int32_t label = label_cube(task, region, watch);
    if (label != CURE_UNDECIDED || region->side == 1) {
        fill(task, region, 0, 0, label);
        return;
    }
    size_t n_features = task->index->space.n_features;
    for (size_t orthant = 0; orthant < (size_t)1 << n_features && !watch->stopped; orthant++) {
        cube half = {.side = region->side / 2};
        for (size_t i = 0; i < n_features; i++) {
            half.corner[i] = region->corner[i] + (orthant >> i & 1) * half.side;
        }
        survey_cube(task, &half, watch);
    }
}

cure_status cure_index_survey(const cure_index *index, const cure_labeling *labeling,
                              cure_grid *grid, cure_watch *watch) {
    survey task = {index, labeling, grid, pow((double)index->space.n_features, 1 / index->space.p)};
    survey_cube(&task, &(cube){.side = grid->cells_per_side}, watch);
    return cure_watch_status(watch);
}
