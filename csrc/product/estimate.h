/* Blocks of estimates, and finding the small ones. Compiled for each instruction set; see
 * portable.c. */

enum { PATCH_VECTORS = 2 };

/* PATCH_ROWS rows by PATCH_VECTORS vectors of columns. All sums stay in registers. A patch starts
 * on a panel or lies within one. */
CURE_INLINE void estimate_patch(const cure_codes *rows, size_t row, const cure_codes *columns,
                                size_t column, float *estimates, size_t stride) {
    const int16_t *code = cure_code_at(rows, row), *panel = cure_code_at(columns, column);
    size_t panel_size = 2 * CURE_PANEL * columns->n_pairs;
    const int16_t *end = panel + panel_size;
    sums totals[PATCH_ROWS][PATCH_VECTORS];
    CURE_UNROLL
    for (size_t i = 0; i < PATCH_ROWS; i++) {
        CURE_UNROLL
        for (size_t j = 0; j < PATCH_VECTORS; j++) totals[i][j] = sums_zero();
    }
    do {
        CURE_UNROLL
        for (size_t i = 0; i < PATCH_ROWS; i++) {
            int32_t bits;
            memcpy(&bits, code + i * rows->point_stride, sizeof bits);
            CURE_UNROLL
            for (size_t j = 0; j < PATCH_VECTORS; j++) {
                size_t at = j * WIDTH / CURE_PANEL * panel_size + j * WIDTH % CURE_PANEL * 2;
                totals[i][j] =
                    sums_add_products(totals[i][j], pairs_load(panel + at), pairs_all(bits));
            }
        }
        code += rows->pair_stride;
        panel += 2 * CURE_PANEL;
    } while (panel < end);

    CURE_UNROLL
    for (size_t i = 0; i < PATCH_ROWS; i++) {
        floats row_step = floats_all(-2 * rows->steps[row + i]);
        floats row_square = floats_all(rows->squares[row + i]);
        CURE_UNROLL
        for (size_t j = 0; j < PATCH_VECTORS; j++) {
            floats step = floats_mul(floats_load(columns->steps + column + j * WIDTH), row_step);
            floats squares =
                floats_add(floats_load(columns->squares + column + j * WIDTH), row_square);
            floats_store(estimates + i * stride + j * WIDTH,
                         floats_add(squares, floats_mul(step, floats_of_sums(totals[i][j]))));
        }
    }
}

static void estimate(const cure_codes *rows, size_t first_row, size_t n_rows,
                     const cure_codes *columns, size_t first_column, size_t n_columns,
                     float *estimates) {
    const cure_codes row_codes = *rows, column_codes = *columns; /* No store can alias these. */
    for (size_t j = 0; j < n_columns; j += PATCH_VECTORS * WIDTH) {
        for (size_t i = 0; i < n_rows; i += PATCH_ROWS) {
            estimate_patch(&row_codes, first_row + i, &column_codes, first_column + j,
                           estimates + i * n_columns + j, n_columns);
        }
    }
}

/* Hits are few and unpredictable, so every step is written and only the count tells them apart. */
static size_t select_hits(const float *estimates, size_t n_rows, size_t n_columns,
                          const float *row_limits, const float *column_limits, cure_hits *hits) {
    size_t count = 0;
    for (size_t i = 0; i < n_rows; i++) {
        floats row_limit = floats_all(row_limits[i]);
        for (size_t j = 0; j < n_columns; j += CURE_COLUMN_STEP) {
            size_t first = i * n_columns + j;
            uint32_t bits = 0;
            for (size_t lane = 0; lane < CURE_COLUMN_STEP; lane += WIDTH) {
                floats limit = row_limit;
                if (column_limits) limit = floats_max(limit, floats_load(column_limits + j + lane));
                bits |= floats_at_most(floats_load(estimates + first + lane), limit) << lane;
            }
            hits[count] = (cure_hits){bits, (uint32_t)first};
            count += bits != 0;
        }
    }
    return count;
}

/* Deals the estimates into buckets. The k-th smallest of the buckets' minima has k estimates at or
 * below it, and is found by counting, which takes no branch. */
static float bound_rank(const float *estimates, size_t count, size_t k) {
    enum { STEP = CURE_COLUMN_STEP, N_BUCKETS = 2 * STEP, N_VECTORS = N_BUCKETS / WIDTH };
    floats minima[N_VECTORS];
    for (size_t j = 0; j < N_VECTORS; j++) {
        bool is_filled = count % N_BUCKETS && j < N_VECTORS / 2;
        minima[j] =
            is_filled ? floats_load(estimates + count - STEP + j * WIDTH) : floats_all(INFINITY);
    }
    for (size_t i = 0; i + N_BUCKETS <= count; i += N_BUCKETS) {
        for (size_t j = 0; j < N_VECTORS; j++) {
            minima[j] = floats_min(minima[j], floats_load(estimates + i + j * WIDTH));
        }
    }
    if (k == 1) {
        for (size_t j = 1; j < N_VECTORS; j++) minima[0] = floats_min(minima[0], minima[j]);
        return floats_smallest(minima[0]);
    }
    float values[N_BUCKETS];
    for (size_t j = 0; j < N_VECTORS; j++) floats_store(values + j * WIDTH, minima[j]);
    size_t n_values = count < N_BUCKETS ? count : N_BUCKETS;
    floats bound = floats_all(INFINITY), rank = floats_all((float)k);
    for (size_t j = 0; j < n_values; j += 2 * WIDTH) {
        floats a = floats_load(values + j), b = floats_load(values + j + WIDTH);
        floats zero = floats_all(0), one = floats_all(1), up_to_a = zero, up_to_b = zero;
        for (size_t i = 0; i < n_values; i++) {
            up_to_a = floats_add(up_to_a, floats_if_at_most(floats_all(values[i]), a, one, zero));
            up_to_b = floats_add(up_to_b, floats_if_at_most(floats_all(values[i]), b, one, zero));
        }
        bound = floats_if_at_most(rank, up_to_a, floats_min(bound, a), bound);
        bound = floats_if_at_most(rank, up_to_b, floats_min(bound, b), bound);
    }
    return floats_smallest(bound);
}
