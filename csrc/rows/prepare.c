/* What happens to rows before they are clustered. */
#include <float.h>
#include <math.h>

#include "support/allocation.h"
#include "support/order.h"
#include "support/platform.h"
#include "support/watch.h"

enum { AHEAD = 16 };

static uint64_t hash_row(const double *row, size_t n_features) {
    const uint64_t odd_multiplier = 0x9E3779B97F4A7C15u; /* 2^64 over the golden ratio. */
    uint64_t hash = 0;
    for (size_t i = 0; i < n_features; i++) {
        hash = (hash ^ cure_key_of(row[i] + 0.0)) * odd_multiplier; /* -0 + 0 is 0. */
        hash ^= hash >> 32;
    }
    return hash * odd_multiplier >> 32;
}

static bool rows_equal(const double *a, const double *b, size_t n_features) {
    for (size_t i = 0; i < n_features; i++) {
        if (a[i] != b[i]) return false;
    }
    return true;
}

cure_status cure_group_rows(const double *rows, size_t n_rows, size_t n_features, int32_t *groups,
                            int32_t *first_rows, size_t *n_groups, cure_watch *watch) {
    /* Open addressing, at most half full. A bucket holds a group's hash and its first row + 1. */
    typedef struct {
        uint32_t hash, row_after;
    } bucket;
    size_t n_buckets = 2;
    while (n_buckets < 2 * n_rows) n_buckets *= 2;
    bucket *buckets = cure_allocate(n_buckets, sizeof *buckets);
    if (!buckets) return CURE_NO_MEMORY;
    memset(buckets, 0, n_buckets * sizeof *buckets);

    uint32_t *hashes = (uint32_t *)groups; /* Each row's, until its group replaces it. */
    for (size_t row = 0; row < n_rows && cure_spend(watch, 2 * n_features); row++) {
        hashes[row] = (uint32_t)hash_row(rows + row * n_features, n_features);
    }
    size_t count = 0, mask = n_buckets - 1;
    for (size_t row = 0; row < n_rows && cure_spend(watch, 16 + n_features); row++) {
        if (row + AHEAD < n_rows) cure_prefetch(&buckets[hashes[row + AHEAD] & mask]);
        uint32_t hash = hashes[row];
        size_t probe = hash & mask;
        while (buckets[probe].row_after &&
               !(buckets[probe].hash == hash &&
                 rows_equal(rows + row * n_features,
                            rows + (buckets[probe].row_after - 1) * n_features, n_features))) {
            probe = (probe + 1) & mask;
        }
        if (buckets[probe].row_after) {
            groups[row] = groups[buckets[probe].row_after - 1];
        } else {
            buckets[probe] = (bucket){hash, (uint32_t)row + 1};
            first_rows[count] = (int32_t)row;
            groups[row] = (int32_t)count++;
        }
    }
    cure_release(buckets);
    *n_groups = count;
    return cure_watch_status(watch);
}

size_t cure_normalize_rows(const double *rows, size_t n_rows, size_t n_features,
                           double *unit_rows) {
    for (size_t row = 0; row < n_rows; row++) {
        const double *values = rows + row * n_features;
        double *unit = unit_rows + row * n_features;
        double largest = 0, squared_length = 0;
        for (size_t i = 0; i < n_features; i++) {
            largest = fabs(values[i]) > largest ? fabs(values[i]) : largest;
        }
        /* Dividing by the largest value first keeps the squares in range. */
        for (size_t i = 0; i < n_features; i++) unit[i] = values[i] / largest;
        for (size_t i = 0; i < n_features; i++) squared_length += unit[i] * unit[i];
        if (!(squared_length <= DBL_MAX)) return row;
        double length = sqrt(squared_length);
        for (size_t i = 0; i < n_features; i++) unit[i] /= length;
    }
    return n_rows;
}
