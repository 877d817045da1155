/* Putting a merged cluster's representatives in the k-d tree. */

/* Writes the first `count` members, shrunk toward the mean, as tiles of `n_features` rows. */
CURE_INLINE void shrink_members(geometry space, const cure_cluster *cluster, size_t count,
                                double shrink, double *representatives) {
    for (size_t first = 0; first < count; first += CURE_LANES) {
        const double *members = cure_member(cluster, first, space.n_features);
        for (size_t i = 0; i < space.n_features; i++, representatives += CURE_LANES) {
            lanes values = lanes_load(members + i * CURE_LANES);
            lanes toward_mean = lanes_sub(lanes_all(cluster->mean[i]), values);
            lanes_store(representatives,
                        lanes_add(values, lanes_mul(lanes_all(shrink), toward_mean)));
        }
    }
}

/* A scattered point takes its last slot again if that is vacant, which keeps the boxes small. The
 * others take what is left of the parents' slots, of which there are enough. */
CURE_INLINE void claim_slots(geometry space, cure_tree_set *set, cure_cluster *cluster,
                             size_t count) {
    size_t n_unplaced = 0;
    for (size_t i = 0; i < count; i++) {
        double *slot = cure_member_slot(cluster, i, space.n_features);
        double *label =
            *slot < 0 ? NULL
                      : cure_kdtree_label(&set->tree, (size_t)(int32_t)*slot, space.n_features);
        if (label && *label == CURE_VACANT) {
            *label = cluster->id;
        } else {
            *slot = CURE_NONE;
            n_unplaced++;
        }
    }
    const size_t *vacated = set->vacated_slots;
    for (size_t i = 0; n_unplaced; i++) {
        double *slot = cure_member_slot(cluster, i, space.n_features);
        if (*slot >= 0) continue;
        while (*cure_kdtree_label(&set->tree, *vacated, space.n_features) != CURE_VACANT) vacated++;
        *slot = (double)*vacated++;
        n_unplaced--;
    }
}

CURE_INLINE void insert(geometry space, cure_tree_set *set, cure_cluster *cluster) {
    size_t count = cure_count_scattered(cluster, &set->active.rules), n_features = space.n_features;
    double *representatives = set->scratch.representatives;
    shrink_members(space, cluster, count, set->active.rules.shrink, representatives);
    if (count < cluster->n_members) claim_slots(space, set, cluster, count);
    for (size_t i = 0; i < count; i++) {
        cluster->place = (int32_t)*cure_member_slot(cluster, i, n_features);
        const double *point = representatives + cure_tile_offset(i, n_features);
        cure_kdtree_put(&set->tree, (size_t)cluster->place, point, CURE_LANES, cluster->id,
                        n_features);
        cure_kdtree_widen(&set->tree, (size_t)cluster->place, point, CURE_LANES, n_features);
    }
}
