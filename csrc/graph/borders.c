/* The borders between clusters: the weight that they cut, and smoothing them. */
#include <string.h>

#include "graph/graph.h"
#include "support/allocation.h"
#include "support/watch.h"

static bool is_on_border(const cure_neighborhoods *level, const int32_t *labels, size_t node) {
    const int32_t *neighbors = cure_neighbors_of(level, node);
    int32_t differences = 0; /* Without a branch, since most nodes have none. */
    for (size_t i = 0; i < level->n_edges; i++) differences |= labels[neighbors[i]] ^ labels[node];
    return differences != 0;
}

cure_status cure_measure_borders(const cure_neighborhoods *level, cure_range range,
                                 const int32_t *labels, const double *projections, double *cuts,
                                 double *spans, cure_watch *watch) {
    for (size_t node = range.first; node < range.end && cure_spend(watch, 32); node++) {
        if (!projections && !is_on_border(level, labels, node)) continue;
        const float *weights = cure_weights_of(level, node);
        for (size_t i = 0; i < level->n_edges; i++) {
            int32_t other = cure_neighbors_of(level, node)[i];
            /* An edge that both ends list comes up twice. */
            double weight = weights[i] < 0 ? -weights[i] : weights[i] / 2;
            if (labels[other] != labels[node]) {
                cuts[labels[node]] += weight;
                cuts[labels[other]] += weight;
            } else if (projections) {
                spans[labels[node]] += 2 * weight * fabs(projections[node] - projections[other]);
            }
        }
    }
    return cure_watch_status(watch);
}

/* A short random walk. Each node keeps only its likeliest label and that label's probability, so
 * the cost does not grow with the number of clusters. */
typedef struct {
    const cure_neighborhoods *level;
    int32_t *labels;
    const int32_t *sizes;
    double *spare;
    bool *is_active; /* Near a border. The other nodes cannot change. */
    double *probabilities;
    double *votes; /* For each cluster; zero between nodes. */
} walk;

static void take_votes(walk *state, size_t node) {
    const int32_t *neighbors = cure_neighbors_of(state->level, node);
    const float *weights = cure_weights_of(state->level, node);
    size_t n_edges = state->level->n_edges;
    int32_t *labels = state->labels, home = labels[node], winner = home;
    double degree = 0;
    for (size_t i = 0; i < n_edges; i++) {
        double weight = fabsf(weights[i]);
        state->votes[labels[neighbors[i]]] += weight * state->probabilities[neighbors[i]];
        degree += weight;
    }
    double most = state->votes[home];
    bool may_leave = state->spare[home] >= state->sizes[node];
    for (size_t i = 0; i < n_edges; i++) {
        double *votes = &state->votes[labels[neighbors[i]]];
        if (may_leave && *votes > most) {
            most = *votes;
            winner = labels[neighbors[i]];
        }
        *votes = 0;
    }
    state->spare[home] -= state->sizes[node];
    state->spare[winner] += state->sizes[node];
    labels[node] = winner;
    state->probabilities[node] = degree > 0 ? most / degree : 0;
    if (!is_on_border(state->level, labels, node) && winner == home) return;
    for (size_t i = 0; i < n_edges; i++) state->is_active[neighbors[i]] = true;
}

cure_status cure_smooth_borders(const cure_neighborhoods *level, int32_t *labels, size_t n_clusters,
                                const int32_t *sizes, double *spare, size_t n_rounds,
                                cure_watch *watch) {
    walk state = {.level = level,
                  .labels = labels,
                  .sizes = sizes,
                  .spare = spare,
                  .is_active = cure_allocate(level->n_nodes, sizeof(bool)),
                  .probabilities = cure_allocate(level->n_nodes, sizeof(double)),
                  .votes = cure_allocate(n_clusters, sizeof(double))};
    bool has_memory = state.is_active && state.probabilities && state.votes;
    if (has_memory) {
        memset(state.votes, 0, n_clusters * sizeof *state.votes);
        for (size_t node = 0; node < level->n_nodes && cure_spend(watch, 32); node++) {
            state.probabilities[node] = 1;
            state.is_active[node] = is_on_border(level, labels, node);
        }
        for (size_t round = 0; round < n_rounds; round++) {
            for (size_t node = 0; node < level->n_nodes && !watch->stopped; node++) {
                if (state.is_active[node] && cure_spend(watch, 256)) take_votes(&state, node);
            }
        }
    }
    cure_release(state.is_active);
    cure_release(state.probabilities);
    cure_release(state.votes);
    return has_memory ? cure_watch_status(watch) : CURE_NO_MEMORY;
}
