/* Finds the columns of a scan that may be nearest to each of some outside rows. */
#ifndef CURE_CANDIDATES_H
#define CURE_CANDIDATES_H

#include "scan/scan.h"

typedef struct {
    const cure_scan *scan;
    cure_rows rows;
    double scale;
    size_t capacity, width; /* Rows that are encoded at once, and estimates for each. */
    cure_codes codes;
    float *estimates;
    cure_hits *hits;
    double *exact; /* Room for two rows, for the caller. */

    /* For the latest row. */
    int32_t *candidates;
    double most_distance; /* To its k-th nearest point. */
} cure_batch;

/* The batch is only usable if the arena has not failed. */
cure_batch cure_batch_start(const cure_scan *scan, cure_rows rows, double scale, cure_arena *arena);

static inline size_t cure_bytes_per_row(const cure_batch *work) {
    return work->scan->n_features * (work->rows.are_single ? sizeof(float) : sizeof(double));
}

static inline cure_row cure_batch_row(const cure_batch *work, size_t row) {
    return (cure_row){(const char *)work->rows.values + row * cure_bytes_per_row(work),
                      work->rows.are_single, work->rows.are_directions, work->scale};
}

/* Returns how many columns may be among a row's k nearest. Rows must be asked for in order. */
size_t cure_find_candidates(cure_batch *work, size_t row, size_t k, cure_watch *watch);

#endif
