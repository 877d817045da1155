/* The weights of a level's edges. Ranks adapt to the local density, so they find thin valleys.
 * Length discounts sparse noise. */
#include "graph/graph.h"
#include "support/watch.h"

/* From 1, or 0 if the node has no edge of its own to `other`. */
static int32_t rank_of(const cure_neighborhoods *level, size_t node, int32_t other) {
    const int32_t *neighbors = cure_neighbors_of(level, node);
    int32_t rank = 0;
    for (int32_t i = 0; i < (int32_t)level->n_edges; i++) rank += neighbors[i] == other ? i + 1 : 0;
    return rank;
}

cure_status cure_weigh_edges(const cure_neighborhoods *level, const cure_weighing *weighing,
                             cure_range range, double *mean_lengths, cure_watch *watch) {
    size_t n_edges = level->n_edges;
    double by_rank[CURE_MAX_LIST + 1];
    for (size_t rank = 1; rank <= n_edges; rank++) by_rank[rank] = 1 / sqrt(sqrt((double)rank));
    by_rank[0] = -weighing->one_sided * by_rank[n_edges]; /* Negative marks a one-sided edge. */
    double half_square = weighing->half_length * weighing->half_length;

    for (size_t node = range.first; node < range.end && cure_spend(watch, 16 * n_edges); node++) {
        const double *gaps = level->lists.gaps + node * level->lists.length;
        double total = 0;
        for (size_t i = 0; i < n_edges; i++) {
            size_t other = (size_t)cure_neighbors_of(level, node)[i];
            double length = cure_distance_of(gaps[i], weighing->p) / weighing->spacing;
            double by_ranks = by_rank[i + 1] * by_rank[rank_of(level, other, (int32_t)node)];
            double by_masses = weighing->masses[node] * weighing->masses[other];
            double by_length = half_square / (half_square + length * length);
            bool is_near = length <= weighing->longest;
            cure_weights_of(level, node)[i] =
                is_near ? (float)(by_ranks * by_masses * by_length) : 0;
            total += length;
        }
        mean_lengths[node] = total / (double)n_edges;
    }
    return cure_watch_status(watch);
}
