/* An undirected graph. Every edge is listed at both ends, with the same positive weight. */
#ifndef CURE_GRAPH_H
#define CURE_GRAPH_H

#include "cure.h"

typedef struct {
    int32_t to;
    float weight;
} cure_edge;

struct cure_graph {
    size_t n_points;
    size_t *starts; /* Point i has edges[starts[i]] up to edges[starts[i + 1]]. */
    cure_edge *edges;
    double *degrees; /* The weight of each point's edges. */
    double mean_degree;
};

#define CURE_FOR_EDGES(edge, graph, point)                                                         \
    for (const cure_edge *edge = (graph)->edges + (graph)->starts[point],                          \
                         *edge##_end = (graph)->edges + (graph)->starts[(point) + 1];              \
         edge < edge##_end; edge++)

#endif
