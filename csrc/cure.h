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

/* Merges along edges in turn, but passes over one that lies within a cluster. Merge i makes node
 * n_leaves + i, and an edge's two ends may be any nodes that exist by then. Row i of `merges`,
 * which has room for `n_leaves`, gets (older cluster, younger cluster, edge, size). */
cure_status cure_join(const int32_t *ends, size_t n_edges, const double *sizes, size_t n_leaves,
                      double *merges, size_t *n_merges, cure_watch *watch);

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

/* Sorts the numbers of one or more points into the tree's order. With `splits_once` it stops after
 * the first split, and says where that is, or 0. The two sides may then be sorted concurrently. */
cure_status cure_index_sort(const double *points, size_t n_features, int32_t *order, size_t count,
                            bool splits_once, size_t *split, cure_watch *watch);

/* `order` is that of all points, or NULL to find it here. */
cure_status cure_index_build(cure_index **index, cure_space space, cure_vector_path path,
                             const double *points, size_t n_points, const int32_t *order,
                             cure_watch *watch);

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

/* Searches among some `members` of the points, and borrows both arrays.
 * Members in the order of cure_index_order save some work. */
cure_status cure_scan_build(cure_scan **scan, cure_vector_path path, const double *points,
                            const int32_t *members, size_t n_members, size_t n_features,
                            cure_watch *watch);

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

/* The neighbour graph of the default fit. Its nodes are points, and later partial clusters. */

/* Each node has edges to the first `n_edges` entries of its list. */
typedef struct {
    size_t n_nodes, n_edges;
    cure_lists lists;
    float *weights; /* For each edge. Negative if only this end lists it; 0 if it is left out. */
} cure_neighborhoods;

/* Nodes from `first` up to `end`. Calls on ranges that do not overlap may run concurrently. */
typedef struct {
    size_t first, end;
} cure_range;

/* Sets the listed gaps to CURE's, those of the closest representatives, and sorts the lists anew.
 * Node i has the representatives from starts[i] up to starts[i + 1]. */
cure_status cure_measure_lists(cure_lists *lists, cure_space space, const double *representatives,
                               const int32_t *starts, cure_range range, cure_watch *watch);

/* An edge weighs more if both ends list each other early, if it is short, and if they are heavy.
 * A length is a distance in units of `spacing`. */
typedef struct {
    double p, spacing;
    const double *masses; /* For each node, from 2^-15 to 2^15. */
    double half_length;   /* An edge of this length loses half its weight. */
    double longest;       /* A longer edge is left out. */
    double one_sided;     /* The factor for an edge that only one end lists. */
} cure_weighing;

/* Fills the weights, and gives each node the mean length of its edges. */
cure_status cure_weigh_edges(const cure_neighborhoods *level, const cure_weighing *weighing,
                             cure_range range, double *mean_lengths, cure_watch *watch);

/* Sums over all edges of a node, inner ones too. Both are positive. */
typedef struct {
    double volume;     /* Of the weight. */
    double radius_sum; /* Of the weight times the ends' mean radius. Divide by the volume. */
} cure_node;

typedef struct cure_graph cure_graph;

/* A graph has the edges of its own level, and those of the finer graph, if that is not NULL. */
typedef struct {
    const cure_neighborhoods *level;
    double scale;        /* For that level's weights. */
    const double *radii; /* Of each node. */
    const cure_graph *finer;
    const int32_t *parents; /* For each node of the finer graph, the node that it is part of. */
} cure_sources;

/* Makes room for the edges, and sums the level's degrees, which needs no scale yet.
 * The graph must be freed whatever the status. */
cure_status cure_graph_start(cure_graph **graph, const cure_sources *sources, double *total,
                             cure_watch *watch);

/* Gives some nodes their edges, and adds those of their own level to `nodes`. */
cure_status cure_graph_fill(cure_graph *graph, const cure_sources *sources, cure_range range,
                            cure_node *nodes, cure_watch *watch);

/* One merge. Its strength is (cut / one volume + cut / the other) * closeness, where closeness is
 * the clusters' mean radius over that of the edges between them. It is low in a valley. A cluster's
 * conductance is (its cut from all others / its volume) * closeness. */
typedef struct {
    int32_t ends[2]; /* A node of each cluster. */
    double strength, conductances[2];
} cure_link;

typedef struct {
    const cure_node *nodes; /* As the graph was built. */
    cure_node *clusters;    /* Starts as a copy of them. A cluster is kept at its lowest node. */
    int32_t *parents;       /* Becomes that node for each member. */
} cure_linking;

typedef struct {
    cure_range range;
    size_t most_links;
    size_t batch_size; /* So many clusters search at once. With 1, each merge is the cheapest. */
    size_t n_shares;   /* Of a batch. The result does not depend on it. */
    cure_link *links;  /* With room for `most_links`. */
} cure_link_plan;

/* Merges the cheapest pairs of clusters in a range. A cluster whose cheapest pair leaves the
 * range queues none. Afterwards the graph only serves as a `finer` one.
 * Search every share, concurrently if desired, and then merge, which returns the size of the next
 * batch. Repeat until that is 0. The linker must be freed whatever the status. */
typedef struct cure_linker cure_linker;

cure_status cure_linker_start(cure_linker **linker, cure_graph *graph, const cure_linking *linking,
                              const cure_link_plan *plan);
cure_status cure_linker_search(cure_linker *linker, size_t share, cure_watch *watch);
size_t cure_linker_merge(cure_linker *linker, size_t *n_links, cure_watch *watch);
void cure_linker_free(cure_linker *linker);

size_t cure_graph_capacity(const cure_graph *graph);
void cure_graph_free(cure_graph *graph);

/* Adds to each cluster's `cuts` the weight of the range's edges to other clusters. Given the nodes'
 * projections on some axis, it adds to `spans` each inner edge's weight times its extent, twice. */
cure_status cure_measure_borders(const cure_neighborhoods *level, cure_range range,
                                 const int32_t *labels, const double *projections, double *cuts,
                                 double *spans, cure_watch *watch);

/* Lets the nodes near a border take their neighbours' votes. Labels are below n_clusters.
 * `spare` is for each cluster how much of the nodes' `sizes` it may lose, and is used up. */
cure_status cure_smooth_borders(const cure_neighborhoods *level, int32_t *labels, size_t n_clusters,
                                const int32_t *sizes, double *spare, size_t n_rounds,
                                cure_watch *watch);

/* The default fit's tree. Its leaves are ordered so that each branch is a run. */

/* Each array but the last two has two entries for each merge, with the heavier branch first. */
typedef struct {
    size_t n_leaves;
    int32_t *nodes, *starts, *counts; /* A branch's top node, first position and leaf count. */
    double *weights;
    int32_t *positions, *leaves; /* Of each leaf, and at each position. */
} cure_branches;

/* Fills the arrays, from all n_leaves - 1 merges and the leaves' weights. */
cure_status cure_lay_out(const cure_branches *tree, const double *merges, const double *weights,
                         cure_watch *watch);

/* For each branch in the range that has few enough leaves to list each other, and else 0: the
 * distance to the nearest other leaf, and the mean distance between its own. */
cure_status cure_measure_isolation(const cure_branches *tree, const cure_lists *lists, double p,
                                   cure_range range, double *outer, double *inner,
                                   cure_watch *watch);

/* `is_split` starts false where the second branch is a twig, too small for a cluster, and is
 * cleared within twigs. Raises each key to that of the split or twig above. `sides` gets the branch
 * of the nearest split above, as 2 * merge + (0 or 1); -1 if there is none; -2 within a twig. */
cure_status cure_pass_down(const cure_branches *tree, bool *is_split, double *keys, int32_t *sides,
                           cure_watch *watch);

#endif
