#include "scan/scan.h"

#include <stdlib.h>

#include "support/watch.h"

cure_status cure_scan_build(cure_scan **scan, cure_vector_path path, const double *points,
                            const int32_t *members, size_t n_points, size_t n_features,
                            cure_watch *watch) {
    *scan = malloc(sizeof **scan);
    if (!*scan) return CURE_NO_MEMORY;
    **scan = (cure_scan){.points = points,
                         .n_points = n_points,
                         .n_features = n_features,
                         .point_in_column = members};
    return cure_encode_columns(&(*scan)->coding, &(*scan)->columns, path, points, members, n_points,
                               n_features, &(*scan)->arena, watch);
}

void cure_scan_flush(const cure_scan *scan, cure_offers *offers, cure_watch *watch) {
    if (!offers->count) return;
    const double *points[CURE_MEASURED_AT_ONCE];
    for (size_t i = 0; i < CURE_MEASURED_AT_ONCE; i++) {
        size_t pair = i < offers->count ? i : 0; /* Spare lanes repeat the first pair. */
        offers->queries[i] = offers->queries[pair];
        points[i] = cure_scan_point(scan, offers->columns[pair]);
    }
    double gaps[CURE_MEASURED_AT_ONCE];
    scan->coding.kernels->measure(offers->queries, points, scan->n_features, gaps);
    for (size_t i = 0; i < offers->count; i++) {
        cure_list_offer(offers->lists[i], scan->point_in_column[offers->columns[i]], gaps[i]);
    }
    offers->count = 0;
    cure_spend(watch, 32 + scan->n_features);
}

void cure_scan_offer(const cure_scan *scan, cure_offers *offers, const double *query,
                     int32_t column, cure_list list, cure_watch *watch) {
    offers->queries[offers->count] = query;
    offers->columns[offers->count] = (size_t)column;
    offers->lists[offers->count++] = list;
    if (offers->count == CURE_MEASURED_AT_ONCE) cure_scan_flush(scan, offers, watch);
}

bool cure_estimate_strip(const cure_scan *scan, size_t first_row, size_t block, cure_strip *strip,
                         cure_watch *watch) {
    size_t width = cure_block_size(scan, block);
    if (!cure_spend(watch, cure_product_work(&scan->coding, CURE_STRIP * width))) return false;
    scan->coding.kernels->estimate(&scan->columns, first_row, CURE_STRIP, &scan->columns,
                                   block * CURE_BLOCK, width, strip->estimates);
    return true;
}

void cure_scan_free(cure_scan *scan) {
    if (!scan) return;
    cure_arena_free(&scan->arena);
    free(scan);
}
