/* The neighbour graph: its links are a spanning forest of the parts, its cut is that of the lists,
 * and smoothing keeps labels in range and takes no more from a cluster than it can spare. */
#include <math.h>
#include <string.h>

#include "fuzz.h"

/* Mostly of one magnitude, and sometimes from the whole range that the core allows. */
static double *draw_positives(input *from, size_t count, size_t max_exponent) {
    double *values = buffer(count, sizeof *values);
    size_t spread = draw(from, 0, 3) ? 1 : max_exponent;
    for (size_t i = 0; i < count; i++) {
        values[i] = ldexp(1, (int)draw(from, 0, 2 * spread) - (int)spread);
    }
    return values;
}

/* Whether entry i of the lists makes an edge whose ends have different labels. */
static bool crosses(const cure_neighborhoods *lists, size_t i, const int32_t *labels) {
    size_t point = i / lists->n_neighbors, other = (size_t)lists->neighbors[i];
    return lists->groups[point] == lists->groups[other] && labels[point] != labels[other];
}

static bool has_edge(const cure_neighborhoods *lists, int32_t a, int32_t b) {
    size_t k = lists->n_neighbors;
    bool is_listed = false;
    for (size_t rank = 0; rank < k; rank++) {
        is_listed |= lists->neighbors[(size_t)a * k + rank] == b;
        is_listed |= lists->neighbors[(size_t)b * k + rank] == a;
    }
    return is_listed && lists->groups[a] == lists->groups[b];
}

/* Returns whether any edge is cut. */
static bool check_cut(run *current, const cure_graph *graph, const cure_neighborhoods *lists,
                      const int32_t *labels) {
    bool is_cut = false;
    for (size_t i = 0; i < lists->n_points * lists->n_neighbors; i++) {
        is_cut |= crosses(lists, i, labels);
    }
    double cut = cure_graph_cut(graph, labels);
    assert(is_cut ? cut > 0 && isfinite(cut) : cut == 0);
    record(current, cut);
    return is_cut;
}

static cure_status check_links(run *current, const cure_graph *graph,
                               const cure_neighborhoods *lists) {
    input *from = &current->input;
    size_t n_points = lists->n_points, n_parts = draw(from, 1, n_points), n_links;
    int32_t *parts = draw_numbers(from, n_points, 0, (int32_t)n_parts - 1);
    for (size_t part = 0; part < n_parts; part++) parts[part] = (int32_t)part;
    cure_linking linking = {n_parts, parts, draw_positives(from, n_points, 100), false};
    linking.pools_sides = draw(from, 0, 1);
    cure_link *links = buffer(n_parts, sizeof *links);
    int32_t *ends = buffer(2 * n_parts, sizeof *ends);
    cure_status status = cure_graph_link(graph, &linking, links, ends, &n_links, &current->watch);
    if (status != CURE_OK) return status;

    /* Each link is an edge between two clusters, and after the last there is no such edge. */
    assert(n_links < n_parts);
    for (size_t i = 0; i < n_links; i++) {
        int32_t a = ends[2 * i], b = ends[2 * i + 1];
        assert(has_edge(lists, a, b) && parts[a] != parts[b]);
        rename_all(parts, n_points, parts[a], parts[b]);
        cure_link link = links[i];
        assert(link.cut > 0 && link.cut <= fmin(link.volumes[0], link.volumes[1]) * (1 + 1e-9));
        assert(link.volumes[0] + link.volumes[1] <= (double)n_points * (1 + 1e-9));
        assert(link.cost > 0 && isfinite(link.cost));
        assert(link.closeness > 0 && isfinite(link.closeness));
        record(current, link.cost);
    }
    bool is_cut = check_cut(current, graph, lists, parts);
    assert(!is_cut);
    return CURE_OK;
}

static cure_status check_smoothing(run *current, const cure_graph *graph,
                                   const cure_neighborhoods *lists) {
    input *from = &current->input;
    size_t n_points = lists->n_points, n_clusters = draw(from, 1, 8), n_rounds = draw(from, 0, 4);
    const int32_t *sizes = draw_numbers(from, n_points, 1, 5);
    const int32_t *before = draw_numbers(from, n_points, 0, (int32_t)n_clusters - 1);
    int32_t *labels = memcpy(buffer(n_points, sizeof *labels), before, n_points * sizeof *labels);
    double *spare = buffer(n_clusters, sizeof *spare), *left = buffer(n_clusters, sizeof *left);
    for (size_t i = 0; i < n_clusters; i++) left[i] = spare[i] = (double)draw(from, 0, 60) / 2;
    bool had_border = check_cut(current, graph, lists, labels);
    cure_status status =
        cure_graph_smooth(graph, labels, n_clusters, sizes, spare, n_rounds, &current->watch);
    if (status != CURE_OK) return status;
    for (size_t point = 0; point < n_points; point++) {
        assert(labels[point] >= 0 && labels[point] < (int32_t)n_clusters);
        assert(labels[point] == before[point] || (had_border && n_rounds > 0));
        left[before[point]] -= sizes[point];
        left[labels[point]] += sizes[point];
        record(current, labels[point]);
    }
    for (size_t i = 0; i < n_clusters; i++) assert(spare[i] >= 0 && spare[i] == left[i]);
    check_cut(current, graph, lists, labels);
    return CURE_OK;
}

cure_status fuzz_graph(run *current) {
    input *from = &current->input;
    cure_space space = draw_space(from);
    size_t n_points = 1 + draw_row_count(from, space);
    double unit = draw_unit(from), spacing = (double)draw(from, 1, 40) / 4 * unit;
    const double *points = draw_points(from, n_points, space.n_features, unit);
    cure_lists found;
    cure_status status = draw_lists(current, space, points, n_points, &found);
    if (status != CURE_OK) return status;
    for (size_t i = 0; i < n_points * found.length; i++) {
        found.gaps[i] = distance_of(space, found.gaps[i]) / spacing;
    }
    cure_neighborhoods lists = {n_points, found.length, found.neighbors, .lengths = found.gaps};
    lists.masses = draw_positives(from, n_points, 30);
    lists.groups = draw_numbers(from, n_points, 0, (int32_t)draw(from, 0, 3));
    lists.one_sided = (double)draw(from, 1, 16) / 16;

    cure_graph *graph;
    status = cure_graph_build(&graph, &lists, &current->watch);
    if (status == CURE_OK) status = check_links(current, graph, &lists);
    if (status == CURE_OK) status = check_smoothing(current, graph, &lists);
    cure_graph_free(graph);
    return status;
}
