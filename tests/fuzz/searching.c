/* The index: pruning loses no neighbour, and a grid changes no label. */
#include <math.h>
#include <string.h>

#include "fuzz.h"

enum { MOST_QUERIES = 20, N_ROWS = 40 };

typedef struct {
    cure_index *index;
    cure_space space;
    const double *points;
    size_t n_points;
    double unit;
} problem;

static void check_list(cure_space space, const double *points, size_t n_points, size_t point,
                       const cure_lists *lists) {
    neighbor expected = NO_NEIGHBOR;
    for (size_t i = point * lists->length; i < (point + 1) * lists->length;) {
        expected =
            next_nearest(space, points, n_points, points + point * space.n_features, expected);
        if (expected.point == (int32_t)point) continue;
        assert(lists->neighbors[i] == expected.point && lists->gaps[i] == expected.gap);
        i++;
    }
}

cure_status draw_lists(run *current, cure_space space, const double *points, size_t n_points,
                       cure_lists *lists) {
    size_t length =
        draw(&current->input, 1, n_points > CURE_MAX_LIST ? CURE_MAX_LIST : n_points - 1);
    size_t n_shares = draw(&current->input, 1, 5);
    lists->length = length;
    lists->neighbors = buffer(n_points, length * sizeof(int32_t));
    lists->gaps = buffer(n_points, length * sizeof(double));
    cure_index *index;
    cure_watch *watch = &current->watch;
    cure_status status = cure_index_build(&index, space, current->path, points, n_points, watch);
    for (size_t share = 0; share < n_shares && status == CURE_OK; share++) {
        status = cure_index_list(index, share, n_shares, lists, watch);
    }
    cure_index_free(index);
    if (status != CURE_OK) return status;
    for (size_t i = 0; i < n_points * length; i++) {
        record(current, lists->neighbors[i]);
        record(current, lists->gaps[i]);
    }
    /* Brute force takes a scan for each entry, so it checks a spread of the points. */
    size_t step = 1 + n_points / 12, first = draw(&current->input, 0, step - 1);
    for (size_t point = first; point < n_points && needs_oracle(current); point += step) {
        check_list(space, points, n_points, point, lists);
    }
    return CURE_OK;
}

static void check_order(const problem *task) {
    bool *is_seen = memset(buffer(task->n_points, sizeof(bool)), 0, task->n_points * sizeof(bool));
    for (size_t i = 0; i < task->n_points; i++) {
        int32_t point = cure_index_order(task->index)[i];
        assert(!is_seen[point]);
        is_seen[point] = true;
    }
}

static neighbor nearest_to(const problem *task, const double *query) {
    return next_nearest(task->space, task->points, task->n_points, query, NO_NEIGHBOR);
}

static cure_status check_nearest(run *current, const problem *task, const double *queries,
                                 size_t n_queries) {
    int32_t *nearest = buffer(n_queries, sizeof *nearest);
    double *distances = buffer(n_queries, sizeof *distances);
    cure_status status =
        cure_index_nearest(task->index, queries, n_queries, nearest, distances, &current->watch);
    for (size_t i = 0; i < n_queries && status == CURE_OK; i++) {
        record(current, nearest[i]);
        record(current, distances[i]);
        if (!needs_oracle(current)) continue;
        neighbor expected = nearest_to(task, queries + i * task->space.n_features);
        assert(nearest[i] == expected.point &&
               distances[i] == distance_of(task->space, expected.gap));
    }
    return status;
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

static cure_status check_labels(run *current, const problem *task) {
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

cure_status fuzz_searching(run *current) {
    cure_space space = draw_space(&current->input);
    problem task = {.space = space, .n_points = draw_row_count(&current->input, space)};
    task.unit = draw_unit(&current->input);
    /* Drawn together, points and queries share their layout and offset. */
    size_t n_queries = draw(&current->input, 1, MOST_QUERIES);
    const double *queries =
        draw_points(&current->input, n_queries + task.n_points, space.n_features, task.unit);
    task.points = queries + n_queries * space.n_features;
    cure_status status = cure_index_build(&task.index, space, current->path, task.points,
                                          task.n_points, &current->watch);
    if (status == CURE_OK) check_order(&task);
    if (status == CURE_OK) status = check_nearest(current, &task, queries, n_queries);
    if (status == CURE_OK) status = check_labels(current, &task);
    cure_index_free(task.index);
    return status;
}
