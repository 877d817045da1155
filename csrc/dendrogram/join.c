/* A dendrogram from a list of edges, by Kruskal's algorithm. */
#include "support/allocation.h"
#include "support/order.h"
#include "support/union_find.h"
#include "support/watch.h"

static void sort_edges(cure_edges edges, cure_item *turns, cure_watch *watch) {
    for (size_t i = 0; i < edges.count; i++) turns[i] = (cure_item){cure_key_of(edges.keys[i]), i};
    cure_sort(turns, edges.count, watch);
}

static double size_of(int32_t node, const double *sizes, size_t n_leaves, const double *merges) {
    return (size_t)node < n_leaves ? sizes[node] : merges[4 * ((size_t)node - n_leaves) + 3];
}

cure_status cure_join(cure_edges edges, const double *sizes, size_t n_leaves, double *merges,
                      size_t *n_merges, cure_watch *watch) {
    int32_t *parents = cure_allocate(2 * n_leaves, sizeof *parents);
    int32_t *newest = cure_allocate(n_leaves, sizeof *newest); /* Each set's top node, by root. */
    cure_item *turns = cure_allocate(edges.keys ? edges.count + 1 : 1, sizeof *turns);
    bool has_memory = parents && newest && turns;
    size_t count = 0;
    if (has_memory) {
        cure_sets_start(parents, n_leaves);
        cure_sets_start(newest, n_leaves);
        if (edges.keys) sort_edges(edges, turns, watch);
    }
    for (size_t turn = 0; has_memory && turn < edges.count; turn++) {
        if (count + 1 == n_leaves || !cure_spend(watch, 16)) break;
        size_t edge = edges.keys ? (size_t)turns[turn].tag : turn;
        int32_t a = cure_sets_find(parents, edges.ends[2 * edge]);
        int32_t b = cure_sets_find(parents, edges.ends[2 * edge + 1]);
        int32_t older = newest[a] < newest[b] ? newest[a] : newest[b];
        int32_t younger = newest[a] < newest[b] ? newest[b] : newest[a];
        double size =
            size_of(older, sizes, n_leaves, merges) + size_of(younger, sizes, n_leaves, merges);
        if (a == b) continue;
        double *row = merges + 4 * count;
        row[0] = older, row[1] = younger, row[2] = (double)edge, row[3] = size;
        size_t node = n_leaves + count++;
        parents[node] = cure_sets_unite(parents, a, b);
        newest[parents[node]] = (int32_t)node;
    }
    *n_merges = count;
    cure_release(parents);
    cure_release(newest);
    cure_release(turns);
    return has_memory ? cure_watch_status(watch) : CURE_NO_MEMORY;
}
