/* Estimates of the gaps between all pairs of some points, for p = 2.
 *
 * They are those of product.h: gaps between the points' codes, in the unit of their coding. Gaps
 * between weighted means of codes follow from them by sums alone, whatever the dimension.
 *
 * Let g be the computed gap between two such means of the points themselves, and e its estimate.
 * Let s be the sum of two slacks: for each mean, the largest among the points it is made of. Then
 *
 *     e <= RATE * g + s    and    g <= RATE * (e + s).
 *
 * This is because distances differ by at most the coding errors a + b, and (d + a + b)^2 is at most
 * RATE * d^2 + 2 (a^2 + b^2) RATE / (RATE - 1). A slack is one point's half of the last term, plus
 * what float32 can lose in sums of a few dozen estimates. */
#ifndef CURE_MATRIX_H
#define CURE_MATRIX_H

#include "product/product.h"

#define CURE_RATE (1 + 0x1p-10)

enum { CURE_MOST_COLUMNS = 21000 }; /* With the big clusters' rows, at most 2 GB. */

typedef struct {
    cure_coding coding;
    cure_codes codes;
    size_t n_points;
    size_t n_columns; /* A multiple of CURE_COLUMN_STEP. Spare ones are infinitely far. */
    size_t stride;
    double least_error; /* What float64 can lose in a mean. */
    float *estimates;
} cure_matrix;

static inline const float *cure_matrix_row(const cure_matrix *matrix, int32_t point) {
    return matrix->estimates + (size_t)point * matrix->stride;
}

/* Codes the points. The caller then allocates `estimates`, as n_columns rows of `stride`. */
cure_status cure_matrix_encode(cure_matrix *matrix, cure_vector_path path, const double *points,
                               size_t n_points, size_t n_features, cure_arena *arena,
                               cure_watch *watch);

/* Judges by a few rows whether estimates mostly single out a point's nearest. Ties prevent it. */
cure_status cure_matrix_is_precise(const cure_matrix *matrix, bool *is_precise);

/* Whether the inequalities above hold: no point is too remote for float32. */
bool cure_matrix_is_sound(const cure_matrix *matrix);

/* Fills one of `n_shares` shares. Different shares may run concurrently. */
cure_status cure_matrix_fill(const cure_matrix *matrix, size_t share, size_t n_shares,
                             cure_watch *watch);

double cure_matrix_slack(const cure_matrix *matrix, int32_t point);

#endif
