/* Flat clusters from a dendrogram: number its roots, then pass each number down. */
#include "cure.h"

enum { ROOT = 0, CHILD = -1 };

void cure_label_nodes(const double *merges, size_t n_merges, size_t n_leaves, int32_t *labels) {
    size_t n_nodes = n_leaves + n_merges;
    for (size_t node = 0; node < n_nodes; node++) labels[node] = ROOT;
    for (size_t i = 0; i < n_merges; i++) {
        labels[(size_t)merges[4 * i]] = labels[(size_t)merges[4 * i + 1]] = CHILD;
    }
    int32_t n_roots = 0;
    for (size_t node = 0; node < n_nodes; node++) {
        if (labels[node] == ROOT) labels[node] = n_roots++;
    }
    for (size_t i = n_merges; i-- > 0;) {
        labels[(size_t)merges[4 * i]] = labels[(size_t)merges[4 * i + 1]] = labels[n_leaves + i];
    }
}
