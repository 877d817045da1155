/* Joining edges into a dendrogram, against a replay that renames every node at each merge. */
#include <math.h>

#include "fuzz.h"

cure_status fuzz_joining(run *current) {
    input *from = &current->input;
    size_t n_leaves = draw(from, 1, 100), n_nodes = n_leaves;
    size_t n_edges = draw(from, 0, 2 * n_leaves);
    int32_t *ends = buffer(2 * n_edges, sizeof *ends);
    double *sizes = buffer(2 * n_leaves, sizeof *sizes);
    int32_t *holders = buffer(2 * n_leaves, sizeof *holders); /* Each node's cluster. */
    for (size_t node = 0; node < 2 * n_leaves; node++) holders[node] = (int32_t)node;
    for (size_t leaf = 0; leaf < n_leaves; leaf++) sizes[leaf] = (double)draw(from, 1, 9);

    /* An edge may name any node that exists by its turn, so the replay draws the ends. */
    double *expected = buffer(4 * n_leaves, sizeof *expected), *row = expected;
    for (size_t edge = 0; edge < n_edges; edge++) {
        int32_t a = holders[ends[2 * edge] = (int32_t)draw(from, 0, n_nodes - 1)];
        int32_t b = holders[ends[2 * edge + 1] = (int32_t)draw(from, 0, n_nodes - 1)];
        double size = sizes[a] + sizes[b];
        if (a == b) continue;
        *row++ = fmin(a, b), *row++ = fmax(a, b), *row++ = (double)edge, *row++ = size;
        rename_all(holders, n_nodes, a, (int32_t)n_nodes);
        rename_all(holders, n_nodes, b, (int32_t)n_nodes);
        sizes[n_nodes++] = size;
    }

    double *merges = buffer(4 * n_leaves, sizeof *merges);
    size_t n_merges;
    cure_status status =
        cure_join(ends, n_edges, sizes, n_leaves, merges, &n_merges, &current->watch);
    if (status != CURE_OK) return status;
    assert(n_merges == n_nodes - n_leaves);
    for (size_t i = 0; i < 4 * n_merges; i++) assert(merges[i] == expected[i]);
    return CURE_OK;
}
