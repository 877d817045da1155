/* One variant of the table in table.h; ../variant.h defines the macros. */

static void OWN(scatter)(const cure_active_set *active, cure_cluster *cluster, size_t n_settled,
                         cure_radius_memo *memo, cure_watch *watch) {
    scatter(GEOMETRY(active->space), active, cluster, n_settled, memo, watch);
}

static void OWN(bound)(const cure_active_set *active, const cure_cluster *cluster, double *low,
                       double *high) {
    bound(GEOMETRY(active->space), active, cluster, low, high);
}

static void OWN(find_closest)(const cure_active_set *active, size_t slot, cure_shortlist *list,
                              cure_scratch *scratch, cure_watch *watch) {
    find_closest(GEOMETRY(active->space), active, slot, list, scratch, watch);
}

static const cure_merge_kernels OWN(merge) = {
    .scatter = OWN(scatter),
    .bound = OWN(bound),
    .find_closest = OWN(find_closest),
};
