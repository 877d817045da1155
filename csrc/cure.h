/* The CURE core: plain C11 on contiguous, row-major float64 buffers.
 *
 * Callers validate. Unless a function says otherwise, coordinates are finite and below 2^481 in
 * magnitude, so that no squared distance overflows, and counts are from 1 to 2^30.
 * A gap is a distance, squared if p is 2.
 * No function starts a thread. Those that take a const object may run concurrently on it. */
#ifndef CURE_H
#define CURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { CURE_OK, CURE_NO_MEMORY, CURE_INTERRUPTED } cure_status;

/* Long calls add up their work, in rough nanoseconds, and ask `keep_going` every few milliseconds.
 * Start `work` and `stopped` at zero. */
enum { CURE_WORK_BETWEEN_CHECKS = 1 << 23 };
typedef struct {
    bool (*keep_going)(void *context);
    void *context;
    size_t work;
    bool stopped;
} cure_watch;

typedef struct {
    size_t n_features;
    double p; /* The Minkowski exponent, from 1 to INFINITY. */
} cure_space;

/* Vector paths. All give the same bits; the widest one that the CPU has is the default. */

typedef enum { CURE_PORTABLE, CURE_AVX2, CURE_AVX512 } cure_vector_path;

cure_vector_path cure_widest_path(void);

/* Rows */

/* Numbers the distinct rows in order of first appearance; -0 equals 0. Any finite values.
 * `groups` gets each row's number and `first_rows` each number's first row. */
cure_status cure_group_rows(const double *rows, size_t n_rows, size_t n_features, int32_t *groups,
                            int32_t *first_rows, size_t *n_groups, cure_watch *watch);

/* Scales any rows to length 1. Returns the first row that is zero or not finite, or n_rows. */
size_t cure_normalize_rows(const double *rows, size_t n_rows, size_t n_features, double *unit_rows);

/* Neighbour lists, which a search fills and a merger may borrow */

/* Each point's nearest other points, nearest first; of equally near ones, the lower index first. */
enum { CURE_MAX_LIST = 32 };
typedef struct {
    size_t length; /* From 1 to CURE_MAX_LIST, and below the number of points. */
    int32_t *neighbors;
    double *gaps;
} cure_lists;

#include "merge/api.h"
#include "search/api.h"
#include "graph/api.h"

#endif
