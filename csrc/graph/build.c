/* From neighbour lists to a weighted graph. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "graph/graph.h"
#include "support/allocation.h"
#include "support/watch.h"

/* From 1, or 0 if `other` is not among the point's neighbours. */
static uint8_t rank_of(const cure_neighborhoods *lists, size_t point, int32_t other) {
    const int32_t *neighbors = lists->neighbors + point * lists->n_neighbors;
    int32_t rank = 0;
    for (int32_t i = 0; i < (int32_t)lists->n_neighbors; i++) {
        rank += neighbors[i] == other ? i + 1 : 0;
    }
    return (uint8_t)rank;
}

/* Fills `ranks_back` with each point's rank in its neighbours' lists, and leaves in `starts` where
 * each point's edges end. A point has edges to its neighbours and to all others that list it. */
static void count_edges(cure_graph *graph, const cure_neighborhoods *lists, uint8_t *ranks_back,
                        cure_watch *watch) {
    size_t n_points = graph->n_points, k = lists->n_neighbors, *starts = graph->starts;
    for (size_t point = 0; point <= n_points; point++) starts[point] = 0;
    for (size_t point = 0; point < n_points && cure_spend(watch, 32 * k); point++) {
        for (size_t i = point * k; i < (point + 1) * k; i++) {
            size_t other = (size_t)lists->neighbors[i];
            if (lists->groups[other] != lists->groups[point]) continue;
            ranks_back[i] = rank_of(lists, other, (int32_t)point);
            starts[point]++;
            starts[other] += !ranks_back[i];
        }
    }
    for (size_t point = 1; point <= n_points; point++) starts[point] += starts[point - 1];
}

/* Ranks adapt to the local density, so they find thin gaps. Length discounts sparse noise.
 * Each point's edges fill from their end, which leaves `starts` at their beginning. */
static void weigh_edges(cure_graph *graph, const cure_neighborhoods *lists,
                        const uint8_t *ranks_back, cure_watch *watch) {
    size_t k = lists->n_neighbors, *starts = graph->starts;
    double by_rank[CURE_MAX_LIST + 1];
    for (size_t rank = 1; rank <= k; rank++) by_rank[rank] = 1 / sqrt(sqrt((double)rank));
    by_rank[0] = lists->one_sided * by_rank[k];
    for (size_t point = 0; point < graph->n_points && cure_spend(watch, 32 * k); point++) {
        for (size_t rank = 1, i = point * k; rank <= k; rank++, i++) {
            int32_t other = lists->neighbors[i];
            if (lists->groups[other] != lists->groups[point]) continue;
            double exact = by_rank[rank] * by_rank[ranks_back[i]] *
                           (lists->masses[point] * lists->masses[other]) /
                           (1 + lists->lengths[i] * lists->lengths[i]);
            float weight = exact > FLT_MIN ? (float)exact : FLT_MIN;
            graph->edges[--starts[point]] = (cure_edge){other, weight};
            if (!ranks_back[i]) graph->edges[--starts[other]] = (cure_edge){(int32_t)point, weight};
        }
    }
}

static void sum_degrees(cure_graph *graph, cure_watch *watch) {
    for (size_t point = 0; point < graph->n_points && cure_spend(watch, 32); point++) {
        double degree = 0;
        CURE_FOR_EDGES(edge, graph, point) degree += edge->weight;
        graph->degrees[point] = degree;
        graph->mean_degree += degree / (double)graph->n_points;
    }
}

cure_status cure_graph_build(cure_graph **graph, const cure_neighborhoods *lists,
                             cure_watch *watch) {
    size_t n_points = lists->n_points, k = lists->n_neighbors;
    *graph = malloc(sizeof **graph);
    if (!*graph) return CURE_NO_MEMORY;
    **graph = (cure_graph){.n_points = n_points,
                           .starts = cure_allocate(n_points + 1, sizeof(size_t)),
                           .edges = cure_allocate(n_points, 2 * k * sizeof(cure_edge)),
                           .degrees = cure_allocate(n_points, sizeof(double))};
    uint8_t *ranks_back = cure_allocate(n_points, k);
    bool has_memory = (*graph)->starts && (*graph)->edges && (*graph)->degrees && ranks_back;
    if (has_memory) { /* After an interruption, the later steps visit no point. */
        count_edges(*graph, lists, ranks_back, watch);
        weigh_edges(*graph, lists, ranks_back, watch);
        sum_degrees(*graph, watch);
    }
    cure_release(ranks_back);
    return has_memory ? cure_watch_status(watch) : CURE_NO_MEMORY;
}

void cure_graph_free(cure_graph *graph) {
    if (!graph) return;
    cure_release(graph->starts);
    cure_release(graph->edges);
    cure_release(graph->degrees);
    free(graph);
}
