/* The borders between clusters: the weight that they cut, and smoothing them. */
#include <string.h>

#include "graph/graph.h"
#include "support/allocation.h"
#include "support/watch.h"

static bool is_on_border(const cure_graph *graph, const int32_t *labels, size_t point) {
    int32_t differences = 0; /* Without a branch, since most points have none. */
    CURE_FOR_EDGES(edge, graph, point) differences |= labels[edge->to] ^ labels[point];
    return differences != 0;
}

double cure_graph_cut(const cure_graph *graph, const int32_t *labels) {
    double cut = 0;
    for (size_t point = 0; point < graph->n_points; point++) {
        if (!is_on_border(graph, labels, point)) continue;
        CURE_FOR_EDGES(edge, graph, point) {
            cut += (labels[edge->to] != labels[point]) * (double)edge->weight;
        }
    }
    return cut;
}

/* A short random walk. Each point keeps only its likeliest label and that label's probability, so
 * the cost does not grow with the number of clusters. */
typedef struct {
    const cure_graph *graph;
    int32_t *labels;
    const int32_t *sizes;
    double *spare;
    bool *is_active; /* Near a border. The other points cannot change. */
    double *probabilities;
    double *votes; /* For each cluster; zero between points. */
} walk;

static void take_votes(walk *state, size_t point) {
    int32_t *labels = state->labels, home = labels[point], winner = home;
    CURE_FOR_EDGES(edge, state->graph, point) {
        state->votes[labels[edge->to]] += (double)edge->weight * state->probabilities[edge->to];
    }
    double most = state->votes[home];
    bool may_leave = state->spare[home] >= state->sizes[point];
    CURE_FOR_EDGES(edge, state->graph, point) {
        double *votes = &state->votes[labels[edge->to]];
        if (may_leave && *votes > most) most = *votes, winner = labels[edge->to];
        *votes = 0;
    }
    state->spare[home] -= state->sizes[point];
    state->spare[winner] += state->sizes[point];
    labels[point] = winner;
    state->probabilities[point] = most / state->graph->degrees[point];
    /* A point this sure of its label hardly changes its neighbours' votes. */
    if (winner == home && state->probabilities[point] > 0.9) return;
    CURE_FOR_EDGES(edge, state->graph, point) state->is_active[edge->to] = true;
}

cure_status cure_graph_smooth(const cure_graph *graph, int32_t *labels, size_t n_clusters,
                              const int32_t *sizes, double *spare, size_t n_rounds,
                              cure_watch *watch) {
    walk state = {.graph = graph,
                  .labels = labels,
                  .sizes = sizes,
                  .spare = spare,
                  .is_active = cure_allocate(graph->n_points, sizeof(bool)),
                  .probabilities = cure_allocate(graph->n_points, sizeof(double)),
                  .votes = cure_allocate(n_clusters, sizeof(double))};
    bool has_memory = state.is_active && state.probabilities && state.votes;
    if (has_memory) {
        memset(state.votes, 0, n_clusters * sizeof *state.votes);
        for (size_t point = 0; point < graph->n_points && cure_spend(watch, 32); point++) {
            state.probabilities[point] = 1;
            state.is_active[point] = is_on_border(graph, labels, point);
        }
        for (size_t round = 0; round < n_rounds; round++) {
            for (size_t point = 0; point < graph->n_points && !watch->stopped; point++) {
                if (state.is_active[point] && cure_spend(watch, 256)) take_votes(&state, point);
            }
        }
    }
    cure_release(state.is_active);
    cure_release(state.probabilities);
    cure_release(state.votes);
    return has_memory ? cure_watch_status(watch) : CURE_NO_MEMORY;
}
