/* The merge loop: each merge is the one that brute force makes, and a run that borrows lists, or is
 * stopped, read out and restarted, equals a plain one. */
#include <math.h>
#include <string.h>

#include "fuzz.h"

enum { MOST_TO_REPLAY = 200 };

typedef struct {
    cure_space space;
    cure_rules rules;
    size_t n_shares;
    cure_lists lists; /* Borrowed if they have a length. */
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

/* Replaces `clusters` by those that are left. */
static cure_status merge(run *current, const problem *task, cure_clusters *clusters,
                         size_t n_clusters, double max_gap, double *merges) {
    cure_merger *merger;
    cure_watch *watch = &current->watch;
    cure_status status =
        cure_merger_start(&merger, task->space, task->rules, current->path, clusters, watch);
    bool borrows = task->lists.length && !clusters->n_members;
    if (borrows && status == CURE_OK) cure_merger_borrow(merger, &task->lists);
    for (size_t share = 0; share < task->n_shares && !borrows && status == CURE_OK; share++) {
        status = cure_merger_prepare(merger, share, task->n_shares, watch);
    }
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
    cure_label_nodes(merges, n_merges, points->count, NULL, labels);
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
    cure_label_nodes(merges, n_merges, n_leaves, NULL, labels);
    cure_part *parts = buffer(n_parts, sizeof *parts);
    for (size_t i = 0; i < n_parts; i++) {
        parts[i] = (cure_part){merges, n_leaves, n_merges, buffer(n_nodes, sizeof(int32_t)), 0};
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

/* Undoing merges must leave the clusters that the other merges make by themselves. */
static void check_undoing(input *from, size_t n_leaves, const double *merges) {
    size_t n_merges = n_leaves - 1, n_nodes = n_leaves + n_merges, rarity = draw(from, 0, 20);
    uint8_t *undone = buffer(n_merges, sizeof *undone);
    size_t *parents = buffer(n_nodes, sizeof *parents); /* A root is its own; 0 if never made. */
    for (size_t leaf = 0; leaf < n_leaves; leaf++) parents[leaf] = leaf;
    for (size_t i = 0, node = n_leaves; i < n_merges; i++, node++) {
        size_t older = (size_t)merges[4 * i], younger = (size_t)merges[4 * i + 1];
        undone[i] = !draw(from, 0, rarity);
        parents[node] = 0;
        if (!undone[i] && parents[older] == older && parents[younger] == younger) {
            parents[older] = parents[younger] = parents[node] = node;
        }
    }
    int32_t *labels = buffer(n_nodes, sizeof *labels), n_roots = 0;
    cure_label_nodes(merges, n_merges, n_leaves, undone, labels);
    for (size_t node = 0; node < n_nodes; node++) {
        if (parents[node] == node) assert(labels[node] == n_roots);
        if (parents[node] > node) assert(labels[node] == labels[parents[node]]);
        n_roots += parents[node] == node;
    }
}

cure_status fuzz_merging(run *current) {
    input *from = &current->input;
    problem task = {.space = draw_space(from)};
    task.rules.n_representatives = draw(from, 1, draw(from, 0, 3) ? 10 : 40);
    task.rules.shrink = (double)draw(from, 0, 10) / 10;
    task.rules.keep_members = draw(from, 0, 1);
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
    check_undoing(from, count, whole);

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
    status = check_interleaving(current, count, legs, count - left.count);
    if (status != CURE_OK) return status;
    status = merge(current, &task, &left, 1, INFINITY, legs + 4 * (count - left.count));
    if (status != CURE_OK) return status;
    for (size_t i = 0; i + 1 < count; i++) {
        assert(legs[4 * i + 2] == whole[4 * i + 2] && legs[4 * i + 3] == whole[4 * i + 3]);
    }
    return CURE_OK;
}
