/* One variant of the table in table.h; ../variant.h defines the macros. */

static void OWN(find_nearest)(const cure_index *index, const double *queries, size_t count,
                              double *tiles, int32_t *nearest, double *distances,
                              cure_watch *watch) {
    find_nearest(GEOMETRY(index->space), index, queries, count, tiles, nearest, distances, watch);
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
                         const cure_grid *grid, const double *rows, size_t n_rows, double *memory,
                         int32_t *labels, cure_watch *watch) {
    return label(GEOMETRY(index->space), index, labeling, grid, rows, n_rows, memory, labels,
                 watch);
}

static const cure_search_kernels OWN(search) = {
    .find_nearest = OWN(find_nearest),
    .list_neighbors = OWN(list_neighbors),
    .label_ball = OWN(label_ball),
    .label = OWN(label),
};
