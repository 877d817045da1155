/* Labelling: neither a scan nor a grid changes a label. */
#include "searching.h"

enum { N_ROWS = 40 };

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
    cure_grid grid = {.cells_per_side = (size_t)1 << draw(from, 0, 9 / task->space.n_features)};
    double width = (double)draw(from, 1, 64) * task->unit;
    grid.cells_per_unit = (double)grid.cells_per_side / width;
    size_t n_cells = 1;
    for (size_t i = 0; i < task->space.n_features; i++) {
        grid.origin[i] = -(double)draw(from, 0, 16) / 2 * task->unit;
        n_cells *= grid.cells_per_side;
    }
    grid.cells = buffer(n_cells, sizeof *grid.cells);
    return grid;
}

/* `query` is working memory for one row. */
static void check_label(const problem *task, const cure_labeling *labeling, const double *row,
                        double *query, int32_t label) {
    for (size_t i = 0; i < task->space.n_features; i++) {
        query[i] = row[i] * labeling->scale;
        if (fabs(query[i]) > 0x1p499) return; /* Its gaps could overflow, so the core moves it. */
    }
    neighbor nearest = nearest_to(task, query);
    bool is_outside = labeling->reaches &&
                      distance_of(task->space, nearest.gap) > labeling->reaches[nearest.point];
    assert(label == (is_outside ? -1 : labeling->labels[nearest.point]));
}

static cure_status check_scanned_labels(run *current, const problem *task,
                                        const cure_labeling *labeling, const double *values) {
    size_t n_features = task->space.n_features, n_values = N_ROWS * n_features, n_rows = N_ROWS;
    cure_rows rows = {values, N_ROWS, draw(&current->input, 0, 1), draw(&current->input, 0, 1)};
    if (rows.are_single) {
        float *singles = buffer(n_values, sizeof *singles);
        double *widened = buffer(n_values, sizeof *widened);
        for (size_t i = 0; i < n_values; i++) widened[i] = singles[i] = (float)values[i];
        rows.values = singles;
        values = widened;
    }
    if (rows.are_directions) {
        double *unit_rows = buffer(n_values, sizeof *unit_rows);
        n_rows = cure_normalize_rows(values, N_ROWS, n_features, unit_rows);
        values = unit_rows;
    }
    int32_t *walked = buffer(N_ROWS, sizeof *walked), *scanned = buffer(N_ROWS, sizeof *scanned);
    size_t n_walked, n_scanned;
    cure_status status = cure_index_label(task->index, labeling, NULL, values, n_rows, walked,
                                          &n_walked, &current->watch);
    if (status != CURE_OK) return status;
    status = cure_scan_label(task->scan, labeling, rows, scanned, &n_scanned, &current->watch);
    if (status != CURE_OK) return status;
    assert(n_scanned == n_walked && !memcmp(walked, scanned, n_walked * sizeof *walked));
    return CURE_OK;
}

cure_status check_labels(run *current, const problem *task) {
    cure_labeling labeling = draw_labeling(&current->input, task);
    const double *rows = draw_any_rows(&current->input, N_ROWS, task->space.n_features, 1);
    size_t n_finite = 0, n_labeled;
    while (n_finite < N_ROWS * task->space.n_features && isfinite(rows[n_finite])) n_finite++;

    int32_t *searched = buffer(N_ROWS, sizeof *searched);
    cure_status status = cure_index_label(task->index, &labeling, NULL, rows, N_ROWS, searched,
                                          &n_labeled, &current->watch);
    if (status != CURE_OK) return status;
    assert(n_labeled == n_finite / task->space.n_features);
    double *query = buffer(task->space.n_features, sizeof *query);
    for (size_t i = 0; i < n_labeled; i++) {
        record(current, searched[i]);
        if (!needs_oracle(current)) continue;
        check_label(task, &labeling, rows + i * task->space.n_features, query, searched[i]);
    }
    if (task->scan) status = check_scanned_labels(current, task, &labeling, rows);
    if (status != CURE_OK) return status;
    /* With a smaller unit, cells would be too narrow for a survey. */
    if (task->space.n_features > CURE_MAX_GRID_FEATURES || task->unit < 0x1p-390) return CURE_OK;

    cure_grid grid = draw_grid(&current->input, task);
    int32_t *looked_up = buffer(N_ROWS, sizeof *looked_up);
    status = cure_index_survey(task->index, &labeling, &grid, &current->watch);
    if (status != CURE_OK) return status;
    status = cure_index_label(task->index, &labeling, &grid, rows, N_ROWS, looked_up, &n_labeled,
                              &current->watch);
    if (status != CURE_OK) return status;
    assert(n_labeled == n_finite / task->space.n_features);
    for (size_t i = 0; i < n_labeled; i++) assert(looked_up[i] == searched[i]);
    return CURE_OK;
}
