/* The nearest points to outside rows, and their labels, by a scan. */
#include "search/scan.h"
#include "support/allocation.h"
#include "support/watch.h"

/* A few rows, with their estimates to all columns. */
typedef struct {
    const cure_scan *scan;
    cure_rows rows;
    double scale;
    size_t capacity, width; /* The shape of the estimates. */
    cure_codes codes;
    float *offsets, *estimates;
    cure_hits *hits;
    int32_t *candidates;
    double *exact; /* Room for two rows. */
} batch;

static cure_status start_batch(batch *work, const cure_scan *scan, cure_rows rows, double scale) {
    /* Long codes are worth loading for more rows at once. Short ones cost less than estimates. */
    size_t capacity = scan->n_features < 64 ? CURE_ROW_STEP : CURE_STRIP;
    size_t width = cure_round_up(scan->n_points, CURE_COLUMN_STEP);
    *work = (batch){.scan = scan,
                    .rows = rows,
                    .scale = scale,
                    .capacity = capacity,
                    .width = width,
                    .offsets = cure_allocate_offsets(scan->n_features),
                    .estimates = cure_allocate(width, capacity * sizeof(float)),
                    .hits = cure_allocate(width / CURE_COLUMN_STEP, sizeof(cure_hits)),
                    .candidates = cure_allocate(width, sizeof(int32_t)),
                    .exact = cure_allocate(scan->n_features, 2 * sizeof(double))};
    if (!work->offsets || !work->estimates || !work->hits || !work->candidates || !work->exact) {
        return CURE_NO_MEMORY;
    }
    return cure_allocate_rows(&work->codes, capacity, scan->n_features);
}

static void end_batch(batch *work) {
    cure_codes_free(&work->codes);
    cure_release(work->offsets);
    cure_release(work->estimates);
    cure_release(work->hits);
    cure_release(work->candidates);
    cure_release(work->exact);
}

static size_t bytes_per_row(const batch *work) {
    return work->scan->n_features * (work->rows.are_single ? sizeof(float) : sizeof(double));
}

static cure_row row_at(const batch *work, size_t row) {
    return (cure_row){(const char *)work->rows.values + row * bytes_per_row(work),
                      work->rows.are_single, work->rows.are_directions, work->scale};
}

/* Encoding reads a row in one burst, too short for the hardware to fetch the next by itself. */
static void prefetch_row(const batch *work, size_t row) {
    if (row >= work->rows.count) return;
    const char *values = row_at(work, row).values;
    for (size_t i = 0; i < bytes_per_row(work); i += CURE_CACHE_LINE) cure_prefetch(values + i);
}

static void estimate_from(batch *work, size_t first, cure_watch *watch) {
    const cure_frame *frame = &work->scan->frame;
    size_t left = work->rows.count - first, count = left < work->capacity ? left : work->capacity;
    for (size_t i = 0; i < count; i++) {
        prefetch_row(work, first + i + 2);
        frame->kernels->encode(frame, row_at(work, first + i), work->offsets, &work->codes, i);
    }
    frame->kernels->estimate(&work->codes, 0, cure_round_up(count, CURE_ROW_STEP),
                             &work->scan->columns, 0, work->width, work->estimates);
    cure_spend(watch, count * (64 + frame->n_features / 4) +
                          cure_product_work(frame, count * work->width));
}

/* Collects the columns that may be among a row's k nearest. Rows must be asked for in order. */
static size_t find_candidates(batch *work, size_t row, size_t k, cure_watch *watch) {
    const cure_frame *frame = &work->scan->frame;
    size_t place = row & (work->capacity - 1), count = 0;
    if (place == 0) estimate_from(work, row, watch);
    const float *estimates = work->estimates + place * work->width;
    float limit = cure_rival_limit(cure_margin_of(frame, &work->codes, place),
                                   frame->kernels->bound_rank(estimates, work->width, k));
    size_t n_hits = frame->kernels->select(estimates, 1, work->width, &limit, NULL, work->hits);
    for (const cure_hits *hit = work->hits; hit < work->hits + n_hits; hit++) {
        for (uint32_t bits = hit->bits; bits; bits &= bits - 1) {
            work->candidates[count++] = (int32_t)(hit->first + cure_lowest_bit(bits));
        }
    }
    return count;
}

/* Most queries have one candidate, so the pairs of several wait to be measured together. */
typedef struct {
    size_t count, rows[CURE_MEASURED_AT_ONCE], columns[CURE_MEASURED_AT_ONCE];
} waiting_pairs;

static void settle_pairs(const batch *work, waiting_pairs *waiting, cure_lists *lists,
                         cure_watch *watch) {
    const cure_scan *scan = work->scan;
    const double *queries[CURE_MEASURED_AT_ONCE], *points[CURE_MEASURED_AT_ONCE];
    for (size_t i = 0; i < CURE_MEASURED_AT_ONCE; i++) {
        size_t pair = i < waiting->count ? i : waiting->count - 1;
        queries[i] = row_at(work, waiting->rows[pair]).values;
        points[i] = cure_scan_point(scan, waiting->columns[pair]);
    }
    double gaps[CURE_MEASURED_AT_ONCE];
    scan->frame.kernels->measure(queries, points, scan->n_features, gaps);
    for (size_t i = 0; i < waiting->count; i++) {
        cure_list_offer(cure_list_at(lists, waiting->rows[i]),
                        scan->point_in_column[waiting->columns[i]], gaps[i]);
    }
    waiting->count = 0;
    cure_spend(watch, cure_measuring_work(scan));
}

cure_status cure_scan_query(const cure_scan *scan, const double *queries, size_t n_queries,
                            cure_lists *lists, cure_watch *watch) {
    batch work;
    waiting_pairs waiting = {0};
    cure_status status =
        start_batch(&work, scan, (cure_rows){.values = queries, .count = n_queries}, 1);
    for (size_t row = 0; row < n_queries && status == CURE_OK && !watch->stopped; row++) {
        cure_list_clear(cure_list_at(lists, row));
        size_t count = find_candidates(&work, row, lists->length, watch);
        for (size_t i = 0; i < count && !watch->stopped; i++) {
            waiting.rows[waiting.count] = row;
            waiting.columns[waiting.count++] = (size_t)work.candidates[i];
            if (waiting.count == CURE_MEASURED_AT_ONCE) settle_pairs(&work, &waiting, lists, watch);
        }
    }
    if (waiting.count) settle_pairs(&work, &waiting, lists, watch);
    end_batch(&work);
    return status == CURE_OK ? cure_watch_status(watch) : status;
}

/* The row as a point, or NULL if it has none. */
static const double *exact_query(batch *work, size_t position) {
    size_t n_features = work->scan->n_features;
    cure_row row = row_at(work, position);
    double *embedded = work->exact, *query = work->exact + n_features;
    const double *values = row.values;
    if (row.is_single) {
        for (size_t i = 0; i < n_features; i++) query[i] = ((const float *)row.values)[i];
        values = query;
    }
    if (row.is_direction) {
        if (!cure_normalize_rows(values, 1, n_features, embedded)) return NULL;
        values = embedded;
    }
    double *scaled = values == query ? embedded : query;
    return cure_scale_row(values, n_features, row.scale, scaled) ? scaled : NULL;
}

/* The label that the row gets whichever candidate is nearest, or CURE_UNDECIDED. */
static int32_t shared_label(const batch *work, const cure_labeling *labeling, size_t row,
                            size_t count) {
    const cure_scan *scan = work->scan;
    size_t place = row & (work->capacity - 1);
    if (work->codes.squares[place] >= CURE_WILD_SQUARE) return CURE_UNDECIDED; /* Perhaps NaN. */
    int32_t shared = labeling->labels[scan->point_in_column[work->candidates[0]]];
    for (size_t i = 0; i < count; i++) {
        int32_t column = work->candidates[i], point = scan->point_in_column[column];
        if (labeling->labels[point] != shared) return CURE_UNDECIDED;
        if (labeling->reaches &&
            cure_most_distance(cure_margin_of(&scan->frame, &work->codes, place),
                               work->estimates[place * work->width + (size_t)column]) >
                labeling->reaches[point]) {
            return CURE_UNDECIDED;
        }
    }
    return shared;
}

cure_status cure_scan_label(const cure_scan *scan, const cure_labeling *labeling, cure_rows rows,
                            int32_t *labels, size_t *n_labeled, cure_watch *watch) {
    batch work;
    cure_status status = start_batch(&work, scan, rows, labeling->scale);
    size_t row = 0;
    for (; row < rows.count && status == CURE_OK && !watch->stopped; row++) {
        size_t count = find_candidates(&work, row, 1, watch);
        labels[row] = shared_label(&work, labeling, row, count);
        if (labels[row] != CURE_UNDECIDED) continue;
        const double *query = exact_query(&work, row);
        if (!query) break;
        int32_t nearest = INT32_MAX;
        double gap = DBL_MAX;
        cure_scan_settle(scan, query, work.candidates, count, (cure_list){1, &nearest, &gap},
                         watch);
        if (!watch->stopped) labels[row] = cure_label_at(labeling, nearest, sqrt(gap));
    }
    *n_labeled = row;
    end_batch(&work);
    return status == CURE_OK ? cure_watch_status(watch) : status;
}
