/* A dendrogram from a list of edges, by Kruskal's algorithm. */
#include "support/allocation.h"
#include "support/union_find.h"
#include "support/watch.h"

enum { AHEAD = 32 }; /* Ends. They come in no order, so each would wait for memory. */

/* A cluster, kept at its lowest leaf. */
typedef struct {
    double size;
    int32_t node;
} cluster;

cure_status cure_join(const int32_t *ends, size_t n_edges, const double *sizes, size_t n_leaves,
                      double *merges, size_t *n_merges, cure_watch *watch) {
    int32_t *parents = cure_allocate(2 * n_leaves, sizeof *parents);
    cluster *clusters = cure_allocate(n_leaves, sizeof *clusters);
    bool has_memory = parents && clusters;
    size_t count = 0;
    for (size_t leaf = 0; has_memory && leaf < n_leaves; leaf++) {
        parents[leaf] = (int32_t)leaf;
        clusters[leaf] = (cluster){sizes[leaf], (int32_t)leaf};
    }
    for (size_t edge = 0; has_memory && edge < n_edges && cure_spend(watch, 16); edge++) {
        for (size_t i = 2 * edge + AHEAD; i < 2 * edge + AHEAD + 2 && i < 2 * n_edges; i++) {
            cure_prefetch(parents + ends[i]);
            if ((size_t)ends[i] < n_leaves) cure_prefetch(clusters + ends[i]);
        }
        int32_t a = cure_sets_find(parents, ends[2 * edge]);
        int32_t b = cure_sets_find(parents, ends[2 * edge + 1]);
        if (a == b) continue;
        int32_t first = clusters[a].node, second = clusters[b].node;
        cluster merged = {clusters[a].size + clusters[b].size, (int32_t)(n_leaves + count)};
        double *row = merges + 4 * count++;
        row[0] = first < second ? first : second;
        row[1] = first < second ? second : first;
        row[2] = (double)edge;
        row[3] = merged.size;
        parents[merged.node] = cure_sets_unite(parents, a, b);
        clusters[parents[merged.node]] = merged;
    }
    *n_merges = count;
    cure_release(parents);
    cure_release(clusters);
    return has_memory ? cure_watch_status(watch) : CURE_NO_MEMORY;
}
