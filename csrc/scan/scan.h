/* A scan estimates the gaps to all points by a matrix product, and measures those that matter. */
#ifndef CURE_SCAN_H
#define CURE_SCAN_H

#include "product/product.h"
#include "kernels/search/rules.h"

enum { CURE_BOX_RUN = 128 };

struct cure_scan {
    const double *points; /* Borrowed. */
    size_t n_points, n_features;
    int32_t *point_in_column;
    cure_coding coding;
    cure_codes columns;
    float *boxes;   /* NULL, or one around the codes of each run of CURE_BOX_RUN columns. */
    size_t n_boxes; /* With spare ones, which are infinitely far. */
};

/* A coordinate of a code, in the coding's unit. */
static inline float cure_decode(const cure_codes *codes, size_t point, size_t feature) {
    return codes->steps[point] *
           cure_code_at(codes, point)[feature / 2 * codes->pair_stride + feature % 2];
}

static inline const double *cure_scan_point(const cure_scan *scan, size_t column) {
    return scan->points + (size_t)scan->point_in_column[column] * scan->n_features;
}

/* What measuring CURE_MEASURED_AT_ONCE pairs adds to a watch. */
static inline size_t cure_measuring_work(const cure_scan *scan) { return 32 + scan->n_features; }

/* The exact gaps to up to CURE_MEASURED_AT_ONCE columns; `gaps` has room for that many. */
void cure_scan_measure(const cure_scan *scan, const double *query, const int32_t *columns,
                       size_t count, double *gaps, cure_watch *watch);

/* Measures any number of columns, and offers their points to the list. */
void cure_scan_settle(const cure_scan *scan, const double *query, const int32_t *columns,
                      size_t count, cure_list list, cure_watch *watch);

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
