#include "merge/matrix.h"

#include <string.h>

#include "support/allocation.h"
#include "support/watch.h"

enum { BLOCK = 128, LINE = CURE_CACHE_LINE / sizeof(float) };

cure_status cure_matrix_encode(cure_matrix *matrix, cure_vector_path path, const double *points,
                               size_t n_points, size_t n_features, cure_arena *arena,
                               cure_watch *watch) {
    matrix->n_points = n_points;
    matrix->n_columns = cure_round_up(n_points, CURE_COLUMN_STEP);
    /* A row of an odd number of cache lines spreads each column over all cache sets. */
    matrix->stride = matrix->n_columns + LINE;
    cure_status status = cure_encode_columns(&matrix->coding, &matrix->codes, path, points, NULL,
                                             n_points, n_features, arena, watch);
    if (status != CURE_OK) return status;
    /* Each merge rounds a mean. That error grows with its distance from the origin, even if it is
     * near the coding's centre. */
    double offset = 0;
    for (size_t i = 0; i < n_features; i++) offset += fabs(matrix->coding.center[i]);
    matrix->least_error = 0x1p-50 * (double)n_points * offset * matrix->coding.per_unit;
    return CURE_OK;
}

double cure_matrix_slack(const cure_matrix *matrix, int32_t point) {
    double error = matrix->codes.errors[point] + matrix->least_error;
    return 2 * error * error * CURE_RATE / (CURE_RATE - 1) + 0x1p-16 * matrix->codes.squares[point];
}

bool cure_matrix_is_sound(const cure_matrix *matrix) {
    for (size_t point = 0; point < matrix->n_points; point++) {
        if (cure_matrix_slack(matrix, (int32_t)point) > 0x1p-20 * CURE_TRUSTED_SQUARE) return false;
    }
    return true;
}

/* Rivals are the columns that estimates cannot tell from a row's nearest. Each must be measured. */
cure_status cure_matrix_is_precise(const cure_matrix *matrix, bool *is_precise) {
    enum { N_PROBES = 16, MOST_RIVALS = 2 };
    size_t n_columns = matrix->n_columns, n_rivals = 0;
    float *row = cure_allocate(CURE_ROW_STEP, n_columns * sizeof *row);
    if (!row) return CURE_NO_MEMORY;
    for (size_t probe = 0; probe < N_PROBES; probe++) {
        size_t point = matrix->n_points * probe / N_PROBES / CURE_ROW_STEP * CURE_ROW_STEP;
        matrix->coding.kernels->estimate(&matrix->codes, point, CURE_ROW_STEP, &matrix->codes, 0,
                                         n_columns, row);
        row[point] = INFINITY;
        double nearest = matrix->coding.kernels->bound_rank(row, n_columns, 1);
        double slack = 2 * cure_matrix_slack(matrix, (int32_t)point);
        float limit = (float)(CURE_RATE * CURE_RATE * (nearest + 2 * slack));
        for (size_t i = 0; i < n_columns; i++) n_rivals += row[i] <= limit;
    }
    cure_release(row);
    *is_precise = n_rivals <= MOST_RIVALS * N_PROBES;
    return CURE_OK;
}

static size_t block_size(const cure_matrix *matrix, size_t first) {
    return matrix->n_columns - first < BLOCK ? matrix->n_columns - first : BLOCK;
}

/* Fills a block and its mirror image. */
static void fill_block(const cure_matrix *matrix, size_t top, size_t left, float *block) {
    size_t height = block_size(matrix, top), width = block_size(matrix, left);
    matrix->coding.kernels->estimate(&matrix->codes, top, height, &matrix->codes, left, width,
                                     block);
    for (size_t i = 0; i < height; i++) {
        memcpy(matrix->estimates + (top + i) * matrix->stride + left, block + i * width,
               width * sizeof *block);
    }
    if (top == left) return;
    for (size_t j = 0; j < width; j += 4) {
        float *mirror = matrix->estimates + (left + j) * matrix->stride + top;
        for (size_t i = 0; i < height; i += 4) {
            float square[4][4];
            for (size_t k = 0; k < 16; k++)
                square[k % 4][k / 4] = block[(i + k / 4) * width + j + k % 4];
            for (size_t k = 0; k < 4; k++)
                memcpy(mirror + k * matrix->stride + i, square[k], sizeof square[k]);
        }
    }
}

cure_status cure_matrix_fill(const cure_matrix *matrix, size_t share, size_t n_shares,
                             cure_watch *watch) {
    float *block = cure_allocate(BLOCK * BLOCK, sizeof *block);
    if (!block) return CURE_NO_MEMORY;
    size_t side = (matrix->n_columns + BLOCK - 1) / BLOCK, n_blocks = side * (side + 1) / 2;
    size_t first = n_blocks * share / n_shares, end = n_blocks * (share + 1) / n_shares;
    size_t work = cure_product_work(&matrix->coding, BLOCK * BLOCK) + BLOCK * BLOCK;
    for (size_t top = 0, index = 0; top < side; top++) {
        for (size_t left = 0; left <= top; left++, index++) {
            if (index < first || index >= end) continue;
            /* A share's first blocks cost more: writing their mirror images causes page faults. */
            if (!cure_spend(watch, index - first < side ? work + BLOCK * matrix->stride : work))
                break;
            fill_block(matrix, top * BLOCK, left * BLOCK, block);
        }
    }
    cure_release(block);
    return cure_watch_status(watch);
}
