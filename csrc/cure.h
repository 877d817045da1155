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

/* Long calls ask `keep_going` every few milliseconds. Start `work` and `stopped` at zero. */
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

/* Neighbour lists, which an index fills and a merger may borrow */

/* Each point's nearest other points, nearest first; of equally near ones, the lower index first. */
enum { CURE_MAX_LIST = 16 };
typedef struct {
    size_t length; /* From 1 to CURE_MAX_LIST, and below the number of points. */
    int32_t *neighbors;
    double *gaps;
} cure_lists;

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

typedef struct cure_merger cure_merger;

cure_status cure_merger_start(cure_merger **merger, cure_space space, cure_rules rules,
                              cure_vector_path path, const cure_clusters *clusters,
                              cure_watch *watch);

/* Finds the closest neighbours of one of `n_shares` shares of the starting clusters.
 * Every share must be done before the first advance. Different shares may run concurrently. */
cure_status cure_merger_prepare(cure_merger *merger, size_t share, size_t n_shares,
                                cure_watch *watch);

/* Instead of preparing a merger that starts from points, lends it their lists for its life. They
 * spare it most searches, and serve any number of mergers. */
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

/* Labels the clusters left by `n_merges` well-formed merges of `n_leaves` leaves, oldest first.
 * `undone` is NULL, or flags merges to leave out along with all that build on them.
 * `labels` has room for every node, n_leaves + n_merges; those left out get a negative label. */
void cure_label_nodes(const double *merges, size_t n_merges, size_t n_leaves, const uint8_t *undone,
                      int32_t *labels);

/* The merges of some of the leaves, in a numbering of their own. `nodes` translates it: it starts
 * with the leaves' rising numbers, or -1 for whole clusters to leave out, and has room for the
 * rest. */
typedef struct {
    const double *merges;
    size_t n_leaves, n_merges;
    int32_t *nodes;
    size_t n_done; /* Start it at zero. */
} cure_part;

/* Lists the merges of parts that never met as one run over all `n_leaves` would make them, and
 * completes their `nodes`. */
cure_status cure_interleave(cure_part *parts, size_t n_parts, size_t n_leaves, double *merges,
                            size_t *n_merges, cure_watch *watch);

/* Searches among fixed points. Of equally near points, the lower index wins. */

typedef struct cure_index cure_index;

cure_status cure_index_build(cure_index **index, cure_space space, cure_vector_path path,
                             const double *points, size_t n_points, cure_watch *watch);

/* The points in an order in which near ones mostly stand close together. */
const int32_t *cure_index_order(const cure_index *index);

cure_status cure_index_nearest(const cure_index *index, const double *queries, size_t n_queries,
                               int32_t *nearest, double *distances, cure_watch *watch);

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

void cure_index_free(cure_index *index);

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

#endif
