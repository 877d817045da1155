/* Smoothing the borders between clusters: a few rounds of diffusion wear away their wrinkles, and
 * then single points change sides for as long as that lowers the normalised cut.
 *
 * Flooding leaves no edge between a labelled point and an unlabelled one. */
#include <string.h>

#include "support/allocation.h"
#include "graph/graph.h"
#include "support/watch.h"

enum { DIFFUSION_ROUNDS = 4, MOST_SWEEPS = 20 };

typedef struct {
    const cure_graph *graph;
    int32_t *labels;
    bool *is_active;    /* Near a border. The other points cannot change. */
    double *confidence; /* For each point, the lead of its label over the runner-up. */
    double *pulls;      /* For each cluster; zero between points. */
    double *cuts, *volumes;
} smoothing;

static void activate_neighbors(smoothing *state, size_t point) {
    CURE_FOR_EDGES(edge, state->graph, point) state->is_active[edge->to] = true;
}

/* Keeping only the lead makes the cost independent of the number of clusters. Between two clusters
 * it is plain diffusion of +1 and -1. */
static void diffuse(smoothing *state, size_t point) {
    CURE_FOR_EDGES(edge, state->graph, point) {
        state->pulls[state->labels[edge->to]] += edge->weight * state->confidence[edge->to];
    }
    int32_t winner = state->labels[point];
    double strongest = state->pulls[winner], runner_up = 0;
    state->pulls[winner] = 0;
    CURE_FOR_EDGES(edge, state->graph, point) {
        int32_t label = state->labels[edge->to];
        double pull = state->pulls[label];
        state->pulls[label] = 0;
        if (pull > strongest) {
            runner_up = strongest;
            strongest = pull;
            winner = label;
        } else if (pull > runner_up) {
            runner_up = pull;
        }
    }
    state->labels[point] = winner;
    state->confidence[point] = (strongest - runner_up) / state->graph->degrees[point];
    /* Doubt that faint would tip no neighbour. */
    if (state->confidence[point] < 0.9) activate_neighbors(state, point);
}

/* The change in a cluster's share of the normalised cut if it gains (+1) or loses (-1) a point. */
static double change_for(const smoothing *state, int32_t cluster, double degree, double sign) {
    double cut = state->cuts[cluster], volume = state->volumes[cluster];
    return (cut + sign * (degree - 2 * state->pulls[cluster])) / (volume + sign * degree) -
           cut / volume;
}

static void transfer(smoothing *state, int32_t cluster, double degree, double sign) {
    state->cuts[cluster] += sign * (degree - 2 * state->pulls[cluster]);
    state->volumes[cluster] += sign * degree;
}

/* Returns whether the point moved. */
static bool move_if_better(smoothing *state, size_t point) {
    int32_t home = state->labels[point], best = home;
    double degree = state->graph->degrees[point];
    if (state->volumes[home] < 2 * degree) return false;
    CURE_FOR_EDGES(edge, state->graph, point) state->pulls[state->labels[edge->to]] += edge->weight;
    double lowest = -change_for(state, home, degree, -1);
    CURE_FOR_EDGES(edge, state->graph, point) {
        int32_t label = state->labels[edge->to];
        if (label == home || label == best) continue;
        double change = change_for(state, label, degree, +1);
        if (change < lowest) {
            lowest = change;
            best = label;
        }
    }
    if (best != home) {
        transfer(state, home, degree, -1);
        transfer(state, best, degree, +1);
        state->labels[point] = best;
        activate_neighbors(state, point);
    }
    CURE_FOR_EDGES(edge, state->graph, point) state->pulls[state->labels[edge->to]] = 0;
    return best != home;
}

static void smooth(smoothing *state, size_t n_clusters, cure_watch *watch) {
    size_t n_points = state->graph->n_points;
    memset(state->pulls, 0, n_clusters * sizeof *state->pulls);
    for (size_t point = 0; point < n_points; point++) {
        state->confidence[point] = 1;
        state->is_active[point] = cure_is_on_border(state->graph, state->labels, point);
    }
    for (int round = 0; round < DIFFUSION_ROUNDS; round++) {
        for (size_t point = 0; point < n_points; point++) {
            if (state->is_active[point] && cure_spend(watch, 256)) diffuse(state, point);
        }
    }
    cure_graph_measure(state->graph, state->labels, n_clusters, state->cuts, state->volumes);
    bool moved = true;
    for (int sweep = 0; moved && sweep < MOST_SWEEPS; sweep++) {
        moved = false;
        for (size_t point = 0; point < n_points; point++) {
            if (!state->is_active[point] || !cure_spend(watch, 256)) continue;
            state->is_active[point] = false;
            moved |= move_if_better(state, point);
        }
    }
}

cure_status cure_graph_smooth(const cure_graph *graph, int32_t *labels, size_t n_clusters,
                              cure_watch *watch) {
    double *totals = cure_allocate(n_clusters, 3 * sizeof *totals);
    smoothing state = {.graph = graph,
                       .labels = labels,
                       .is_active = cure_allocate(graph->n_points, sizeof(bool)),
                       .confidence = cure_allocate(graph->n_points, sizeof(double))};
    bool has_memory = totals && state.is_active && state.confidence;
    if (has_memory) {
        state.pulls = totals;
        state.cuts = totals + n_clusters;
        state.volumes = totals + 2 * n_clusters;
        smooth(&state, n_clusters, watch);
    }
    cure_release(totals);
    cure_release(state.is_active);
    cure_release(state.confidence);
    return has_memory ? cure_watch_status(watch) : CURE_NO_MEMORY;
}
