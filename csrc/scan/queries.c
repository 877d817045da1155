/* The nearest points to outside rows, and their labels, by a scan. */
#include "scan/candidates.h"
#include "support/watch.h"

cure_status cure_scan_query(const cure_scan *scan, const double *queries, size_t n_queries,
                            cure_lists *lists, cure_watch *watch) {
    cure_arena arena = {0};
    cure_offers offers = {0};
    cure_batch work =
        cure_batch_start(scan, (cure_rows){.values = queries, .count = n_queries}, 1, &arena);
    for (size_t row = 0; row < n_queries && !arena.failed && !watch->stopped; row++) {
        cure_list list = cure_list_at(lists, row);
        cure_list_clear(list);
        size_t count = cure_find_candidates(&work, row, lists->length, watch);
        const double *query = queries + row * scan->n_features;
        for (size_t i = 0; i < count && !watch->stopped; i++) {
            cure_scan_offer(scan, &offers, query, work.candidates[i], list, watch);
        }
    }
    cure_scan_flush(scan, &offers, watch);
    cure_arena_free(&arena);
    return arena.failed ? CURE_NO_MEMORY : cure_watch_status(watch);
}

/* The row as a point, or NULL if it has none. */
static const double *exact_query(cure_batch *work, size_t position) {
    size_t n_features = work->scan->n_features;
    cure_row row = cure_batch_row(work, position);
    double *embedded = work->exact, *query = work->exact + n_features;
    const double *values = row.values;
    if (row.is_single) {
        for (size_t i = 0; i < n_features; i++) query[i] = ((const float *)row.values)[i];
        values = query;
    }
    if (row.is_direction) {
        if (!cure_normalize_rows(values, 1, n_features, embedded)) return NULL;
        values = embedded;
    }
    double *scaled = values == query ? embedded : query;
    return cure_scale_row(values, n_features, row.scale, scaled) ? scaled : NULL;
}

/* The label that the row gets whichever candidate is nearest, or CURE_UNDECIDED. */
static int32_t shared_label(const cure_batch *work, const cure_labeling *labeling, size_t count) {
    const int32_t *point_in_column = work->scan->point_in_column;
    if (work->most_distance == INFINITY) return CURE_UNDECIDED; /* The row may not be finite. */
    int32_t shared = labeling->labels[point_in_column[work->candidates[0]]];
    for (size_t i = 0; i < count; i++) {
        int32_t point = point_in_column[work->candidates[i]];
        bool may_be_beyond = labeling->reaches && work->most_distance > labeling->reaches[point];
        if (may_be_beyond || labeling->labels[point] != shared) return CURE_UNDECIDED;
    }
    return shared;
}

cure_status cure_scan_label(const cure_scan *scan, const cure_labeling *labeling, cure_rows rows,
                            int32_t *labels, size_t *n_labeled, cure_watch *watch) {
    cure_arena arena = {0};
    cure_batch work = cure_batch_start(scan, rows, labeling->scale, &arena);
    cure_offers offers = {0};
    size_t row = 0;
    for (; row < rows.count && !arena.failed && !watch->stopped; row++) {
        size_t count = cure_find_candidates(&work, row, 1, watch);
        labels[row] = shared_label(&work, labeling, count);
        if (labels[row] != CURE_UNDECIDED) continue;
        const double *query = exact_query(&work, row);
        if (!query) break;
        int32_t nearest = INT32_MAX;
        double gap = DBL_MAX;
        cure_list list = {1, &nearest, &gap};
        for (size_t i = 0; i < count && !watch->stopped; i++) {
            cure_scan_offer(scan, &offers, query, work.candidates[i], list, watch);
        }
        cure_scan_flush(scan, &offers, watch);
        if (!watch->stopped) labels[row] = cure_label_at(labeling, nearest, sqrt(gap));
    }
    *n_labeled = row;
    cure_arena_free(&arena);
    return arena.failed ? CURE_NO_MEMORY : cure_watch_status(watch);
}
