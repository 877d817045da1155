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

/* Fills a forest, a parent for each point, whose trees are the chains of gaps up to `max_gap`. */
cure_status cure_index_connect(const cure_index *index, double max_gap, int32_t *parents,
                               cure_watch *watch);

/* Unites forests, and overwrites the first with each point's chain, numbered by first point. */
cure_status cure_number_chains(int32_t *forests, size_t n_forests, size_t n_points,
                               cure_watch *watch);

void cure_index_free(cure_index *index);

/* A scan gives the same results for p = 2 by a matrix product, which suits many dimensions. */
typedef struct cure_scan cure_scan;
enum { CURE_MAX_SCAN_FEATURES = 1 << 17 };

/* Borrows the points. `order` is NULL, or one from cure_index_order, which saves some work. */
cure_status cure_scan_build(cure_scan **scan, cure_vector_path path, const double *points,
                            const int32_t *order, size_t n_points, size_t n_features,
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

/* Fills a forest from one of `n_shares` shares of the pairs of points. */
cure_status cure_scan_connect(const cure_scan *scan, double max_gap, size_t share, size_t n_shares,
                              int32_t *parents, cure_watch *watch);

void cure_scan_free(cure_scan *scan);

/* A listing fills the lists of a scan's own points, in any number of parts. Compare each part with
 * itself, then with each later one, and then finish each. Calls that share no part may run
 * concurrently. It borrows the scan and the lists.
 * A point with too many neighbours that are almost equally near gets no list, only a first
 * neighbour of CURE_UNDECIDED. */
typedef struct cure_listing cure_listing;

cure_status cure_listing_start(cure_listing **listing, const cure_scan *scan, cure_lists lists);
cure_status cure_listing_compare(cure_listing *listing, size_t part, size_t other, size_t n_parts,
                                 cure_watch *watch);
cure_status cure_listing_finish(cure_listing *listing, size_t part, size_t n_parts,
                                cure_watch *watch);
void cure_listing_free(cure_listing *listing);
