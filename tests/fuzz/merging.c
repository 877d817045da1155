/* The merge loop: each merge is the one that brute force makes, and a run that has another
 * strategy, borrows lists, or is stopped, read out and restarted, equals a plain one. */
#include <math.h>
#include <string.h>

#include "fuzz.h"

enum { MOST_TO_REPLAY = 200 };

typedef struct {
    cure_space space;
    cure_rules rules;
    cure_strategy strategy;
    size_t n_shares;
    cure_lists lists; /* Lent if they have a length and are wanted. */
} problem;

static cure_clusters read_clusters(const cure_merger *merger, size_t n_features) {
    size_t count = cure_merger_n_clusters(merger), row_bytes = n_features * sizeof(double);
    cure_clusters clusters = {.count = count,
                              .sizes = buffer(count, sizeof(int32_t)),
                              .means = buffer(count, row_bytes),
                              .n_members = buffer(count, sizeof(int32_t)),
                              .members = buffer(cure_merger_n_members(merger), row_bytes)};
    cure_merger_read(merger, &clusters);
    return clusters;
}

static cure_status prepare(cure_merger *merger, const problem *task, cure_watch *watch) {
    if (task->lists.length && cure_merger_wants_lists(merger)) {
        cure_merger_borrow(merger, &task->lists);
        return CURE_OK;
    }
    cure_status status = CURE_OK;
    for (size_t i = 0; i < cure_merger_n_stages(merger) * task->n_shares && status == CURE_OK;
         i++) {
        status = cure_merger_prepare(merger, i / task->n_shares, i % task->n_shares, task->n_shares,
                                     watch);
    }
    return status;
}

/* Picking anew must give the scattered points that the merger left at the front. */
static cure_status check_representing(run *current, const problem *task,
                                      const cure_clusters *left) {
    size_t n_features = task->space.n_features, c = task->rules.n_representatives, count = 0;
    for (size_t id = 0; id < left->count; id++) {
        count += (size_t)left->n_members[id] < c ? (size_t)left->n_members[id] : c;
    }
    double *found = buffer(count, n_features * sizeof *found);
    cure_problem whole = {task->space, task->rules, current->path, task->strategy, SIZE_MAX, *left};
    cure_status status = cure_represent(&whole, found, &current->watch);
    const double *member = left->members;
    for (size_t id = 0; id < left->count && status == CURE_OK; id++) {
        const double *mean = left->means + id * n_features;
        for (size_t i = 0; i < (size_t)left->n_members[id] * n_features; i++, member++) {
            if (i >= c * n_features) continue;
            assert(*found++ == *member + task->rules.shrink * (mean[i % n_features] - *member));
        }
    }
    return status;
}

/* Replaces `clusters` by those that are left. */
static cure_status merge(run *current, const problem *task, cure_clusters *clusters,
                         size_t n_clusters, double max_gap, double *merges) {
    cure_merger *merger;
    cure_watch *watch = &current->watch;
    cure_problem whole = {task->space,    task->rules, current->path,
                          task->strategy, SIZE_MAX,    *clusters};
    cure_status status = cure_merger_start(&merger, &whole, watch);
    if (status == CURE_OK) status = prepare(merger, task, watch);
    /* The first advance stops early, so that the second has to resume. */
    if (status == CURE_OK) status = cure_merger_advance(merger, n_clusters, 0, merges, watch);
    if (status == CURE_OK) {
        status = cure_merger_advance(merger, n_clusters, max_gap, merges, watch);
    }
    if (status == CURE_OK) *clusters = read_clusters(merger, task->space.n_features);
    cure_merger_free(merger);
    return status;
}

static void check_labels(const cure_clusters *points, const double *merges,
                         const cure_clusters *left) {
    size_t n_merges = points->count - left->count;
    int32_t *labels = buffer(points->count + n_merges, sizeof *labels);
    cure_label_nodes(merges, n_merges, points->count, labels);
    for (size_t cluster = 0; cluster < left->count; cluster++) {
        int32_t size = 0;
        for (size_t i = 0; i < points->count; i++) {
            if (labels[i] == (int32_t)cluster) size += points->sizes[i];
        }
        assert(size == left->sizes[cluster]);
    }
}

/* Dealing the clusters out to parts and interleaving them must bring their merges back. */
static cure_status check_interleaving(run *current, size_t n_leaves, const double *merges,
                                      size_t n_merges) {
    size_t n_parts = draw(&current->input, 1, 5), n_nodes = n_leaves + n_merges, count;
    int32_t *labels = buffer(n_nodes, sizeof *labels);
    cure_label_nodes(merges, n_merges, n_leaves, labels);
    cure_slab *parts = buffer(n_parts, sizeof *parts);
    for (size_t i = 0; i < n_parts; i++) {
        parts[i] = (cure_slab){merges, n_leaves, n_merges, buffer(n_nodes, sizeof(int32_t)), 0};
        for (size_t leaf = 0; leaf < n_leaves; leaf++) {
            parts[i].nodes[leaf] = (size_t)labels[leaf] % n_parts == i ? (int32_t)leaf : -1;
        }
    }
    double *ordered = buffer(n_merges, 4 * sizeof(double));
    cure_status status =
        cure_interleave(parts, n_parts, n_leaves, ordered, &count, &current->watch);
    if (status != CURE_OK) return status;
    assert(count == n_merges && !memcmp(ordered, merges, n_merges * 4 * sizeof(double)));
    return CURE_OK;
}

cure_status fuzz_merging(run *current) {
    input *from = &current->input;
    problem task = {.space = draw_space(from)};
    task.rules.n_representatives = draw(from, 1, draw(from, 0, 3) ? 10 : 40);
    task.rules.shrink = (double)draw(from, 0, 10) / 10;
    task.rules.keep_members = draw(from, 0, 1);
    task.strategy = (cure_strategy)draw(from, CURE_CHOOSE, CURE_MATRIX);
    task.n_shares = draw(from, 1, 5);
    size_t count = draw_row_count(from, task.space), heaviest = draw(from, 1, 4);
    size_t pause_count = draw(from, 1, count), pause_merge = draw(from, 0, count - 1);
    cure_clusters points = {.count = count, .sizes = buffer(count, sizeof(int32_t))};
    points.means = draw_points(from, count, task.space.n_features, draw_unit(from));
    for (size_t i = 0; i < count; i++) points.sizes[i] = (int32_t)draw(from, 1, heaviest);

    double *whole = buffer(count - 1, 4 * sizeof(double));
    cure_clusters left = points;
    cure_status status = merge(current, &task, &left, 1, INFINITY, whole);
    if (status != CURE_OK) return status;
    assert(left.count == 1);
    for (size_t i = 0; i < 4 * (count - 1); i++) record(current, whole[i]);
    if (needs_oracle(current) && count <= MOST_TO_REPLAY)
        replay(task.space, task.rules, &points, whole);

    task.strategy = (cure_strategy)draw(from, CURE_CHOOSE, CURE_MATRIX);
    if (count > 1 && draw(from, 0, 3)) {
        status = draw_lists(current, task.space, points.means, count, &task.lists);
        if (status != CURE_OK) return status;
    }
    double *legs = buffer(count - 1, 4 * sizeof(double));
    double pause_gap = pause_merge + 1 < count ? whole[4 * pause_merge + 2] : INFINITY;
    left = points;
    status = merge(current, &task, &left, pause_count, pause_gap, legs);
    if (status != CURE_OK) return status;
    assert(!memcmp(legs, whole, (count - left.count) * 4 * sizeof(double)));
    check_labels(&points, legs, &left);
    status = check_representing(current, &task, &left);
    if (status == CURE_OK) status = check_interleaving(current, count, legs, count - left.count);
    if (status != CURE_OK) return status;
    status = merge(current, &task, &left, 1, INFINITY, legs + 4 * (count - left.count));
    if (status != CURE_OK) return status;
    for (size_t i = 0; i + 1 < count; i++) {
        assert(legs[4 * i + 2] == whole[4 * i + 2] && legs[4 * i + 3] == whole[4 * i + 3]);
    }
    return CURE_OK;
}
