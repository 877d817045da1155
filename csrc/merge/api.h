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
 * likely to be fastest; the others are for tests, and yield where the problem does not allow them.
 */
typedef enum { CURE_CHOOSE, CURE_DESCEND, CURE_SCAN, CURE_MATRIX } cure_strategy;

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

/* Labels the clusters left by `n_merges` well-formed merges of `n_leaves` leaves, oldest first.
 * `labels` has room for every node, n_leaves + n_merges. */
void cure_label_nodes(const double *merges, size_t n_merges, size_t n_leaves, int32_t *labels);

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
