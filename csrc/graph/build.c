/* One level's graph: its own edges, and those that it inherits from the finer level. */
#include <stdlib.h>
#include <string.h>

#include "graph/graph.h"
#include "support/allocation.h"
#include "support/platform.h"
#include "support/watch.h"

/* Adds each node's number of edges to starts[node + 1]. Returns the sum of all degrees. */
static double count_edges(cure_graph *graph, const cure_neighborhoods *level, cure_watch *watch) {
    double total = 0;
    for (size_t node = 0; node < level->n_nodes && cure_spend(watch, 32); node++) {
        const int32_t *neighbors = cure_neighbors_of(level, node);
        const float *weights = cure_weights_of(level, node);
        float own = 0;
        for (size_t i = 0, n_edges = level->n_edges; i < n_edges; i++) {
            graph->starts[neighbors[i] + 1] += weights[i] < 0;
            own += fabsf(weights[i]) * (float)(1 + (weights[i] < 0));
        }
        graph->starts[node + 1] += level->n_edges;
        total += own;
    }
    return total;
}

cure_status cure_graph_start(cure_graph **result, const cure_sources *sources, double *total,
                             cure_watch *watch) {
    size_t n_nodes = sources->level->n_nodes;
    const cure_graph *finer = sources->finer;
    cure_graph *graph = *result = malloc(sizeof *graph);
    if (!graph) return CURE_NO_MEMORY;
    *graph = (cure_graph){.n_nodes = n_nodes,
                          .starts = cure_allocate(n_nodes + 1, sizeof(size_t)),
                          .counts = cure_allocate(n_nodes, sizeof(int32_t))};
    if (!graph->starts || !graph->counts) return CURE_NO_MEMORY;
    memset(graph->starts, 0, (n_nodes + 1) * sizeof(size_t));
    memset(graph->counts, 0, n_nodes * sizeof(int32_t));

    *total = count_edges(graph, sources->level, watch);
    for (size_t node = 0; finer && node < finer->n_nodes; node++) {
        graph->starts[sources->parents[node] + 1] += (size_t)finer->counts[node];
    }
    for (size_t node = 0; node < n_nodes; node++) graph->starts[node + 1] += graph->starts[node];
    graph->edges = cure_allocate(graph->starts[n_nodes] + 1, sizeof(cure_edge));
    return graph->edges ? cure_watch_status(watch) : CURE_NO_MEMORY;
}

static cure_edge make_edge(const cure_sources *sources, size_t from, size_t to, float listed) {
    double weight = fabsf(listed) * sources->scale;
    double radius = (sources->radii[from] + sources->radii[to]) / 2;
    return (cure_edge){(int32_t)to, (float)weight, (float)(weight * radius)};
}

/* A node's own edges come first, then those that only other nodes list, in the order of those. */
static void add_listed_edges(cure_graph *graph, const cure_sources *sources, cure_range range,
                             cure_watch *watch) {
    const cure_neighborhoods *level = sources->level;
    size_t n_edges = level->n_edges;
    for (size_t node = range.first; node < range.end && cure_spend(watch, 64); node++) {
        const int32_t *neighbors = cure_neighbors_of(level, node);
        const float *weights = cure_weights_of(level, node);
        cure_edge *edges = graph->edges + graph->starts[node];
        size_t count = 0;
        for (; count < n_edges && weights[count] != 0; count++) {
            edges[count] = make_edge(sources, node, (size_t)neighbors[count], weights[count]);
        }
        graph->counts[node] = (int32_t)count;
    }
    for (size_t node = 0; node < level->n_nodes && cure_spend(watch, 64); node++) {
        const int32_t *neighbors = cure_neighbors_of(level, node);
        const float *weights = cure_weights_of(level, node);
        unsigned entries = 0; /* As bits, which spares a branch for each entry. */
        for (size_t i = 0; i < n_edges; i++) {
            entries |= (unsigned)((weights[i] < 0) & cure_is_in(range, neighbors[i])) << i;
        }
        for (; entries; entries &= entries - 1) {
            unsigned i = cure_lowest_bit(entries);
            size_t other = (size_t)neighbors[i];
            size_t place = graph->starts[other] + (size_t)graph->counts[other]++;
            graph->edges[place] = make_edge(sources, other, node, weights[i]);
        }
    }
}

static void add_to_nodes(const cure_graph *graph, cure_range range, cure_node *nodes,
                         cure_watch *watch) {
    for (size_t node = range.first; node < range.end && cure_spend(watch, 32); node++) {
        const cure_edge *edges = graph->edges + graph->starts[node];
        cure_node sums = nodes[node];
        for (int32_t i = 0; i < graph->counts[node]; i++) {
            sums.volume += edges[i].weight;
            sums.radius_sum += edges[i].radius_sum;
        }
        nodes[node] = sums;
    }
}

static void inherit_edges(cure_graph *graph, const cure_sources *sources, cure_range range,
                          cure_watch *watch) {
    const cure_graph *finer = sources->finer;
    for (size_t node = 0; node < finer->n_nodes && cure_spend(watch, 32); node++) {
        int32_t parent = sources->parents[node];
        if (!cure_is_in(range, parent)) continue;
        const cure_edge *old_edges = finer->edges + finer->starts[node];
        cure_edge *edges = graph->edges + graph->starts[parent];
        int32_t count = graph->counts[parent];
        for (int32_t i = 0, n_old = finer->counts[node]; i < n_old; i++) {
            edges[count] = old_edges[i];
            edges[count].to = sources->parents[old_edges[i].to];
            count += edges[count].to != parent;
        }
        graph->counts[parent] = count;
    }
}

cure_status cure_graph_fill(cure_graph *graph, const cure_sources *sources, cure_range range,
                            cure_node *nodes, cure_watch *watch) {
    /* After an interruption, these spans visit no node. */
    add_listed_edges(graph, sources, range, watch);
    add_to_nodes(graph, range, nodes, watch);
    if (sources->finer) inherit_edges(graph, sources, range, watch);
    return cure_watch_status(watch);
}

size_t cure_graph_capacity(const cure_graph *graph) { return graph->starts[graph->n_nodes]; }

void cure_graph_free(cure_graph *graph) {
    if (!graph) return;
    cure_release(graph->starts);
    cure_release(graph->counts);
    cure_release(graph->edges);
    free(graph);
}
