/* The index: pruning loses no neighbour, and a grid changes no label. */
#include <math.h>

#include "fuzz.h"

enum { N_QUERIES = 6, N_ROWS = 40 };

typedef struct {
    cure_index *index;
    size_t n_points, n_features;
    double unit;
} problem;

/* A search for all points can prune nothing, so it is the oracle of a search for k. */
static cure_status check_neighbors(run *current, const problem *task) {
    size_t n_points = task->n_points, k = draw(&current->input, 1, n_points < 12 ? n_points : 12);
    const double *queries = draw_points(&current->input, N_QUERIES, task->n_features, task->unit);
    int32_t *nearest = buffer(N_QUERIES * k, sizeof *nearest), *all = buffer(n_points, sizeof *all);
    double *distances = buffer(N_QUERIES * k, sizeof(double));
    double *all_distances = buffer(n_points, sizeof(double));
    cure_status status = cure_index_neighbors(task->index, queries, N_QUERIES, k, nearest,
                                              distances, &current->watch);
    if (status != CURE_OK) return status;
    status = cure_index_neighbors(task->index, queries, 1, n_points, all, all_distances,
                                  &current->watch);
    if (status != CURE_OK) return status;
    for (size_t i = 0; i < k; i++) assert(nearest[i] == all[i] && distances[i] == all_distances[i]);
    for (size_t i = 0; i < N_QUERIES * k; i++) {
        record(current, nearest[i]);
        record(current, distances[i]);
    }
    return CURE_OK;
}

static cure_labeling draw_labeling(input *from, const problem *task) {
    int32_t *labels = buffer(task->n_points, sizeof *labels);
    double *reaches = buffer(task->n_points, sizeof *reaches);
    size_t run_length = draw(from, 1, task->n_points), longest_reach = draw(from, 0, 60);
    for (size_t i = 0; i < task->n_points; i++) {
        labels[i] = (int32_t)(i / run_length);
        reaches[i] = (double)draw(from, longest_reach / 2, longest_reach) / 2 * task->unit;
    }
    return (cure_labeling){task->unit, labels, longest_reach % 2 ? reaches : NULL};
}

static cure_grid draw_grid(input *from, const problem *task) {
    cure_grid grid = {.cells_per_side = (size_t)1 << draw(from, 0, 9 / task->n_features)};
    double width = (double)draw(from, 1, 64) * task->unit;
    grid.cells_per_unit = (double)grid.cells_per_side / width;
    size_t n_cells = 1;
    for (size_t i = 0; i < task->n_features; i++) {
        grid.origin[i] = -(double)draw(from, 0, 16) / 2 * task->unit;
        n_cells *= grid.cells_per_side;
    }
    grid.cells = buffer(n_cells, sizeof *grid.cells);
    return grid;
}

static cure_status check_labels(run *current, const problem *task) {
    cure_labeling labeling = draw_labeling(&current->input, task);
    const double *rows = draw_any_rows(&current->input, N_ROWS, task->n_features, 1);
    size_t n_finite = 0, n_labeled;
    while (n_finite < N_ROWS * task->n_features && isfinite(rows[n_finite])) n_finite++;

    int32_t *searched = buffer(N_ROWS, sizeof *searched);
    cure_status status = cure_index_label(task->index, &labeling, NULL, rows, N_ROWS, searched,
                                          &n_labeled, &current->watch);
    if (status != CURE_OK) return status;
    assert(n_labeled == n_finite / task->n_features);
    for (size_t i = 0; i < n_labeled; i++) record(current, searched[i]);
    if (task->n_features > CURE_MAX_GRID_FEATURES) return CURE_OK;

    cure_grid grid = draw_grid(&current->input, task);
    int32_t *looked_up = buffer(N_ROWS, sizeof *looked_up);
    status = cure_index_survey(task->index, &labeling, &grid, &current->watch);
    if (status != CURE_OK) return status;
    status = cure_index_label(task->index, &labeling, &grid, rows, N_ROWS, looked_up, &n_labeled,
                              &current->watch);
    if (status != CURE_OK) return status;
    assert(n_labeled == n_finite / task->n_features);
    for (size_t i = 0; i < n_labeled; i++) assert(looked_up[i] == searched[i]);
    return CURE_OK;
}

cure_status fuzz_searching(run *current) {
    cure_space space = draw_space(&current->input);
    problem task = {.n_points = draw_row_count(&current->input, space)};
    task.n_features = space.n_features;
    task.unit = draw_unit(&current->input);
    const double *points = draw_points(&current->input, task.n_points, task.n_features, task.unit);
    cure_status status =
        cure_index_build(&task.index, space, current->path, points, task.n_points, &current->watch);
    if (status == CURE_OK) status = check_neighbors(current, &task);
    if (status == CURE_OK) status = check_labels(current, &task);
    cure_index_free(task.index);
    return status;
}
