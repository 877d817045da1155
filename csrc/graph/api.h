/* Trees from edges, and means from labels */

/* Pairs of nodes to merge. Merge i of the tree makes node n_leaves + i, and a node stands for
 * whatever cluster holds it by then. */
typedef struct {
    size_t count;        /* May be 0. */
    const int32_t *ends; /* Two for each edge, which exist when its turn comes. */
    const double *keys;  /* Edges take turns by key, and then by position. NULL: by position. */
} cure_edges;

/* Kruskal's algorithm, down to `n_clusters`. It passes over an edge that lies within a cluster or
 * would make one of more than `max_size`. Row i of `merges`, which has room for `n_leaves`, gets
 * (older cluster, younger cluster, edge, size). */
cure_status cure_join(cure_edges edges, const double *sizes, size_t n_leaves, double max_size,
                      size_t n_clusters, double *merges, size_t *n_merges, cure_watch *watch);

/* The weighted mean of each cluster's points, or zeros. Those labelled -1 are left out. */
cure_status cure_cluster_means(const double *points, const int32_t *sizes, const int32_t *labels,
                               size_t n_points, size_t n_features, size_t n_clusters, double *means,
                               cure_watch *watch);

/* The neighbour graph, over which the default fit links clusters and settles their borders */

typedef struct cure_graph cure_graph;

/* An edge weighs more if both ends list each other early, if it is short, and if its ends are
 * heavy. No edge joins two groups. */
typedef struct {
    size_t n_points, n_neighbors; /* The latter is at most CURE_MAX_LIST. */
    const int32_t *neighbors;     /* Each point's nearest other points, nearest first. */
    const double *lengths;        /* To those, in a unit at which an edge loses half its weight. */
    const double *masses;         /* For each point, from 2^-30 to 2^30. */
    const int32_t *groups;
    double one_sided; /* The factor, in (0, 1], for an edge that only one end lists. */
} cure_neighborhoods;

cure_status cure_graph_build(cure_graph **graph, const cure_neighborhoods *neighborhoods,
                             cure_watch *watch);

typedef struct {
    size_t n_parts;
    const int32_t *parts; /* Each point's starting cluster. Every number is used. */
    const double *radii;  /* Of each point's neighbourhood, from 2^-100 to 2^100. */
    bool pools_sides;     /* Compare a border with both sides together, not with the sparser. */
} cure_linking;

/* One merge. Cuts and volumes are in units of a point's mean degree. */
typedef struct {
    double cost;       /* The volumes' product, over cut * closeness^2 * sqrt(the volumes' sum). */
    double cut;        /* The weight of the edges between the two clusters. */
    double volumes[2]; /* The weight of all edges of each one's points. */
    double closeness;  /* The mean radius in the sides over that on the border; low in a valley. */
} cure_link;

/* Merges the cheapest pair of clusters for as long as an edge joins any. For each merge, `ends`
 * gets the two points of the heaviest edge between the pair. Both outputs have room for n_parts. */
cure_status cure_graph_link(const cure_graph *graph, const cure_linking *linking, cure_link *links,
                            int32_t *ends, size_t *n_links, cure_watch *watch);

/* The weight of the edges between points of different labels, counted from both ends. */
double cure_graph_cut(const cure_graph *graph, const int32_t *labels);

/* Lets the points near a border take their neighbours' votes. Labels are below n_clusters.
 * `spare` is for each cluster how much of the points' `sizes` it may lose, and is used up. */
cure_status cure_graph_smooth(const cure_graph *graph, int32_t *labels, size_t n_clusters,
                              const int32_t *sizes, double *spare, size_t n_rounds,
                              cure_watch *watch);

void cure_graph_free(cure_graph *graph);
