/* One variant of the table in table.h; ../variant.h defines the macros. */

static void OWN(find_nearest)(const cure_index *index, const double *query, cure_list list,
                              cure_watch *watch) {
    find_nearest(GEOMETRY(index->space), index, query, list, watch);
}

static void OWN(find_near_entries)(const cure_index *index, size_t level, size_t a, size_t b,
                                   double max_gap, uint8_t *within, cure_watch *watch) {
    find_near_entries(GEOMETRY(index->space), index, level, a, b, max_gap, within, watch);
}

static void OWN(list_neighbors)(const cure_index *index, size_t leaf, cure_lists *lists,
                                cure_watch *watch) {
    list_neighbors(GEOMETRY(index->space), index, leaf, lists, watch);
}

static int32_t OWN(label_ball)(const cure_index *index, const cure_labeling *labeling,
                               const double *center, double radius, cure_watch *watch) {
    return label_ball(GEOMETRY(index->space), index, labeling, center, radius, watch);
}

static size_t OWN(label)(const cure_index *index, const cure_labeling *labeling,
                         const cure_grid *grid, const double *rows, size_t n_rows, double *query,
                         int32_t *labels, cure_watch *watch) {
    return label(GEOMETRY(index->space), index, labeling, grid, rows, n_rows, query, labels, watch);
}

static const cure_search_kernels OWN(search) = {
    .find_nearest = OWN(find_nearest),
    .find_near_entries = OWN(find_near_entries),
    .list_neighbors = OWN(list_neighbors),
    .label_ball = OWN(label_ball),
    .label = OWN(label),
};
