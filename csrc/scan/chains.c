/* Unites the points that lie within a gap of each other, by a scan. */
#include "scan/scan.h"
#include "support/allocation.h"
#include "support/union_find.h"
#include "support/watch.h"

typedef struct {
    const cure_scan *scan;
    double max_gap, max_distance;
    int32_t *parents;
    cure_offers *offers; /* Empty between calls. */
    cure_watch *watch;
} task;

static int32_t root_of(const task *job, size_t column) {
    return cure_sets_find(job->parents, job->scan->point_in_column[column]);
}

static bool is_all_in(const task *job, size_t first, size_t count, int32_t root) {
    for (size_t column = first; column < first + count && column < job->scan->n_points; column++) {
        if (root_of(job, column) != root) return false;
    }
    return true;
}

/* Unites a row with its hits from column `first` on, measuring only the doubtful ones. */
static void unite_hits(const task *job, size_t row, size_t first, uint32_t bits,
                       const float *estimates) {
    const cure_scan *scan = job->scan;
    int32_t root = root_of(job, row), doubtful[CURE_COLUMN_STEP];
    double gaps[CURE_COLUMN_STEP];
    size_t count = 0;
    for (; bits; bits &= bits - 1) {
        size_t lane = cure_lowest_bit(bits);
        int32_t column = (int32_t)(first + lane), other = root_of(job, first + lane);
        if (other == root) continue;
        cure_margin margin = cure_margin_of(&scan->coding, &scan->columns, row);
        if (cure_most_distance(margin, estimates[lane]) < job->max_distance) {
            root = cure_sets_unite(job->parents, root, other);
            continue;
        }
        cure_list own = {1, &doubtful[count], &gaps[count]}; /* A list of one receives the gap. */
        cure_list_clear(own);
        cure_scan_offer(scan, job->offers, cure_scan_point(scan, row), column, own, job->watch);
        count++;
    }
    cure_scan_flush(scan, job->offers, job->watch);
    for (size_t i = 0; i < count && !job->watch->stopped; i++) {
        if (gaps[i] <= job->max_gap) cure_sets_unite(job->parents, root, doubtful[i]);
    }
}

static void connect_strip(const task *job, size_t first, size_t block, const float *limits,
                          cure_strip *strip) {
    const cure_scan *scan = job->scan;
    size_t width = cure_block_size(scan, block);
    int32_t root = root_of(job, first);
    if (!cure_spend(job->watch, CURE_BLOCK) || (is_all_in(job, first, CURE_STRIP, root) &&
                                                is_all_in(job, block * CURE_BLOCK, width, root))) {
        return;
    }
    if (!cure_estimate_strip(scan, first, block, strip, job->watch)) return;
    size_t n_hits = scan->coding.kernels->select(strip->estimates, CURE_STRIP, width, limits, NULL,
                                                 strip->hits);
    for (const cure_hits *hit = strip->hits; hit < strip->hits + n_hits; hit++) {
        if (!cure_spend(job->watch, CURE_COLUMN_STEP)) return;
        unite_hits(job, first + hit->first / width, block * CURE_BLOCK + hit->first % width,
                   hit->bits, strip->estimates + hit->first);
    }
}

/* Compares a block with itself and all later ones. */
static void connect_block(const task *job, size_t block, cure_strip *strip) {
    const cure_scan *scan = job->scan;
    size_t first = block * CURE_BLOCK, size = cure_block_size(scan, block);
    float limits[CURE_BLOCK];
    for (size_t i = 0; i < size; i++) {
        cure_margin margin = cure_margin_of(&scan->coding, &scan->columns, first + i);
        limits[i] = cure_most_estimate(margin, job->max_distance);
    }
    for (size_t other = block; other < cure_count_blocks(scan) && !job->watch->stopped; other++) {
        for (size_t i = 0; i < size; i += CURE_STRIP) {
            connect_strip(job, first + i, other, limits + i, strip);
        }
    }
}

cure_status cure_scan_connect(const cure_scan *scan, double max_gap, size_t share, size_t n_shares,
                              int32_t *parents, cure_watch *watch) {
    cure_strip *strip = cure_allocate(1, sizeof *strip);
    if (!strip) return CURE_NO_MEMORY;
    task job = {scan, max_gap, sqrt(max_gap), parents, &(cure_offers){0}, watch};
    cure_sets_start(parents, scan->n_points);
    for (size_t block = 0; block < cure_count_blocks(scan) && !watch->stopped; block++) {
        /* Early blocks have the most work, so they are dealt out back and forth. */
        size_t turn = block % (2 * n_shares);
        if (turn == share || turn == 2 * n_shares - 1 - share) connect_block(&job, block, strip);
    }
    cure_release(strip);
    return cure_watch_status(watch);
}
