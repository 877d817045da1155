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
