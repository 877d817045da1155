/* The matrix set's passes over whole rows. They are plain loops, which the compiler turns into the
 * vectors of each instruction set; being estimates, their bits need not agree. */

static void blend_row(double *restrict averages, double kept, const float *restrict row,
                      double weight, size_t n_columns) {
    for (size_t i = 0; i < n_columns; i++) averages[i] = kept * averages[i] + weight * row[i];
}

CURE_INLINE void lower_to_row(float *restrict least, const float *restrict row, float shift,
                              size_t count) {
    for (size_t i = 0; i < count; i++) {
        float value = row[i] - shift;
        least[i] = value < least[i] ? value : least[i];
    }
}

CURE_INLINE void add_row(float *restrict sums, const float *restrict row, float weight,
                         size_t count) {
    for (size_t i = 0; i < count; i++) sums[i] += weight * row[i];
}

CURE_INLINE void find_averages(const cure_matrix_set *set, const cure_cluster *cluster,
                               size_t first, size_t count, float *restrict averages) {
    const cure_summary *summary = &set->summaries[cluster->place];
    if (summary->averages) {
        for (size_t i = 0; i < count; i++) averages[i] = (float)summary->averages[first + i];
        return;
    }
    for (size_t i = 0; i < count; i++) averages[i] = 0;
    for (int32_t i = summary->first_founder; i != CURE_NONE; i = set->founders[i].next) {
        float weight = (float)set->founders[i].size / (float)cluster->size;
        add_row(averages, cure_matrix_row(&set->matrix, i) + first, weight, count);
    }
}

CURE_INLINE void bound_strip(const cure_matrix_set *set, const cure_cluster *cluster, size_t first,
                             size_t count, float *restrict gaps, float *restrict bounds) {
    const int32_t *members = cluster->members;
    float a = (float)set->active.rules.shrink, b = (float)(1 - set->active.rules.shrink);
    for (size_t i = 0; i < count; i++) gaps[i] = FLT_MAX;
    for (size_t pick = 0; pick < cure_count_scattered(cluster, &set->active.rules); pick++) {
        const float *row = cure_matrix_row(&set->matrix, members[pick]) + first;
        lower_to_row(gaps, row, a * set->radii[members[pick]], count);
    }
    find_averages(set, cluster, first, count, bounds);
    float variance = (float)set->summaries[cluster->place].variance, id = (float)cluster->id;
    const float *owners = set->owners + first, *discounts = set->discounts + first;
    for (size_t i = 0; i < count; i++) {
        gaps[i] = b * gaps[i] + a * (bounds[i] - variance);
        float bound = gaps[i] - discounts[i], floor = owners[i] < id ? -INFINITY : INFINITY;
        bounds[i] = bound > floor ? bound : floor;
    }
}

/* Strip by strip, so that the sums stay in the nearest cache. */
static void bound_columns(const cure_matrix_set *set, const cure_cluster *cluster, size_t n_columns,
                          float *gaps, float *bounds) {
    enum { STRIP = 512 };
    size_t first = 0;
    for (; first + STRIP <= n_columns; first += STRIP) {
        bound_strip(set, cluster, first, STRIP, gaps + first, bounds + first);
    }
    bound_strip(set, cluster, first, n_columns - first, gaps + first, bounds + first);
}
