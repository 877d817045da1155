#include "scan/candidates.h"

#include "support/allocation.h"
#include "support/watch.h"

cure_status cure_batch_start(cure_batch *work, const cure_scan *scan, cure_rows rows,
                             double scale) {
    /* A larger batch loads the points' codes less often, but holds more estimates in the cache.
     * That pays only if the codes are long. */
    size_t capacity = scan->n_features < 64 ? CURE_ROW_STEP : CURE_STRIP;
    size_t width = cure_round_up(scan->n_points, scan->boxes ? CURE_BOX_RUN : CURE_COLUMN_STEP);
    *work = (cure_batch){.scan = scan,
                         .rows = rows,
                         .scale = scale,
                         .capacity = capacity,
                         .width = width,
                         .offsets = cure_allocate_offsets(scan->n_features),
                         .estimates =
                             cure_allocate(width, (scan->boxes ? 1 : capacity) * sizeof(float)),
                         .box_gaps = cure_allocate(scan->n_boxes + 1, sizeof(float)),
                         .runs = cure_allocate(scan->n_boxes + 1, sizeof(int32_t)),
                         .hits = cure_allocate(width / CURE_COLUMN_STEP, sizeof(cure_hits)),
                         .exact = cure_allocate(scan->n_features, 2 * sizeof(double)),
                         .candidates = cure_allocate(width, sizeof(int32_t))};
    bool has_all = work->offsets && work->estimates && work->box_gaps && work->runs && work->hits &&
                   work->exact && work->candidates;
    return has_all ? cure_allocate_rows(&work->codes, capacity, scan->n_features) : CURE_NO_MEMORY;
}

void cure_batch_free(cure_batch *work) {
    cure_codes_free(&work->codes);
    cure_release(work->offsets);
    cure_release(work->estimates);
    cure_release(work->box_gaps);
    cure_release(work->runs);
    cure_release(work->hits);
    cure_release(work->exact);
    cure_release(work->candidates);
}

/* Encoding reads a row in one burst, too short for the hardware to fetch the next by itself. */
static void prefetch_row(const cure_batch *work, size_t row) {
    if (row >= work->rows.count) return;
    cure_prefetch_bytes(cure_batch_row(work, row).values, cure_bytes_per_row(work));
}

static void take_rows(cure_batch *work, size_t first, cure_watch *watch) {
    const cure_coding *coding = &work->scan->coding;
    size_t left = work->rows.count - first, count = left < work->capacity ? left : work->capacity;
    for (size_t i = 0; i < count; i++) {
        prefetch_row(work, first + i + 2);
        coding->kernels->encode(coding, cure_batch_row(work, first + i), work->offsets,
                                &work->codes, i);
    }
    cure_spend(watch, count * (64 + coding->n_features / 4));
    if (work->scan->boxes) return;
    coding->kernels->estimate(&work->codes, 0, cure_round_up(count, CURE_ROW_STEP),
                              &work->scan->columns, 0, work->width, work->estimates);
    cure_spend(watch, cure_product_work(coding, count * work->width));
}

/* Writes the positions of the values that are at most the limit, and returns how many. */
static size_t collect(const cure_batch *work, const float *values, size_t n_values, float limit,
                      int32_t *positions) {
    size_t n_hits =
        work->scan->coding.kernels->select(values, 1, n_values, &limit, NULL, work->hits);
    size_t count = 0;
    for (const cure_hits *hit = work->hits; hit < work->hits + n_hits; hit++) {
        for (uint32_t bits = hit->bits; bits; bits &= bits - 1) {
            positions[count++] = (int32_t)(hit->first + cure_lowest_bit(bits));
        }
    }
    return count;
}

/* Returns the limit on the estimates of the row's k nearest points. */
static float find_limit(cure_batch *work, size_t place, const float *estimates, size_t count,
                        size_t k) {
    const cure_coding *coding = &work->scan->coding;
    cure_margin margin = cure_margin_of(coding, &work->codes, place);
    work->most_distance =
        cure_most_distance(margin, coding->kernels->bound_rank(estimates, count, k));
    return cure_most_estimate(margin, work->most_distance);
}

/* Appends the estimates of the runs within the limit that have none yet. Returns the new count. */
static size_t estimate_runs(cure_batch *work, size_t place, float limit, size_t n_runs) {
    const cure_scan *scan = work->scan;
    size_t end = n_runs + collect(work, work->box_gaps, scan->n_boxes, limit, work->runs + n_runs);
    for (size_t i = n_runs; i < end; i++) {
        size_t first = (size_t)work->runs[i] * CURE_BOX_RUN;
        size_t left = cure_round_up(scan->n_points, CURE_COLUMN_STEP) - first;
        size_t count = left < CURE_BOX_RUN ? left : CURE_BOX_RUN;
        float *estimates = work->estimates + i * CURE_BOX_RUN;
        scan->coding.kernels->estimate_row(&work->codes, place, &scan->columns, first, count,
                                           estimates);
        for (size_t j = count; j < CURE_BOX_RUN; j++) estimates[j] = INFINITY;
        work->box_gaps[work->runs[i]] = INFINITY;
    }
    return end;
}

static size_t search_boxes(cure_batch *work, size_t place, size_t k, cure_watch *watch) {
    /* The nearest box gives a loose limit, which the boxes within a quarter of it tighten. Then
     * come all within the limit, and a little beyond to cover the rounding of gaps to boxes. */
    const cure_scan *scan = work->scan;
    const float fractions_of_limit[] = {0.25f, 1 + (float)(scan->n_features + 8) * 0x1p-22f};
    const cure_product_kernels *kernels = scan->coding.kernels;
    for (size_t i = 0; i < scan->n_features; i++)
        work->offsets[i] = cure_decode(&work->codes, place, i);
    kernels->measure_boxes(work->offsets, scan->boxes, scan->n_boxes, scan->n_features,
                           work->box_gaps);
    float nearest_box = kernels->bound_rank(work->box_gaps, scan->n_boxes, 1);
    size_t n_runs = estimate_runs(work, place, nearest_box, 0);
    float limit = find_limit(work, place, work->estimates, n_runs * CURE_BOX_RUN, k);
    for (size_t stage = 0; stage < 2; stage++) {
        size_t n_before = n_runs;
        n_runs = estimate_runs(work, place,
                               limit < FLT_MAX ? limit * fractions_of_limit[stage] : limit, n_runs);
        if (n_runs == n_before) continue;
        limit = find_limit(work, place, work->estimates, n_runs * CURE_BOX_RUN, k);
    }
    size_t count = collect(work, work->estimates, n_runs * CURE_BOX_RUN, limit, work->candidates);
    for (size_t i = 0; i < count; i++) {
        int32_t position = work->candidates[i];
        work->candidates[i] =
            work->runs[position / CURE_BOX_RUN] * CURE_BOX_RUN + position % CURE_BOX_RUN;
    }
    /* A single row reuses nothing that it loads, and so costs double. */
    cure_spend(watch,
               128 + 2 * cure_product_work(&scan->coding, n_runs * CURE_BOX_RUN + scan->n_boxes));
    return count;
}

size_t cure_find_candidates(cure_batch *work, size_t row, size_t k, cure_watch *watch) {
    size_t place = row & (work->capacity - 1);
    if (place == 0) take_rows(work, row, watch);
    if (work->scan->boxes) return search_boxes(work, place, k, watch);
    const float *estimates = work->estimates + place * work->width;
    float limit = find_limit(work, place, estimates, work->width, k);
    return collect(work, estimates, work->width, limit, work->candidates);
}
