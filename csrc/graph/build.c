/* One level's graph: its own edges, and those that it inherits from the finer level. */
#include <stdlib.h>
#include <string.h>

#include "graph/graph.h"
#include "support/allocation.h"
#include "support/watch.h"

/* Adds each node's number of edges to starts[node + 1]. Returns the sum of all degrees. */
static double count_edges(cure_graph *graph, const cure_neighborhoods *level, cure_watch *watch) {
    double total = 0;
    for (size_t node = 0; node < level->n_nodes && cure_spend(watch, 32); node++) {
        const float *weights = cure_weights_of(level, node);
        float own = 0;
        for (size_t i = 0; i < level->n_edges; i++) {
            graph->starts[cure_neighbors_of(level, node)[i] + 1] += weights[i] < 0;
            own += fabsf(weights[i]) * (float)(1 + (weights[i] < 0));
        }
        graph->starts[node + 1] += level->n_edges;
        total += own;
    }
    return total;
}

static void append(cure_graph *graph, size_t node, cure_edge edge) {
    graph->edges[graph->starts[node] + (size_t)graph->counts[node]++] = edge;
}

static void add_listed_edges(cure_graph *graph, const cure_neighborhoods *level,
                             const cure_node *nodes, double scale, cure_watch *watch) {
    for (size_t node = 0; node < level->n_nodes && cure_spend(watch, 128); node++) {
        float *weights = cure_weights_of(level, node);
        double radius = nodes[node].radii / nodes[node].volume;
        for (size_t i = 0; i < level->n_edges && weights[i] != 0; i++) {
            int32_t other = cure_neighbors_of(level, node)[i];
            weights[i] = (float)(weights[i] * scale);
            float weight = fabsf(weights[i]);
            float radii = (float)(weight * (radius + nodes[other].radii / nodes[other].volume) / 2);
            append(graph, node, (cure_edge){other, weight, radii});
            if (weights[i] > 0) continue;
            append(graph, (size_t)other, (cure_edge){(int32_t)node, weight, radii});
        }
    }
}

static void add_to_nodes(const cure_graph *graph, cure_node *nodes, cure_watch *watch) {
    for (size_t node = 0; node < graph->n_nodes && cure_spend(watch, 32); node++) {
        const cure_edge *edges = graph->edges + graph->starts[node];
        cure_node sums = nodes[node];
        for (int32_t i = 0; i < graph->counts[node]; i++) {
            sums.volume += edges[i].weight;
            sums.radii += edges[i].radii;
        }
        nodes[node] = sums;
    }
}

static void inherit_edges(cure_graph *graph, const cure_graph *finer, const int32_t *parents,
                          cure_watch *watch) {
    for (size_t node = 0; node < finer->n_nodes && cure_spend(watch, 32); node++) {
        for (size_t i = 0; i < (size_t)finer->counts[node]; i++) {
            cure_edge edge = finer->edges[finer->starts[node] + i];
            edge.to = parents[edge.to];
            if (edge.to != parents[node]) append(graph, (size_t)parents[node], edge);
        }
    }
}

cure_status cure_graph_build(cure_graph **result, const cure_neighborhoods *level, cure_node *nodes,
                             double mean_degree, const cure_graph *finer, const int32_t *parents,
                             cure_watch *watch) {
    size_t n_nodes = level->n_nodes;
    cure_graph *graph = *result = malloc(sizeof *graph);
    if (!graph) return CURE_NO_MEMORY;
    *graph = (cure_graph){.n_nodes = n_nodes,
                          .starts = cure_allocate(n_nodes + 1, sizeof(size_t)),
                          .counts = cure_allocate(n_nodes, sizeof(int32_t))};
    if (!graph->starts || !graph->counts) return CURE_NO_MEMORY;
    memset(graph->starts, 0, (n_nodes + 1) * sizeof(size_t));
    memset(graph->counts, 0, n_nodes * sizeof(int32_t));

    double total = count_edges(graph, level, watch);
    for (size_t node = 0; finer && node < finer->n_nodes; node++) {
        graph->starts[parents[node] + 1] += (size_t)finer->counts[node];
    }
    for (size_t node = 0; node < n_nodes; node++) graph->starts[node + 1] += graph->starts[node];
    graph->edges = cure_allocate(graph->starts[n_nodes] + 1, sizeof(cure_edge));
    if (!graph->edges) return CURE_NO_MEMORY;

    /* After an interruption, these steps visit no node. */
    add_listed_edges(graph, level, nodes, total ? mean_degree * (double)n_nodes / total : 0, watch);
    add_to_nodes(graph, nodes, watch);
    if (finer) inherit_edges(graph, finer, parents, watch);
    return cure_watch_status(watch);
}

void cure_graph_free(cure_graph *graph) {
    if (!graph) return;
    cure_release(graph->starts);
    cure_release(graph->counts);
    cure_release(graph->edges);
    free(graph);
}
