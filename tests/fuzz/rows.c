/* Grouping and normalising rows, against their definitions. */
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

cure_status fuzz_rows(run *current) {
    input *from = &current->input;
    cure_space space = draw_space(from);
    size_t n_rows = draw_row_count(from, space), n_features = space.n_features;
    double unit = draw_unit(from);
    check_unit_rows(draw_any_rows(from, n_rows, n_features, unit), n_rows, n_features);
    return check_groups(current, draw_points(from, n_rows, n_features, unit), n_rows, n_features);
}
