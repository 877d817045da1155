/* The neighbour graph: flooding keeps its seeds and stops at no edge, and labels stay in range. */
#include "fuzz.h"

typedef struct {
    size_t n_points, k, n_clusters;
    int32_t *neighbors;
} problem;

static void check_measures(run *current, const cure_graph *graph, const problem *task,
                           const int32_t *labels) {
    for (size_t point = 0; point < task->n_points; point++) {
        assert(labels[point] >= -1 && labels[point] < (int32_t)task->n_clusters);
        record(current, labels[point]);
    }
    double *cuts = buffer(task->n_clusters, sizeof *cuts);
    double *volumes = buffer(task->n_clusters, sizeof *volumes);
    cure_graph_measure(graph, labels, task->n_clusters, cuts, volumes);
    for (size_t cluster = 0; cluster < task->n_clusters; cluster++) {
        assert(cuts[cluster] >= 0 && cuts[cluster] <= volumes[cluster] * (1 + 1e-9));
        record(current, cuts[cluster]);
    }
}

static cure_status flood_and_smooth(run *current, const cure_graph *graph, const problem *task) {
    int32_t *seeds = buffer(task->n_points, sizeof *seeds);
    int32_t *labels = buffer(task->n_points, sizeof *labels);
    size_t rarity = draw(&current->input, 0, 20);
    for (size_t point = 0; point < task->n_points; point++) {
        int32_t label = (int32_t)draw(&current->input, 0, task->n_clusters - 1);
        labels[point] = seeds[point] = draw(&current->input, 0, rarity) ? -1 : label;
    }
    cure_status status = cure_graph_flood(graph, labels, &current->watch);
    if (status != CURE_OK) return status;
    for (size_t i = 0; i < task->n_points * task->k; i++) {
        size_t point = i / task->k;
        assert(seeds[point] < 0 || labels[point] == seeds[point]);
        assert((labels[point] < 0) == (labels[task->neighbors[i]] < 0));
    }
    check_measures(current, graph, task, labels);
    status = cure_graph_smooth(graph, labels, task->n_clusters, &current->watch);
    if (status == CURE_OK) check_measures(current, graph, task, labels);
    return status;
}

cure_status fuzz_graph(run *current) {
    input *from = &current->input;
    cure_space space = draw_space(from);
    problem task = {.n_points = 1 + draw_row_count(from, space)};
    task.n_clusters = draw(from, 1, 8);
    double unit = draw_unit(from), spacing = (double)draw(from, 1, 40) / 4 * unit;
    const double *points = draw_points(from, task.n_points, space.n_features, unit);
    cure_lists lists;
    cure_status status = draw_lists(current, space, points, task.n_points, &lists);
    if (status != CURE_OK) return status;
    task.k = lists.length;
    task.neighbors = lists.neighbors;
    double *distances = buffer(task.n_points, task.k * sizeof *distances);
    for (size_t i = 0; i < task.n_points * task.k; i++)
        distances[i] = distance_of(space, lists.gaps[i]);

    cure_graph *graph;
    status = cure_graph_build(&graph, task.neighbors, distances, task.n_points, task.k, spacing,
                              &current->watch);
    if (status == CURE_OK) status = flood_and_smooth(current, graph, &task);
    cure_graph_free(graph);
    return status;
}
