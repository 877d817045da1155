#include "scan/scan.h"

#include <stdlib.h>

#include "support/allocation.h"
#include "support/watch.h"

cure_status cure_scan_build(cure_scan **scan, cure_vector_path path, const double *points,
                            const int32_t *members, size_t n_points, size_t n_features,
                            cure_watch *watch) {
    *scan = malloc(sizeof **scan);
    if (!*scan) return CURE_NO_MEMORY;
    int32_t *point_in_column = cure_allocate(n_points, sizeof *point_in_column);
    **scan = (cure_scan){.points = points,
                         .n_points = n_points,
                         .n_features = n_features,
                         .point_in_column = point_in_column};
    if (!point_in_column) return CURE_NO_MEMORY;
    for (size_t i = 0; i < n_points; i++) point_in_column[i] = members ? members[i] : (int32_t)i;
    return cure_encode_columns(&(*scan)->coding, &(*scan)->columns, path, points, members, n_points,
                               n_features, watch);
}

cure_status cure_scan_enclose(cure_scan *scan, cure_watch *watch) {
    size_t n_boxes =
        cure_round_up((scan->n_points + CURE_BOX_RUN - 1) / CURE_BOX_RUN, CURE_COLUMN_STEP);
    scan->n_boxes = n_boxes;
    scan->boxes = cure_allocate(n_boxes, 2 * scan->n_features * sizeof(float));
    if (!scan->boxes) return CURE_NO_MEMORY;
    for (size_t box = 0; box < n_boxes && cure_spend(watch, CURE_BOX_RUN * scan->n_features);
         box++) {
        for (size_t i = 0; i < scan->n_features; i++) {
            float low = INFINITY, high = -INFINITY;
            for (size_t j = box * CURE_BOX_RUN; j < (box + 1) * CURE_BOX_RUN && j < scan->n_points;
                 j++) {
                float value = cure_decode(&scan->columns, j, i);
                low = value < low ? value : low;
                high = value > high ? value : high;
            }
            scan->boxes[2 * i * n_boxes + box] = low;
            scan->boxes[(2 * i + 1) * n_boxes + box] = high;
        }
    }
    return cure_watch_status(watch);
}

void cure_scan_measure(const cure_scan *scan, const double *query, const int32_t *columns,
                       size_t count, double *gaps, cure_watch *watch) {
    const double *queries[CURE_MEASURED_AT_ONCE], *points[CURE_MEASURED_AT_ONCE];
    for (size_t i = 0; i < CURE_MEASURED_AT_ONCE; i++) {
        queries[i] = query;
        points[i] = i < count ? cure_scan_point(scan, (size_t)columns[i]) : query;
    }
    scan->coding.kernels->measure(queries, points, scan->n_features, gaps);
    cure_spend(watch, cure_measuring_work(scan));
}

void cure_scan_settle(const cure_scan *scan, const double *query, const int32_t *columns,
                      size_t count, cure_list list, cure_watch *watch) {
    for (size_t first = 0; first < count && !watch->stopped; first += CURE_MEASURED_AT_ONCE) {
        size_t size = count - first < CURE_MEASURED_AT_ONCE ? count - first : CURE_MEASURED_AT_ONCE;
        double gaps[CURE_MEASURED_AT_ONCE];
        cure_scan_measure(scan, query, columns + first, size, gaps, watch);
        for (size_t i = 0; i < size; i++) {
            cure_list_offer(list, scan->point_in_column[columns[first + i]], gaps[i]);
        }
    }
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
    cure_coding_free(&scan->coding);
    cure_codes_free(&scan->columns);
    cure_release(scan->point_in_column);
    cure_release(scan->boxes);
    free(scan);
}
