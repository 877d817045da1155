/* Every point's nearest other points, by a scan that estimates each pair once.
 *
 * Each point has a shortlist of candidates and a limit on their estimates. A full shortlist is
 * pruned, which lowers the limit. If estimates cannot tell enough of its candidates apart, as with
 * ties, it drops them all, since nearer ones usually turn up later. Invariant: every true neighbour
 * seen so far is on the shortlist, or has an estimate of at least the point's `dropped`. */
#include <stdlib.h>

#include "scan/scan.h"
#include "support/allocation.h"
#include "support/watch.h"

struct cure_listing {
    const cure_scan *scan;
    cure_lists lists;
    size_t capacity; /* Of each shortlist. */
    /* By column. */
    float *limits, *dropped, *estimates;
    int32_t *candidates;
    uint8_t *counts;
    cure_arena arena;
};

cure_status cure_listing_start(cure_listing **listing, const cure_scan *scan, cure_lists lists) {
    *listing = malloc(sizeof **listing);
    if (!*listing) return CURE_NO_MEMORY;
    size_t width = cure_round_up(scan->n_points, CURE_COLUMN_STEP);
    size_t capacity = (lists.length <= CURE_MAX_LIST / 3 ? 1 : 2) * CURE_COLUMN_STEP;
    cure_listing *made = *listing;
    *made = (cure_listing){.scan = scan, .lists = lists, .capacity = capacity};
    made->limits = cure_take(&made->arena, width, sizeof(float));
    made->dropped = cure_take(&made->arena, width, sizeof(float));
    made->estimates = cure_take(&made->arena, width, capacity * sizeof(float));
    made->candidates = cure_take(&made->arena, width, capacity * sizeof(int32_t));
    made->counts = cure_take(&made->arena, width, sizeof(uint8_t));
    return made->arena.failed ? CURE_NO_MEMORY : CURE_OK;
}

static float bound_rank(const cure_listing *listing, const float *estimates, size_t count) {
    return listing->scan->coding.kernels->bound_rank(estimates, count, listing->lists.length);
}

static float rival_limit(const cure_listing *listing, size_t column, float estimate) {
    const cure_scan *scan = listing->scan;
    return cure_rival_limit(cure_margin_of(&scan->coding, &scan->columns, column), estimate);
}

/* The limit on the estimates of the points that may enter the list as it was given. */
static float known_limit(const cure_listing *listing, size_t column) {
    const cure_scan *scan = listing->scan;
    double last_gap = cure_list_at(&listing->lists, column).gaps[listing->lists.length - 1];
    return cure_most_estimate(cure_margin_of(&scan->coding, &scan->columns, column),
                              sqrt(last_gap));
}

/* The k-th smallest estimate on the shortlist, for lists of k; infinity if it has fewer. */
static float last_estimate(cure_listing *listing, size_t column) {
    float *estimates = listing->estimates + column * listing->capacity;
    size_t count = listing->counts[column], padded = cure_round_up(count, CURE_COLUMN_STEP);
    if (count < listing->lists.length) return INFINITY;
    for (size_t i = count; i < padded; i++) estimates[i] = INFINITY;
    return bound_rank(listing, estimates, padded);
}

static void prune(cure_listing *listing, size_t column, float limit) {
    if (limit < listing->limits[column]) listing->limits[column] = limit;
    float *estimates = listing->estimates + column * listing->capacity;
    int32_t *candidates = listing->candidates + column * listing->capacity;
    size_t n_kept = 0;
    for (size_t i = 0, count = listing->counts[column]; i < count; i++) {
        float estimate = estimates[i];
        estimates[n_kept] = estimate;
        candidates[n_kept] = candidates[i];
        n_kept += estimate <= limit;
    }
    listing->counts[column] = (uint8_t)n_kept;
}

static void make_room(cure_listing *listing, size_t column) {
    float last = last_estimate(listing, column);
    prune(listing, column, rival_limit(listing, column, last));
    if (listing->counts[column] > listing->capacity * 7 / 8) {
        listing->dropped[column] = last;
        prune(listing, column, nextafterf(last, -INFINITY));
    }
}

CURE_INLINE void offer(cure_listing *listing, size_t column, size_t other, float estimate) {
    size_t count = listing->counts[column], place = column * listing->capacity + count;
    listing->estimates[place] = estimate;
    listing->candidates[place] = (int32_t)other;
    count += estimate <= listing->limits[column];
    listing->counts[column] = (uint8_t)count;
    if (count == listing->capacity) make_room(listing, column);
}

/* A block against itself gives its points their first limits. */
static void open_strip(cure_listing *listing, size_t first_row, size_t width, cure_strip *strip) {
    for (size_t i = 0, row = first_row; i < CURE_STRIP; i++, row++) {
        float *estimates = strip->estimates + i * width;
        estimates[row % CURE_BLOCK] = INFINITY; /* No point is its own neighbour. */
        listing->counts[row] = 0;
        listing->dropped[row] = INFINITY;
        float limit = row < listing->scan->n_points ? known_limit(listing, row) : -INFINITY;
        if (limit == FLT_MAX)
            limit = rival_limit(listing, row, bound_rank(listing, estimates, width));
        listing->limits[row] = limit;
    }
}

static void compare_blocks(cure_listing *listing, size_t a, size_t b, cure_strip *strip,
                           cure_watch *watch) {
    const cure_scan *scan = listing->scan;
    size_t width = cure_block_size(scan, b), end = a * CURE_BLOCK + cure_block_size(scan, a);
    for (size_t first = a * CURE_BLOCK; first < end; first += CURE_STRIP) {
        if (!cure_estimate_strip(scan, first, b, strip, watch)) return;
        if (a == b) open_strip(listing, first, width, strip);
        const float *column_limits = a == b ? NULL : listing->limits + b * CURE_BLOCK;
        size_t n_hits =
            scan->coding.kernels->select(strip->estimates, CURE_STRIP, width,
                                         listing->limits + first, column_limits, strip->hits);
        for (const cure_hits *hit = strip->hits; hit < strip->hits + n_hits; hit++) {
            uint32_t i = hit->first / (uint32_t)width, j = hit->first % (uint32_t)width;
            for (uint32_t bits = hit->bits; bits; bits &= bits - 1) {
                unsigned lane = cure_lowest_bit(bits);
                size_t row = first + i, column = b * CURE_BLOCK + j + lane;
                float estimate = strip->estimates[hit->first + lane];
                offer(listing, row, column, estimate);
                if (a != b) offer(listing, column, row, estimate);
            }
        }
    }
}

static size_t first_block(const cure_listing *listing, size_t part, size_t n_parts) {
    return (size_t)((uint64_t)cure_count_blocks(listing->scan) * part / n_parts);
}

cure_status cure_listing_compare(cure_listing *listing, size_t part, size_t other, size_t n_parts,
                                 cure_watch *watch) {
    cure_strip *strip = cure_allocate(1, sizeof *strip);
    if (!strip) return CURE_NO_MEMORY;
    size_t first = first_block(listing, part, n_parts),
           end = first_block(listing, part + 1, n_parts);
    size_t other_first = first_block(listing, other, n_parts);
    size_t other_end = first_block(listing, other + 1, n_parts);
    /* Blocks that stand close together go first. If the points are sorted in any way, those hold
     * the neighbours, and the limits fall at once. */
    for (size_t step = 0; first + step < other_end && !watch->stopped; step++) {
        for (size_t a = first; a < end && a + step < other_end; a++) {
            if (a + step >= other_first) compare_blocks(listing, a, a + step, strip, watch);
        }
    }
    cure_release(strip);
    return cure_watch_status(watch);
}

static void finish_column(cure_listing *listing, size_t column, cure_offers *offers,
                          cure_watch *watch) {
    const cure_scan *scan = listing->scan;
    cure_list list = cure_list_at(&listing->lists, column);
    float limit = rival_limit(listing, column, last_estimate(listing, column));
    limit = fminf(limit, known_limit(listing, column));
    if (limit >= listing->dropped[column]) {
        list.neighbors[0] = CURE_UNDECIDED;
        return;
    }
    prune(listing, column, limit);
    const int32_t *candidates = listing->candidates + column * listing->capacity;
    for (size_t i = 0; i < listing->counts[column]; i++) {
        if (cure_list_has(list, scan->point_in_column[candidates[i]])) continue;
        cure_scan_offer(scan, offers, cure_scan_point(scan, column), candidates[i], list, watch);
    }
}

cure_status cure_listing_finish(cure_listing *listing, size_t part, size_t n_parts,
                                cure_watch *watch) {
    size_t column = first_block(listing, part, n_parts) * CURE_BLOCK;
    size_t end = first_block(listing, part + 1, n_parts) * CURE_BLOCK;
    cure_offers offers = {0};
    for (; column < end && column < listing->scan->n_points && !watch->stopped; column++) {
        finish_column(listing, column, &offers, watch);
    }
    cure_scan_flush(listing->scan, &offers, watch);
    return cure_watch_status(watch);
}

void cure_listing_free(cure_listing *listing) {
    if (!listing) return;
    cure_arena_free(&listing->arena);
    free(listing);
}
