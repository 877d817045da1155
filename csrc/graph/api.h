/* The neighbour graph, on which clusterings are tidied and judged. Labels run from -1, for a point
 * in no cluster, to n_clusters - 1. */

typedef struct cure_graph cure_graph;

/* From each point's `k` nearest other points, nearest first; k is below 256. Edges much longer
 * than `spacing`, which is positive, weigh little. */
cure_status cure_graph_build(cure_graph **graph, const int32_t *neighbors, const double *distances,
                             size_t n_points, size_t k, double spacing, cure_watch *watch);

/* Grows the clusters over the points labelled -1, always along the heaviest edge. */
cure_status cure_graph_flood(const cure_graph *graph, int32_t *labels, cure_watch *watch);

/* For each cluster, the weight of the edges that leave it and of all its points' edges. */
void cure_graph_measure(const cure_graph *graph, const int32_t *labels, size_t n_clusters,
                        double *cuts, double *volumes);

/* Moves the borders of flooded labels so that they cut less. A cluster may vanish. */
cure_status cure_graph_smooth(const cure_graph *graph, int32_t *labels, size_t n_clusters,
                              cure_watch *watch);

void cure_graph_free(cure_graph *graph);
