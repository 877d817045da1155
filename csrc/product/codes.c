/* Fits a coding to some points, and keeps their codes. */
#include "product/paths.h"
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

static void allocate_codes(cure_codes *codes, size_t count, cure_arena *arena) {
    size_t code_bytes = 2 * codes->n_pairs * sizeof(int16_t);
    codes->values = cure_take(arena, count, code_bytes);
    codes->steps = cure_take(arena, count, sizeof(float));
    codes->squares = cure_take(arena, count, sizeof(float));
    codes->errors = cure_take(arena, count, sizeof(float));
    if (arena->failed) return;
    for (size_t i = 0; i < count; i++) {
        codes->steps[i] = codes->errors[i] = 0;
        codes->squares[i] = INFINITY;
    }
    /* The spare codes at the end are multiplied with the others. */
    size_t last = (count - 1) / CURE_COLUMN_STEP * CURE_COLUMN_STEP;
    memset(cure_code_at(codes, last), 0, (count - last) * code_bytes);
}

cure_codes cure_allocate_rows(size_t n_rows, size_t n_features, cure_arena *arena) {
    size_t width = cure_round_up(n_features, FEATURE_STEP);
    cure_codes rows = {.n_pairs = width / 2, .point_stride = width, .pair_stride = 2};
    rows.offsets = cure_take(arena, width, sizeof(float));
    allocate_codes(&rows, cure_round_up(n_rows, CURE_ROW_STEP), arena);
    return rows;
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
                                size_t n_features, cure_arena *arena, cure_watch *watch) {
    *coding = (cure_coding){.kernels = kernels_for(path),
                            .n_features = n_features,
                            .center = cure_take(arena, n_features, sizeof(double))};
    *columns = (cure_codes){
        .n_pairs = (n_features + 1) / 2, .point_stride = 2, .pair_stride = 2 * CURE_PANEL};
    allocate_codes(columns, cure_round_up(n_points, CURE_COLUMN_STEP), arena);
    cure_codes row = cure_allocate_rows(1, n_features, arena);
    if (arena->failed) return CURE_NO_MEMORY;

    point_list list = {points, order, n_points, n_features};
    fit_coding(coding, list, watch);
    for (size_t i = 0; i < n_points && cure_spend(watch, 32 + n_features); i++) {
        if (i + 2 < n_points)
            cure_prefetch_bytes(point_at(list, i + 2), n_features * sizeof *points);
        coding->kernels->encode(coding, (cure_row){.values = point_at(list, i), .scale = 1}, &row,
                                0);
        cure_copy_to_column(coding, &row, columns, i);
    }
    return cure_watch_status(watch);
}
