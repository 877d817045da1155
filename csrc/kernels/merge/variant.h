/* One variant of the table in table.h; ../variant.h defines the macros. */

static void OWN(scatter)(const cure_scattering *job, cure_watch *watch) {
    scatter(GEOMETRY(job->space), job, watch);
}

static void OWN(insert)(cure_tree_set *set, cure_cluster *cluster) {
    insert(GEOMETRY(set->active.space), set, cluster);
}

static cure_pair OWN(search_tree)(const cure_tree_set *set, const cure_cluster *cluster,
                                  double reach, cure_scratch *scratch, cure_watch *watch) {
    return search_tree(GEOMETRY(set->active.space), set, cluster, reach, scratch, watch);
}

static const cure_merge_kernels OWN(merge) = {
    .scatter = OWN(scatter),
    .insert = OWN(insert),
    .search_tree = OWN(search_tree),
    .blend_row = blend_row,
    .bound_columns = bound_columns,
};
