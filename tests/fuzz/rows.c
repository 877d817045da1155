/* Grouping, normalising and averaging rows, against their definitions. */
#include <float.h>
#include <math.h>

#include "fuzz.h"

static bool are_equal(const double *rows, size_t n_features, size_t a, size_t b) {
    for (size_t i = 0; i < n_features; i++) {
        if (rows[a * n_features + i] != rows[b * n_features + i]) return false;
    }
    return true;
}

static cure_status check_groups(run *current, const double *rows, size_t n_rows,
                                size_t n_features) {
    int32_t *groups = buffer(n_rows, sizeof *groups), *firsts = buffer(n_rows, sizeof *firsts);
    size_t n_groups, n_seen = 0;
    cure_status status =
        cure_group_rows(rows, n_rows, n_features, groups, firsts, &n_groups, &current->watch);
    if (status != CURE_OK) return status;
    for (size_t row = 0; row < n_rows; row++) {
        size_t first = 0;
        while (!are_equal(rows, n_features, first, row)) first++;
        assert(firsts[groups[row]] == (int32_t)first);
        n_seen += first == row;
        assert(first < row || groups[row] + 1 == (int32_t)n_seen);
    }
    assert(n_groups == n_seen);
    return CURE_OK;
}

static void check_unit_rows(const double *rows, size_t n_rows, size_t n_features) {
    double *unit_rows = buffer(n_rows * n_features, sizeof *unit_rows);
    size_t n_normalized = cure_normalize_rows(rows, n_rows, n_features, unit_rows);
    for (size_t row = 0; row < n_rows && row <= n_normalized; row++) {
        bool is_finite = true, is_zero = true;
        double length = 0;
        for (size_t i = row * n_features; i < (row + 1) * n_features; i++) {
            is_finite = is_finite && isfinite(rows[i]);
            is_zero = is_zero && rows[i] == 0;
            if (row < n_normalized) length = hypot(length, unit_rows[i]);
        }
        assert(row < n_normalized ? fabs(length - 1) < 1e-13 : is_zero || !is_finite);
    }
}

static cure_status check_means(run *current, const double *rows, size_t n_rows, size_t n_features) {
    size_t n_clusters = draw(&current->input, 1, 6);
    int32_t *sizes = draw_numbers(&current->input, n_rows, 1, 1000);
    int32_t *labels = draw_numbers(&current->input, n_rows, -1, (int32_t)n_clusters - 1);
    double *means = buffer(n_clusters * n_features, sizeof *means);
    cure_status status = cure_cluster_means(rows, sizes, labels, n_rows, n_features, n_clusters,
                                            means, &current->watch);
    for (size_t i = 0; i < n_clusters * n_features && status == CURE_OK; i++) {
        double sum = 0, size = 0, low = INFINITY, high = -INFINITY;
        for (size_t row = 0; row < n_rows; row++) {
            if (labels[row] != (int32_t)(i / n_features)) continue;
            double value = rows[row * n_features + i % n_features];
            sum += sizes[row] * value, size += sizes[row];
            low = fmin(low, value), high = fmax(high, value);
        }
        if (size == 0) assert(means[i] == 0);
        if (low == high) assert(means[i] == low);
        if (low < high) assert(fabs(means[i] - sum / size) <= 1e-12 * fmax(-low, high) + DBL_MIN);
        record(current, means[i]);
    }
    return status;
}

cure_status fuzz_rows(run *current) {
    input *from = &current->input;
    cure_space space = draw_space(from);
    size_t n_rows = draw_row_count(from, space), n_features = space.n_features;
    double unit = draw_unit(from);
    check_unit_rows(draw_any_rows(from, n_rows, n_features, unit), n_rows, n_features);
    const double *rows = draw_points(from, n_rows, n_features, unit);
    cure_status status = check_groups(current, rows, n_rows, n_features);
    return status == CURE_OK ? check_means(current, rows, n_rows, n_features) : status;
}
