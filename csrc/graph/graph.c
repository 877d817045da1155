/* Building the neighbour graph, flooding it, and measuring a cut. */
#include "graph/graph.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "support/allocation.h"
#include "support/heap.h"
#include "support/watch.h"

typedef struct {
    const int32_t *neighbors;
    const double *distances;
    size_t k;
    double spacing;
} neighbor_lists;

/* From 1 to k, or 0 if `other` is not among the point's neighbours. */
static size_t rank_of(const neighbor_lists *lists, size_t point, size_t other) {
    const int32_t *neighbors = lists->neighbors + point * lists->k;
    size_t rank = 0;
    for (size_t i = 0; i < lists->k; i++) {
        rank += (size_t)(neighbors[i] == (int32_t)other) * (i + 1);
    }
    return rank;
}

/* Ranks adapt to the local density, so they find thin gaps. Length discounts sparse noise. */
static float weigh(const neighbor_lists *lists, size_t rank, size_t rank_back, double length) {
    double affinity =
        rank_back ? 2 / sqrt((double)(rank * rank_back)) : 1 / sqrt((double)(rank * 2 * lists->k));
    double stretch = length / lists->spacing, weight = affinity / (1 + stretch * stretch);
    return weight > FLT_MIN ? (float)weight : FLT_MIN;
}

/* A point's edges go to those that list it one-sidedly, and to its own neighbours. */
static void connect(cure_graph *graph, const neighbor_lists *lists, uint8_t *ranks_back,
                    cure_watch *watch) {
    size_t n_points = graph->n_points, k = lists->k, *starts = graph->starts;
    for (size_t point = 0; point < n_points; point++) starts[point] = k;
    for (size_t point = 0; point < n_points; point++) {
        for (size_t i = point * k; i < (point + 1) * k; i++) {
            size_t other = (size_t)lists->neighbors[i];
            ranks_back[i] = (uint8_t)rank_of(lists, other, point);
            starts[other] += !ranks_back[i];
        }
        if (!cure_spend(watch, 32 * k)) return;
    }
    for (size_t point = 1; point < n_points; point++) starts[point] += starts[point - 1];
    starts[n_points] = starts[n_points - 1];
    /* Each list fills from its end, which leaves `starts` at its beginning. */
    for (size_t point = 0; point < n_points && cure_spend(watch, 32 * k); point++) {
        for (size_t rank = 1, i = point * k; rank <= k; rank++, i++) {
            int32_t other = lists->neighbors[i];
            float weight = weigh(lists, rank, ranks_back[i], lists->distances[i]);
            graph->edges[--starts[point]] = (cure_edge){other, weight};
            if (!ranks_back[i]) graph->edges[--starts[other]] = (cure_edge){(int32_t)point, weight};
        }
    }
    for (size_t point = 0; point < n_points && cure_spend(watch, 2 * k); point++) {
        graph->degrees[point] = 0;
        CURE_FOR_EDGES(edge, graph, point) graph->degrees[point] += edge->weight;
    }
}

cure_status cure_graph_build(cure_graph **graph, const int32_t *neighbors, const double *distances,
                             size_t n_points, size_t k, double spacing, cure_watch *watch) {
    *graph = malloc(sizeof **graph);
    if (!*graph) return CURE_NO_MEMORY;
    **graph = (cure_graph){.n_points = n_points,
                           .starts = cure_allocate(n_points + 1, sizeof(size_t)),
                           .edges = cure_allocate(n_points, 2 * k * sizeof(cure_edge)),
                           .degrees = cure_allocate(n_points, sizeof(double))};
    uint8_t *ranks_back = cure_allocate(n_points, k);
    bool has_memory = (*graph)->starts && (*graph)->edges && (*graph)->degrees && ranks_back;
    if (has_memory) {
        connect(*graph, &(neighbor_lists){neighbors, distances, k, spacing}, ranks_back, watch);
    }
    cure_release(ranks_back);
    return has_memory ? cure_watch_status(watch) : CURE_NO_MEMORY;
}

/* Prim's algorithm from all clusters at once. An item is an edge into an unlabelled point. */
typedef struct {
    cure_heap heap;
    float *heaviest; /* The best edge offered to each unlabelled point. */
} flood_front;

static void offer(flood_front *front, size_t point, int32_t label, float weight) {
    if (weight <= front->heaviest[point]) return;
    front->heaviest[point] = weight;
    cure_heap_push(&front->heap,
                   (cure_item){cure_key_of(-weight), (uint64_t)point << 32 | (uint32_t)label});
}

static void flood(const cure_graph *graph, int32_t *labels, flood_front *front, cure_watch *watch) {
    for (size_t point = 0; point < graph->n_points; point++) {
        if (labels[point] >= 0) continue;
        cure_edge best = {0, 0};
        CURE_FOR_EDGES(edge, graph, point) {
            if ((labels[edge->to] >= 0) & (edge->weight > best.weight)) best = *edge;
        }
        front->heaviest[point] = 0;
        offer(front, point, labels[best.to], best.weight);
        if (!cure_spend(watch, 128)) return;
    }
    while (front->heap.count && cure_spend(watch, 256)) {
        uint64_t tag = front->heap.items[0].tag;
        cure_heap_pop(&front->heap);
        size_t point = tag >> 32;
        if (labels[point] >= 0) continue;
        labels[point] = (int32_t)(tag & UINT32_MAX);
        CURE_FOR_EDGES(edge, graph, point) {
            if (labels[edge->to] < 0) offer(front, (size_t)edge->to, labels[point], edge->weight);
        }
    }
}

cure_status cure_graph_flood(const cure_graph *graph, int32_t *labels, cure_watch *watch) {
    /* No edge is offered from both ends. */
    flood_front front = {
        .heap.items = cure_allocate(graph->starts[graph->n_points] / 2 + 1, sizeof(cure_item)),
        .heaviest = cure_allocate(graph->n_points, sizeof(float))};
    bool has_memory = front.heap.items && front.heaviest;
    if (has_memory) flood(graph, labels, &front, watch);
    cure_release(front.heap.items);
    cure_release(front.heaviest);
    return has_memory ? cure_watch_status(watch) : CURE_NO_MEMORY;
}

void cure_graph_measure(const cure_graph *graph, const int32_t *labels, size_t n_clusters,
                        double *cuts, double *volumes) {
    for (size_t cluster = 0; cluster < n_clusters; cluster++) cuts[cluster] = volumes[cluster] = 0;
    for (size_t point = 0; point < graph->n_points; point++) {
        int32_t label = labels[point];
        if (label < 0) continue;
        volumes[label] += graph->degrees[point];
        if (!cure_is_on_border(graph, labels, point)) continue;
        double cut = 0;
        CURE_FOR_EDGES(edge, graph, point) {
            cut += (labels[edge->to] != label) * (double)edge->weight;
        }
        cuts[label] += cut;
    }
}

void cure_graph_free(cure_graph *graph) {
    if (!graph) return;
    cure_release(graph->starts);
    cure_release(graph->edges);
    cure_release(graph->degrees);
    free(graph);
}
