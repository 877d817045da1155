/* The searches: the k-d tree agrees with brute force, and the scan with the tree. */
#include "searching.h"

#include <float.h>

enum { MOST_QUERIES = 20 };

static void check_list(cure_space space, const double *points, size_t n_points, size_t point,
                       const cure_lists *lists) {
    neighbor expected = NO_NEIGHBOR;
    for (size_t i = point * lists->length; i < (point + 1) * lists->length;) {
        expected =
            next_nearest(space, points, n_points, points + point * space.n_features, expected);
        if (expected.point == (int32_t)point) continue;
        assert(lists->neighbors[i] == expected.point && lists->gaps[i] == expected.gap);
        i++;
    }
}

static cure_lists allocate_lists(size_t count, size_t length) {
    return (cure_lists){length, buffer(count, length * sizeof(int32_t)),
                        buffer(count, length * sizeof(double))};
}

static void assert_same_list(cure_lists a, size_t row_of_a, cure_lists b, size_t row_of_b) {
    for (size_t rank = 0; rank < a.length; rank++) {
        size_t i = row_of_a * a.length + rank, j = row_of_b * b.length + rank;
        assert(a.neighbors[i] == b.neighbors[j] && a.gaps[i] == b.gaps[j]);
    }
}

cure_status draw_lists(run *current, cure_space space, const double *points, size_t n_points,
                       cure_lists *lists) {
    size_t length =
        draw(&current->input, 1, n_points > CURE_MAX_LIST ? CURE_MAX_LIST : n_points - 1);
    size_t n_shares = draw(&current->input, 1, 5);
    *lists = allocate_lists(n_points, length);
    cure_index *index;
    cure_watch *watch = &current->watch;
    cure_status status =
        cure_index_build(&index, space, current->path, points, n_points, NULL, watch);
    for (size_t share = 0; share < n_shares && status == CURE_OK; share++) {
        status = cure_index_list(index, share, n_shares, lists, watch);
    }
    cure_index_free(index);
    if (status != CURE_OK) return status;
    for (size_t i = 0; i < n_points * length; i++) {
        record(current, lists->neighbors[i]);
        record(current, lists->gaps[i]);
    }
    /* Brute force takes a scan for each entry, so it checks a spread of the points. */
    size_t step = 1 + n_points / 12, first = draw(&current->input, 0, step - 1);
    for (size_t point = first; point < n_points && needs_oracle(current); point += step) {
        check_list(space, points, n_points, point, lists);
    }
    return CURE_OK;
}

static void check_order(const problem *task) {
    bool *is_seen = memset(buffer(task->n_points, sizeof(bool)), 0, task->n_points * sizeof(bool));
    for (size_t i = 0; i < task->n_points; i++) {
        int32_t point = cure_index_order(task->index)[i];
        assert(!is_seen[point]);
        is_seen[point] = true;
    }
}

static cure_status check_queries(run *current, const problem *task, const double *queries,
                                 size_t n_queries) {
    size_t k = draw(&current->input, 1, task->n_points < 5 ? task->n_points : 5);
    cure_lists walked = allocate_lists(n_queries, k), scanned = allocate_lists(n_queries, k);
    cure_status status =
        cure_index_query(task->index, queries, n_queries, &walked, &current->watch);
    neighbor expected = NO_NEIGHBOR;
    for (size_t i = 0; i < n_queries * k && status == CURE_OK; i++) {
        record(current, walked.neighbors[i]);
        record(current, walked.gaps[i]);
        if (!needs_oracle(current)) continue;
        expected =
            next_nearest(task->space, task->points, task->n_points,
                         queries + i / k * task->space.n_features, i % k ? expected : NO_NEIGHBOR);
        assert(walked.neighbors[i] == expected.point && walked.gaps[i] == expected.gap);
    }
    if (status != CURE_OK || !task->scan) return status;
    status = cure_scan_query(task->scan, queries, n_queries, &scanned, &current->watch);
    for (size_t i = 0; i < n_queries && status == CURE_OK; i++)
        assert_same_list(walked, i, scanned, i);
    return status;
}

/* List i has the entries of list rows[i] whose ranks are set in the mask, and then empty ones. */
static cure_lists keep_ranks(cure_lists whole, const int32_t *rows, size_t n_rows, size_t mask) {
    cure_lists kept = allocate_lists(n_rows, whole.length);
    for (size_t i = 0; i < n_rows; i++) {
        size_t next = i * whole.length, first = (size_t)rows[i] * whole.length;
        for (size_t rank = 0; rank < whole.length; rank++) {
            if (!(mask >> rank & 1)) continue;
            kept.neighbors[next] = whole.neighbors[first + rank];
            kept.gaps[next++] = whole.gaps[first + rank];
        }
        for (; next < (i + 1) * whole.length; next++) {
            kept.neighbors[next] = INT32_MAX;
            kept.gaps[next] = DBL_MAX;
        }
    }
    return kept;
}

static size_t draw_ranks(input *from) {
    size_t masks[] = {0, SIZE_MAX, draw(from, 0, 0xFFFF) * 0x10001};
    return masks[draw(from, 0, 2)];
}

static int32_t *count_up(size_t count) {
    int32_t *numbers = buffer(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++) numbers[i] = (int32_t)i;
    return numbers;
}

/* Two overlapping parts of the lists make the whole. */
static void check_merging(input *from, cure_lists whole, const int32_t *rows, size_t n_rows) {
    size_t mask = draw_ranks(from);
    cure_lists merged = keep_ranks(whole, count_up(n_rows), n_rows, mask);
    cure_lists others = keep_ranks(whole, rows, n_rows, ~mask | draw_ranks(from));
    cure_merge_lists(&merged, rows, n_rows, &others);
    for (size_t i = 0; i < n_rows; i++) assert_same_list(whole, i, merged, i);
}

static cure_status check_listing(run *current, const problem *task, const int32_t *members) {
    cure_lists walked;
    cure_status status = draw_lists(current, task->space, task->points, task->n_points, &walked);
    if (status != CURE_OK) return status;
    check_merging(&current->input, walked, members, task->n_points);
    cure_lists scanned = keep_ranks(walked, members, task->n_points, draw_ranks(&current->input));
    size_t n_parts = draw(&current->input, 1, 3);
    cure_listing *listing;
    status = cure_listing_start(&listing, task->scan, scanned);
    for (size_t step = 0; step < n_parts; step++) {
        for (size_t part = 0; part + step < n_parts && status == CURE_OK; part++) {
            status = cure_listing_compare(listing, part, part + step, n_parts, &current->watch);
        }
    }
    for (size_t part = 0; part < n_parts && status == CURE_OK; part++) {
        status = cure_listing_finish(listing, part, n_parts, &current->watch);
    }
    cure_listing_free(listing);
    for (size_t i = 0; i < task->n_points && status == CURE_OK; i++) {
        if (scanned.neighbors[i * scanned.length] != CURE_UNDECIDED)
            assert_same_list(walked, (size_t)members[i], scanned, i);
    }
    return status;
}

/* Floods each chain from its first point. */
static void check_chain_labels(const problem *task, double max_gap, const int32_t *labels) {
    size_t n_points = task->n_points, n_features = task->space.n_features, n_queued = 0, done = 0;
    size_t *queue = buffer(n_points, sizeof *queue);
    bool *is_queued = memset(buffer(n_points, sizeof(bool)), 0, n_points * sizeof(bool));
    int32_t label = 0;
    for (size_t first = 0; first < n_points; first++) {
        if (is_queued[first]) continue;
        is_queued[queue[n_queued++] = first] = true;
        for (; done < n_queued; done++) {
            assert(labels[queue[done]] == label);
            const double *point = task->points + queue[done] * n_features;
            for (size_t i = first; i < n_points; i++) {
                const double *other = task->points + i * n_features;
                if (is_queued[i]) continue;
                if (next_nearest(task->space, other, 1, point, NO_NEIGHBOR).gap > max_gap) continue;
                is_queued[queue[n_queued++] = i] = true;
            }
        }
        label++;
    }
}

static cure_status check_chains(run *current, const problem *task, const double *query) {
    size_t n_points = task->n_points, n_shares = draw(&current->input, 1, 3);
    double max_gap = nearest_to(task, query).gap * (double)draw(&current->input, 0, 4) / 2;
    cure_watch *watch = &current->watch;
    int32_t *walked = buffer(n_points, sizeof *walked);
    cure_status status = cure_index_connect(task->index, max_gap, walked, watch);
    if (status == CURE_OK) status = cure_number_chains(walked, 1, n_points, watch);
    if (status != CURE_OK) return status;
    for (size_t i = 0; i < n_points; i++) record(current, walked[i]);
    if (needs_oracle(current)) check_chain_labels(task, max_gap, walked);
    if (!task->scan) return CURE_OK;

    int32_t *scanned = buffer(n_shares * n_points, sizeof *scanned);
    for (size_t i = 0; i < n_shares && status == CURE_OK; i++) {
        status = cure_scan_connect(task->scan, max_gap, i, n_shares, scanned + i * n_points, watch);
    }
    if (status == CURE_OK) status = cure_number_chains(scanned, n_shares, n_points, watch);
    assert(status != CURE_OK || !memcmp(walked, scanned, n_points * sizeof *walked));
    return status;
}

static cure_status check_sorting_by_sides(run *current, const problem *task) {
    size_t n_points = task->n_points, n_features = task->space.n_features, split = 0;
    cure_watch *watch = &current->watch;
    int32_t *order = count_up(n_points);
    cure_status status =
        cure_index_sort(task->points, n_features, order, n_points, true, &split, watch);
    size_t starts[] = {0, split, n_points};
    for (size_t side = split ? 0 : 1; side < 2 && status == CURE_OK; side++) {
        status = cure_index_sort(task->points, n_features, order + starts[side],
                                 starts[side + 1] - starts[side], false, NULL, watch);
    }
    const int32_t *whole = cure_index_order(task->index);
    assert(status != CURE_OK || !memcmp(order, whole, n_points * sizeof *order));
    return status;
}

cure_status fuzz_searching(run *current) {
    cure_space space = draw_space(&current->input);
    problem task = {.space = space, .n_points = draw_row_count(&current->input, space)};
    /* Now and then, enough for a scan to have several blocks. */
    if (space.p == 2 && draw(&current->input, 0, 15) == 15) task.n_points += 250;
    task.unit = draw_unit(&current->input);
    /* Drawn together, points and queries share their layout and offset. */
    size_t n_queries = draw(&current->input, 1, MOST_QUERIES);
    const double *queries =
        draw_points(&current->input, n_queries + task.n_points, space.n_features, task.unit);
    task.points = queries + n_queries * space.n_features;
    cure_status status = cure_index_build(&task.index, space, current->path, task.points,
                                          task.n_points, NULL, &current->watch);
    if (status == CURE_OK) check_order(&task);
    if (status == CURE_OK) status = check_sorting_by_sides(current, &task);
    const int32_t *order = count_up(task.n_points);
    if (status == CURE_OK && space.p == 2) {
        if (draw(&current->input, 0, 1)) order = cure_index_order(task.index);
        status = cure_scan_build(&task.scan, current->path, task.points, order, task.n_points,
                                 space.n_features, &current->watch);
    }
    if (status == CURE_OK) status = check_queries(current, &task, queries, n_queries);
    if (status == CURE_OK && task.scan && task.n_points > 1) {
        status = check_listing(current, &task, order);
    }
    if (status == CURE_OK) status = check_chains(current, &task, queries);
    if (status == CURE_OK) status = check_labels(current, &task);
    cure_index_free(task.index);
    cure_scan_free(task.scan);
    return status;
}
