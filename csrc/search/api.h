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
