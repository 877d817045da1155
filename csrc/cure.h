/* The CURE core: plain C11 on contiguous, row-major float64 buffers.
 *
 * Callers validate. Unless a function says otherwise, coordinates are finite and below 2^481 in
 * magnitude, so that no squared distance overflows, and counts are from 1 to 2^30.
 * A gap is a distance, squared if p is 2.
 * No function starts a thread. Those that take a const object may run concurrently on it. */
#ifndef CURE_H
#define CURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { CURE_OK, CURE_NO_MEMORY, CURE_INTERRUPTED } cure_status;

/* Long calls add up their work, in rough nanoseconds, and ask `keep_going` every few milliseconds.
 * Start `work` and `stopped` at zero. */
enum { CURE_WORK_BETWEEN_CHECKS = 1 << 23 };
typedef struct {
    bool (*keep_going)(void *context);
    void *context;
    size_t work;
    bool stopped;
} cure_watch;

typedef struct {
    size_t n_features;
    double p; /* The Minkowski exponent, from 1 to INFINITY. */
} cure_space;

/* Vector paths. All give the same bits; the widest one that the CPU has is the default. */

typedef enum { CURE_PORTABLE, CURE_AVX2, CURE_AVX512 } cure_vector_path;

cure_vector_path cure_widest_path(void);

/* Rows */

/* Numbers the distinct rows in order of first appearance; -0 equals 0. Any finite values.
 * `groups` gets each row's number and `first_rows` each number's first row. */
cure_status cure_group_rows(const double *rows, size_t n_rows, size_t n_features, int32_t *groups,
                            int32_t *first_rows, size_t *n_groups, cure_watch *watch);

/* Scales any rows to length 1. Returns the first row that is zero or not finite, or n_rows. */
size_t cure_normalize_rows(const double *rows, size_t n_rows, size_t n_features, double *unit_rows);

/* The weighted mean of each cluster's points, or zeros. Those labelled -1 are left out. */
cure_status cure_cluster_means(const double *points, const int32_t *sizes, const int32_t *labels,
                               size_t n_points, size_t n_features, size_t n_clusters, double *means,
                               cure_watch *watch);

/* Neighbour lists, which a search fills and a merger may borrow */

/* Each point's nearest other points, nearest first; of equally near ones, the lower index first.
 * An empty entry has the neighbour INT32_MAX and the gap DBL_MAX. */
enum { CURE_MAX_LIST = 32 };
typedef struct {
    size_t length; /* From 1 to CURE_MAX_LIST, and below the number of points. */
    int32_t *neighbors;
    double *gaps;
} cure_lists;

/* Gives list rows[i] the nearest of its own entries and those of others' list i, each once. */
void cure_merge_lists(cure_lists *lists, const int32_t *rows, size_t n_rows,
                      const cure_lists *others);

/* The merge loop. After any status but CURE_OK, a merger may only be freed. */

typedef struct {
    size_t n_representatives;
    double shrink;
    bool keep_members; /* False: a cluster forgets all but its scattered points. */
} cure_rules;

/* Clusters, oldest first. With `n_members` NULL, each is a weighted point at its mean. */
typedef struct {
    size_t count;
    int32_t *sizes;
    double *means;
    int32_t *n_members;
    double *members; /* Each cluster's in turn. */
} cure_clusters;

/* Ways to find the closest cluster. All give the same merges. CURE_CHOOSE takes the one that is
 * likely to be fastest; the others are for tests, and are ignored if the problem rules them out. */
typedef enum { CURE_CHOOSE, CURE_DESCEND, CURE_SWEEP, CURE_MATRIX } cure_strategy;

typedef struct {
    cure_space space;
    cure_rules rules;
    cure_vector_path path;
    cure_strategy strategy;
    size_t spare_bytes; /* For a matrix. All other memory is linear in the members. */
    cure_clusters clusters;
} cure_problem;

/* Writes each cluster's representatives in turn: one for each member, up to the rules' number. */
cure_status cure_represent(const cure_problem *problem, double *representatives, cure_watch *watch);

typedef struct cure_merger cure_merger;

/* If the clusters are points, their means must outlive the merger. */
cure_status cure_merger_start(cure_merger **merger, const cure_problem *problem, cure_watch *watch);

/* Does one of `n_shares` shares of one stage of the work that comes before any advance or read.
 * The stages go in order, and the shares of one stage may run concurrently. */
size_t cure_merger_n_stages(const cure_merger *merger);
cure_status cure_merger_prepare(cure_merger *merger, size_t stage, size_t share, size_t n_shares,
                                cure_watch *watch);

/* A merger that wants its starting points' lists is faster if, instead of being prepared, it is
 * lent them for its life. */
bool cure_merger_wants_lists(const cure_merger *merger);
void cure_merger_borrow(cure_merger *merger, const cure_lists *lists);

/* Merges until `n_clusters` are left or the closest pair's gap is above `max_gap`.
 * Pairs merge in order of gap, then of the younger cluster's number, then of the older one's.
 * Merge i of the merger's life makes cluster count + i, and fills row i of `merges` with
 * (older cluster, younger cluster, gap, size). */
cure_status cure_merger_advance(cure_merger *merger, size_t n_clusters, double max_gap,
                                double *merges, cure_watch *watch);

size_t cure_merger_n_clusters(const cure_merger *merger);
size_t cure_merger_n_members(const cure_merger *merger);

/* Copies out the live clusters, each with its scattered points first among its members. */
void cure_merger_read(const cure_merger *merger, cure_clusters *clusters);

void cure_merger_free(cure_merger *merger);

/* Dendrograms, as rows of merges */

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

/* Labels the clusters left by `n_merges` well-formed merges of `n_leaves` leaves, oldest first.
 * `labels` has room for every node, n_leaves + n_merges. */
void cure_label_nodes(const double *merges, size_t n_merges, size_t n_leaves, int32_t *labels);

/* The merges of a subset of the leaves, in a numbering of their own. `nodes` gives each node's
 * number in the whole tree. The caller fills in the leaves', which rise, with -1 for all leaves of
 * a cluster that is to be left out. */
typedef struct {
    const double *merges;
    size_t n_leaves, n_merges;
    int32_t *nodes;
    size_t n_done; /* Start it at zero. */
} cure_slab;

/* Lists the merges of slabs that never met as one run over all `n_leaves` would make them, and
 * completes their `nodes`. */
cure_status cure_interleave(cure_slab *slabs, size_t n_slabs, size_t n_leaves, double *merges,
                            size_t *n_merges, cure_watch *watch);

/* Searches among fixed points. Of equally near points, the lower index wins.
 * Queries may be as remote as 2^499. A build's result must be freed whatever the status. */

/* An index is a k-d tree, which suits few dimensions. */
typedef struct cure_index cure_index;

cure_status cure_index_build(cure_index **index, cure_space space, cure_vector_path path,
                             const double *points, size_t n_points, cure_watch *watch);

/* The points in an order in which near ones mostly stand close together. */
const int32_t *cure_index_order(const cure_index *index);

/* Fills a list for each query. Here lists may be as long as there are points. */
cure_status cure_index_query(const cure_index *index, const double *queries, size_t n_queries,
                             cure_lists *lists, cure_watch *watch);

/* Fills one of `n_shares` shares of the lists. Different shares may run concurrently. */
cure_status cure_index_list(const cure_index *index, size_t share, size_t n_shares,
                            cure_lists *lists, cure_watch *watch);

typedef struct {
    double scale;          /* Brings rows into the units of the points. */
    const int32_t *labels; /* One for each point. */
    const double *reaches; /* NULL, or for each point the distance beyond which it gives -1. */
} cure_labeling;

/* A shortcut for labelling: a cube of cells, each with the label that all rows in it get. */
enum { CURE_UNDECIDED = -2, CURE_MAX_GRID_FEATURES = 3 };
typedef struct {
    int32_t *cells;                                        /* The last feature varies fastest. */
    size_t cells_per_side;                                 /* A power of two. */
    double origin[CURE_MAX_GRID_FEATURES], cells_per_unit; /* In the units of the points. */
} cure_grid;

/* Fills the cells. The cube lies within 2^490 of zero, and a cell is at least 2^-400 wide. */
cure_status cure_index_survey(const cure_index *index, const cure_labeling *labeling,
                              cure_grid *grid, cure_watch *watch);

/* Gives rows of any values the label of their nearest point. Stops at the first row that is not
 * finite; `n_labeled` is that row, or n_rows. `grid` may be NULL; it changes no label. */
cure_status cure_index_label(const cure_index *index, const cure_labeling *labeling,
                             const cure_grid *grid, const double *rows, size_t n_rows,
                             int32_t *labels, size_t *n_labeled, cure_watch *watch);

/* Fills `parents` with disjoint sets, in which gaps of up to `max_gap` unite their points.
 * No parent is above its child. */
cure_status cure_index_connect(const cure_index *index, double max_gap, int32_t *parents,
                               cure_watch *watch);

/* Unites several rows of parents. The first row gets each point's set, numbered by first point. */
cure_status cure_number_chains(int32_t *parents, size_t n_rows, size_t n_points, cure_watch *watch);

void cure_index_free(cure_index *index);

/* A scan gives the same results for p = 2 by a matrix product, which suits many dimensions. */
typedef struct cure_scan cure_scan;
enum { CURE_MAX_SCAN_FEATURES = 1 << 17 };

/* Borrows the points, and searches among the `members`, or the first `n_members` if that is NULL.
 * Members in the order of cure_index_order save some work. */
cure_status cure_scan_build(cure_scan **scan, cure_vector_path path, const double *points,
                            const int32_t *members, size_t n_members, size_t n_features,
                            cure_watch *watch);

/* Lets queries and labelling skip runs of points by their boxes. That pays if the scan has an
 * order and the points spread in few dimensions. */
cure_status cure_scan_enclose(cure_scan *scan, cure_watch *watch);

/* These lists may also be one longer than CURE_MAX_LIST, for a query that finds itself. */
cure_status cure_scan_query(const cure_scan *scan, const double *queries, size_t n_queries,
                            cure_lists *lists, cure_watch *watch);

typedef struct {
    const void *values;
    size_t count;
    bool are_single;     /* Float32, not float64. */
    bool are_directions; /* They count as cure_normalize_rows would leave them. */
} cure_rows;

/* As cure_index_label. It also stops at a direction that is zero. */
cure_status cure_scan_label(const cure_scan *scan, const cure_labeling *labeling, cure_rows rows,
                            int32_t *labels, size_t *n_labeled, cure_watch *watch);

/* As cure_index_connect, for one of `n_shares` shares of the pairs of points. */
cure_status cure_scan_connect(const cure_scan *scan, double max_gap, size_t share, size_t n_shares,
                              int32_t *parents, cure_watch *watch);

void cure_scan_free(cure_scan *scan);

/* A listing offers the scan's members to each other's lists. List i is that of member i, and holds
 * what is known so far, if anything. It borrows the scan and the lists.
 *
 * The members are split into any number of parts. Compare each part with itself, then with each
 * later one, and then finish each. Calls that share no part may run concurrently.
 * A member with too many neighbours that are almost equally near gets no list, only a first
 * neighbour of CURE_UNDECIDED. */
typedef struct cure_listing cure_listing;

cure_status cure_listing_start(cure_listing **listing, const cure_scan *scan, cure_lists lists);
cure_status cure_listing_compare(cure_listing *listing, size_t part, size_t other, size_t n_parts,
                                 cure_watch *watch);
cure_status cure_listing_finish(cure_listing *listing, size_t part, size_t n_parts,
                                cure_watch *watch);
void cure_listing_free(cure_listing *listing);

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

/* The graph must be freed whatever the status. */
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

#endif
