/* Fits a coding to some points, and keeps their codes. */
#include "product/paths.h"
#include "support/allocation.h"
#include "support/order.h"
#include "support/watch.h"

enum { CODING_SAMPLE = 15, FEATURE_STEP = 32 /* Encoding takes up to this many at once. */ };

static const cure_product_kernels *kernels_for(cure_vector_path path) {
#ifdef CURE_X86_64
    if (path == CURE_AVX512 && cure_has_vnni()) return &cure_vnni_product;
    if (path != CURE_PORTABLE) return &cure_avx2_product;
#endif
    (void)path;
    return &cure_portable_product;
}

/* Of at most CODING_SAMPLE values. */
static double median(const double *values, size_t count) {
    cure_item items[CODING_SAMPLE];
    for (size_t i = 0; i < count; i++) items[i] = (cure_item){cure_key_of(values[i]), i};
    cure_select(items, count, count / 2);
    return values[items[count / 2].tag];
}

typedef struct {
    const double *points;
    const int32_t *order; /* May be NULL. */
    size_t count, n_features;
} point_list;

static const double *point_at(point_list list, size_t position) {
    return list.points + (list.order ? (size_t)list.order[position] : position) * list.n_features;
}

static double largest_offset(const cure_coding *coding, const double *point) {
    double largest = 0;
    for (size_t i = 0; i < coding->n_features; i++) {
        double offset = fabs(point[i] - coding->center[i]);
        largest = offset > largest ? offset : largest;
    }
    return largest;
}

/* Medians of a sample, so that a few wild points cannot cost the others their precision. */
static void fit_coding(cure_coding *coding, point_list list, cure_watch *watch) {
    size_t n_sampled = list.count < CODING_SAMPLE ? list.count : CODING_SAMPLE;
    size_t step = list.count / n_sampled;
    double values[CODING_SAMPLE] = {0};
    for (size_t feature = 0; feature < list.n_features; feature++) {
        for (size_t i = 0; i < n_sampled; i++) values[i] = point_at(list, i * step)[feature];
        coding->center[feature] = median(values, n_sampled);
    }
    for (size_t i = 0; i < n_sampled; i++) {
        values[i] = largest_offset(coding, point_at(list, i * step));
    }
    double unit = median(values, n_sampled);
    for (size_t i = 0; i < list.count && unit == 0 && cure_spend(watch, list.n_features); i++) {
        unit = largest_offset(coding, point_at(list, i));
    }
    /* With this least unit, the error floor also covers exact gaps that underflow. */
    coding->per_unit = 1 / fmax(unit, 0x1p-450);
    /* Labelling moves the most remote rows before it measures them, so they must have no code. */
    double remote = fmin(0x1p498 * coding->per_unit, sqrt(CURE_WILD_SQUARE));
    coding->wild_square = (float)(remote * remote);
}

static cure_status allocate_codes(cure_codes *codes, size_t count, size_t n_pairs) {
    *codes = (cure_codes){.values = cure_allocate(count, 2 * n_pairs * sizeof(int16_t)),
                          .n_pairs = n_pairs,
                          .steps = cure_allocate(count, 3 * sizeof(float))};
    if (!codes->values || !codes->steps) return CURE_NO_MEMORY;
    codes->squares = codes->steps + count;
    codes->errors = codes->squares + count;
    for (size_t i = 0; i < count; i++) {
        codes->steps[i] = codes->errors[i] = 0;
        codes->squares[i] = INFINITY;
    }
    /* The spare codes at the end are multiplied with the others. */
    size_t last = (count - 1) / CURE_COLUMN_STEP * CURE_COLUMN_STEP;
    memset(cure_code_at(codes, last), 0, (count - last) * 2 * n_pairs * sizeof(int16_t));
    return CURE_OK;
}

cure_status cure_allocate_rows(cure_codes *rows, size_t n_rows, size_t n_features) {
    size_t width = cure_round_up(n_features, FEATURE_STEP);
    cure_status status = allocate_codes(rows, cure_round_up(n_rows, CURE_ROW_STEP), width / 2);
    rows->point_stride = width;
    rows->pair_stride = 2;
    return status;
}

float *cure_allocate_offsets(size_t n_features) {
    return cure_allocate(cure_round_up(n_features, FEATURE_STEP), sizeof(float));
}

void cure_copy_to_column(cure_coding *coding, const cure_codes *row, cure_codes *columns,
                         size_t column) {
    int16_t *code = cure_code_at(columns, column);
    for (size_t i = 0, n_pairs = columns->n_pairs; i < n_pairs; i++) {
        memcpy(code + i * 2 * CURE_PANEL, row->values + 2 * i, 2 * sizeof *code);
    }
    columns->steps[column] = row->steps[0];
    columns->squares[column] = row->squares[0];
    columns->errors[column] = row->errors[0];
    if (row->steps[0] == 0) return;
    double rate = (row->errors[0] - CURE_ERROR_FLOOR) / sqrt(row->squares[0]);
    coding->error_rate = rate > coding->error_rate ? rate : coding->error_rate;
}

cure_status cure_encode_columns(cure_coding *coding, cure_codes *columns, cure_vector_path path,
                                const double *points, const int32_t *order, size_t n_points,
                                size_t n_features, cure_watch *watch) {
    *coding = (cure_coding){.kernels = kernels_for(path),
                            .n_features = n_features,
                            .center = cure_allocate(n_features, sizeof(double))};
    cure_status status =
        allocate_codes(columns, cure_round_up(n_points, CURE_COLUMN_STEP), (n_features + 1) / 2);
    if (status != CURE_OK || !coding->center) return CURE_NO_MEMORY;
    columns->point_stride = 2;
    columns->pair_stride = 2 * CURE_PANEL;
    point_list list = {points, order, n_points, n_features};
    fit_coding(coding, list, watch);

    cure_codes row;
    float *offsets = cure_allocate_offsets(n_features);
    bool has_memory = cure_allocate_rows(&row, 1, n_features) == CURE_OK && offsets;
    for (size_t i = 0; has_memory && i < n_points && cure_spend(watch, 32 + n_features); i++) {
        if (i + 2 < n_points)
            cure_prefetch_bytes(point_at(list, i + 2), n_features * sizeof *points);
        cure_row point = {.values = point_at(list, i), .scale = 1};
        coding->kernels->encode(coding, point, offsets, &row, 0);
        cure_copy_to_column(coding, &row, columns, i);
    }
    cure_codes_free(&row);
    cure_release(offsets);
    return has_memory ? cure_watch_status(watch) : CURE_NO_MEMORY;
}

void cure_codes_free(cure_codes *codes) {
    cure_release(codes->values);
    cure_release(codes->steps);
}

void cure_coding_free(cure_coding *coding) { cure_release(coding->center); }
