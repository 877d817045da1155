/* An undirected graph. Every edge is listed at both ends, and two nodes may have several. */
#ifndef CURE_GRAPH_H
#define CURE_GRAPH_H

#include <math.h>

#include "cure.h"

typedef struct {
    int32_t to;
    float weight, radius_sum; /* As for a cure_node. */
} cure_edge;

struct cure_graph {
    size_t n_nodes;
    size_t *starts;  /* Node i has room from edges[starts[i]] up to edges[starts[i + 1]], */
    int32_t *counts; /* of which it uses the first counts[i]. */
    cure_edge *edges;
};

static inline const int32_t *cure_neighbors_of(const cure_neighborhoods *level, size_t node) {
    return level->lists.neighbors + node * level->lists.length;
}

static inline float *cure_weights_of(const cure_neighborhoods *level, size_t node) {
    return level->weights + node * level->n_edges;
}

static inline bool cure_is_in(cure_range range, int32_t node) {
    return (uint32_t)node - (uint32_t)range.first < (uint32_t)(range.end - range.first);
}

static inline double cure_distance_of(double gap, double p) { return p == 2 ? sqrt(gap) : gap; }

#endif
