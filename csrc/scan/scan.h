/* A scan estimates the gaps to all points by a matrix product, and measures those that matter. */
#ifndef CURE_SCAN_H
#define CURE_SCAN_H

#include "product/product.h"
#include "kernels/search/rules.h"

struct cure_scan {
    const double *points; /* Borrowed. */
    size_t n_points, n_features;
    const int32_t *point_in_column; /* Borrowed. */
    cure_coding coding;
    cure_codes columns;
    cure_arena arena;
};

static inline const double *cure_scan_point(const cure_scan *scan, size_t column) {
    return scan->points + (size_t)scan->point_in_column[column] * scan->n_features;
}

/* Pairs of a query and a column, which wait until there are enough to measure at once. Each
 * column's point is then offered to the pair's list. Start it zeroed, and flush it before reading a
 * list. */
typedef struct {
    size_t count;
    const double *queries[CURE_MEASURED_AT_ONCE];
    size_t columns[CURE_MEASURED_AT_ONCE];
    cure_list lists[CURE_MEASURED_AT_ONCE];
} cure_offers;

void cure_scan_offer(const cure_scan *scan, cure_offers *offers, const double *query,
                     int32_t column, cure_list list, cure_watch *watch);
void cure_scan_flush(const cure_scan *scan, cure_offers *offers, cure_watch *watch);

/* Among its own points, a scan works on a square of the product at a time, which stays in cache. */
enum { CURE_BLOCK = 256, CURE_STRIP = 32 /* The rows of a square that are estimated at once. */ };

typedef struct {
    float estimates[CURE_STRIP * CURE_BLOCK];
    cure_hits hits[CURE_STRIP * CURE_BLOCK / CURE_COLUMN_STEP];
} cure_strip;

static inline size_t cure_count_blocks(const cure_scan *scan) {
    return (scan->n_points + CURE_BLOCK - 1) / CURE_BLOCK;
}

/* With the spare columns at the end. */
static inline size_t cure_block_size(const cure_scan *scan, size_t block) {
    size_t left = cure_round_up(scan->n_points, CURE_COLUMN_STEP) - block * CURE_BLOCK;
    return left < CURE_BLOCK ? left : CURE_BLOCK;
}

/* Estimates the gaps from a strip of the scan's points to a block, unless the watch stops. */
bool cure_estimate_strip(const cure_scan *scan, size_t first_row, size_t block, cure_strip *strip,
                         cure_watch *watch);

#endif
