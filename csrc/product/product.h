/* Squared Euclidean distances in bulk, estimated by a matrix product of 16-bit integers.
 *
 * A point's code is its offset from a centre, scaled to a length of about 2^15 and rounded. So the
 * product of two codes fits in 32 bits, and |a|^2 + |b|^2 - 2 a.b estimates their gap. Estimates
 * only rule pairs out, with the bounds below; whatever is left is measured exactly. */
#ifndef CURE_PRODUCT_H
#define CURE_PRODUCT_H

#include <float.h>
#include <math.h>

#include "cure.h"
#include "support/allocation.h"

enum {
    CURE_PANEL = 16,       /* Points whose codes are interleaved. */
    CURE_ROW_STEP = 8,     /* A block of estimates has a multiple of this many rows, */
    CURE_COLUMN_STEP = 32, /* and of this many columns. */
    CURE_MEASURED_AT_ONCE = 8
};

static inline size_t cure_round_up(size_t count, size_t step) {
    return (count + step - 1) / step * step;
}

/* Codes, two features to a pair. Lengths are in the unit of their coding. Codes that have not been
 * set are infinitely far from everything. */
typedef struct {
    int16_t *values;
    size_t n_pairs, point_stride, pair_stride; /* The strides count values. */
    float *steps;                              /* The length that a value of 1 stands for. */
    float *squares;                            /* Each code's squared length. */
    float *errors;                             /* At least each code's distance from its point. */
    float *offsets;                            /* Working memory for encoding a row. */
} cure_codes;

static inline int16_t *cure_code_at(const cure_codes *codes, size_t point) {
    return codes->values + point / CURE_PANEL * CURE_PANEL * 2 * codes->n_pairs +
           point % CURE_PANEL * codes->point_stride;
}

/* A centre and a unit. Only codes of the same coding can be multiplied. */
typedef struct {
    const struct cure_product_kernels *kernels;
    size_t n_features;
    double *center, per_unit;
    float wild_square; /* A point with a larger squared offset gets no code; see below. */
    double error_rate; /* No column's error is above this fraction of its length, plus the floor. */
} cure_coding;

/* A row of the user's: float32 or float64, to be multiplied by `scale`. */
typedef struct {
    const void *values;
    bool is_single;
    bool is_direction; /* If so, it is first brought to length 1. */
    double scale;
} cure_row;

/* The set bits stand for the estimates from position `first` on. */
typedef struct {
    uint32_t bits, first;
} cure_hits;

typedef struct cure_product_kernels {
    /* Sets one of some codes from cure_allocate_rows. */
    void (*encode)(const cure_coding *coding, cure_row row, cure_codes *codes, size_t point);
    /* Fills a row-major block. Starts and counts are multiples of the steps above. */
    void (*estimate)(const cure_codes *rows, size_t first_row, size_t n_rows,
                     const cure_codes *columns, size_t first_column, size_t n_columns,
                     float *estimates);
    /* Finds the estimates in a block that are at most their row's limit or, unless those are NULL,
     * their column's. `hits` has room for each step of columns. Returns how many it filled. */
    size_t (*select)(const float *estimates, size_t n_rows, size_t n_columns,
                     const float *row_limits, const float *column_limits, cure_hits *hits);
    /* At least the k-th smallest of a row of estimates, and mostly not far above it. It is exact
     * for k = 1, and for up to 64 estimates. */
    float (*bound_rank)(const float *estimates, size_t count, size_t k);
    /* The exact gaps of CURE_MEASURED_AT_ONCE pairs. */
    void (*measure)(const double *const *queries, const double *const *points, size_t n_features,
                    double *gaps);
    size_t products_per_work; /* How many multiplications make one unit of a watch's work. */
} cure_product_kernels;

/* Fits a coding to some points, and codes them in panels, as columns need to be. Column i is the
 * point order[i], or point i if `order` is NULL. */
cure_status cure_encode_columns(cure_coding *coding, cure_codes *columns, cure_vector_path path,
                                const double *points, const int32_t *order, size_t n_points,
                                size_t n_features, cure_arena *arena, cure_watch *watch);

/* Sets a column to the first of some rows. */
void cure_copy_to_column(cure_coding *coding, const cure_codes *row, cure_codes *columns,
                         size_t column);

/* Room for codes that serve only as rows, unless the arena fails. */
cure_codes cure_allocate_rows(size_t n_rows, size_t n_features, cure_arena *arena);

/* What estimating this many gaps adds to a watch. */
static inline size_t cure_product_work(const cure_coding *coding, size_t n_estimates) {
    enum { OVERHEAD_IN_FEATURES = 16 };
    return n_estimates * (coding->n_features + OVERHEAD_IN_FEATURES) /
           coding->kernels->products_per_work;
}

/* Bounds
 *
 * By the triangle inequality, the distance between two codes is within the sum of their errors of
 * that between their points. A column's error grows with its length, which is at most the row's
 * length plus their distance. So the bounds depend on the row alone, and a remote column loosens
 * none. The same argument covers the float32 rounding of an estimate.
 *
 * A point is called wild if it is too remote for float32. Its estimates are all at least
 * CURE_WILD_SQUARE, and the bounds claim nothing from well below there on. */
#define CURE_WILD_SQUARE 0x1p100f
#define CURE_TRUSTED_SQUARE 0x1p96f
#define CURE_ERROR_FLOOR 0x1p-39f

typedef struct {
    double per_unit, rate; /* The part of the error that grows with the distance, */
    double offset;         /* the part that does not, */
    double rounding;       /* and that of the estimate, which is squared. */
} cure_margin;

static inline cure_margin cure_margin_of(const cure_coding *coding, const cure_codes *rows,
                                         size_t row) {
    double square = rows->squares[row];
    double offset = rows->errors[row] + coding->error_rate * sqrt(square) + CURE_ERROR_FLOOR;
    return (cure_margin){coding->per_unit, coding->error_rate + 0x1p-20,
                         square < CURE_TRUSTED_SQUARE ? offset : INFINITY, square * 0x1p-19};
}

/* No column with at most this estimate is farther from the row than the result. */
static inline double cure_most_distance(cure_margin margin, float estimate) {
    if (estimate >= CURE_TRUSTED_SQUARE) return INFINITY;
    return (sqrt(estimate + margin.rounding) * (1 + margin.rate) + margin.offset) / margin.per_unit;
}

/* No column within this distance of the row has an estimate above the result, which is finite. */
static inline float cure_most_estimate(cure_margin margin, double distance) {
    double between_codes = (distance * margin.per_unit + margin.offset) / (1 - margin.rate);
    double estimate = between_codes * between_codes + margin.rounding;
    return estimate < CURE_TRUSTED_SQUARE ? (float)estimate : FLT_MAX;
}

/* The limit on the estimates of all columns that may be as near as one with this estimate. */
static inline float cure_rival_limit(cure_margin margin, float estimate) {
    return cure_most_estimate(margin, cure_most_distance(margin, estimate));
}

#endif
