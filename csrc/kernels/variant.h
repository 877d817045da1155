/* Compiles the kernels as the table VARIANT, with NORM and FEATURES as constants.
 * FEATURES is 0 for any number. Included once for each variant. */

#define PASTE(prefix, name) prefix##_##name
#define PREFIXED(prefix, name) PASTE(prefix, name)
#define OWN(name) PREFIXED(VARIANT, name)
#define GEOMETRY(space) ((geometry){NORM, FEATURES ? FEATURES : (space).n_features, (space).p})

static void OWN(scatter)(const cure_forest *forest, cure_cluster *cluster, size_t n_settled,
                         cure_radius_memo *memo, cure_watch *watch) {
    scatter(GEOMETRY(forest->space), forest, cluster, n_settled, memo, watch);
}

static void OWN(bound)(const cure_forest *forest, const cure_cluster *cluster, double *low,
                       double *high) {
    bound(GEOMETRY(forest->space), forest, cluster, low, high);
}

static void OWN(find_closest)(const cure_forest *forest, size_t slot, cure_shortlist *list,
                              cure_scratch *scratch, cure_watch *watch) {
    find_closest(GEOMETRY(forest->space), forest, slot, list, scratch, watch);
}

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

static const cure_kernels VARIANT = {
    .scatter = OWN(scatter),
    .bound = OWN(bound),
    .find_closest = OWN(find_closest),
    .find_nearest = OWN(find_nearest),
    .list_neighbors = OWN(list_neighbors),
    .label_ball = OWN(label_ball),
    .label = OWN(label),
};

#undef VARIANT
#undef NORM
#undef FEATURES
