#include "scan/candidates.h"

#include "support/watch.h"

cure_batch cure_batch_start(const cure_scan *scan, cure_rows rows, double scale,
                            cure_arena *arena) {
    /* A larger batch loads the points' codes less often, but holds more estimates in the cache.
     * That pays only if the codes are long. */
    size_t capacity = scan->n_features < 64 ? CURE_ROW_STEP : CURE_STRIP;
    size_t width = cure_round_up(scan->n_points, CURE_COLUMN_STEP);
    return (cure_batch){.scan = scan,
                        .rows = rows,
                        .scale = scale,
                        .capacity = capacity,
                        .width = width,
                        .codes = cure_allocate_rows(capacity, scan->n_features, arena),
                        .estimates = cure_take(arena, width, capacity * sizeof(float)),
                        .hits = cure_take(arena, width / CURE_COLUMN_STEP, sizeof(cure_hits)),
                        .exact = cure_take(arena, scan->n_features, 2 * sizeof(double)),
                        .candidates = cure_take(arena, width, sizeof(int32_t))};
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
        coding->kernels->encode(coding, cure_batch_row(work, first + i), &work->codes, i);
    }
    cure_spend(watch, count * (64 + coding->n_features / 4));
    coding->kernels->estimate(&work->codes, 0, cure_round_up(count, CURE_ROW_STEP),
                              &work->scan->columns, 0, work->width, work->estimates);
    cure_spend(watch, cure_product_work(coding, count * work->width));
}

size_t cure_find_candidates(cure_batch *work, size_t row, size_t k, cure_watch *watch) {
    size_t place = row & (work->capacity - 1);
    if (place == 0) take_rows(work, row, watch);
    const cure_coding *coding = &work->scan->coding;
    const float *estimates = work->estimates + place * work->width;
    cure_margin margin = cure_margin_of(coding, &work->codes, place);
    float kth_estimate = coding->kernels->bound_rank(estimates, work->width, k);
    work->most_distance = cure_most_distance(margin, kth_estimate);
    float limit = cure_most_estimate(margin, work->most_distance);

    size_t n_hits = coding->kernels->select(estimates, 1, work->width, &limit, NULL, work->hits);
    size_t count = 0;
    for (const cure_hits *hit = work->hits; hit < work->hits + n_hits; hit++) {
        for (uint32_t bits = hit->bits; bits; bits &= bits - 1) {
            work->candidates[count++] = (int32_t)(hit->first + cure_lowest_bit(bits));
        }
    }
    return count;
}
