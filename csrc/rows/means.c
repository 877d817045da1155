/* The means of labelled rows. */
#include <string.h>

#include "support/allocation.h"
#include "support/watch.h"

/* Adding up offsets from a cluster's first point keeps a constant column exactly constant. */
cure_status cure_cluster_means(const double *points, const int32_t *sizes, const int32_t *labels,
                               size_t n_points, size_t n_features, size_t n_clusters, double *means,
                               cure_watch *watch) {
    struct {
        const double *first;
        double size;
    } *clusters = cure_allocate(n_clusters, sizeof *clusters);
    if (!clusters) return CURE_NO_MEMORY;
    memset(clusters, 0, n_clusters * sizeof *clusters);
    memset(means, 0, n_clusters * n_features * sizeof *means);
    for (size_t i = 0; i < n_points && cure_spend(watch, 4 + n_features); i++) {
        if (labels[i] < 0) continue;
        size_t label = (size_t)labels[i];
        const double *point = points + i * n_features;
        if (!clusters[label].first) clusters[label].first = point;
        const double *first = clusters[label].first;
        double size = sizes[i], *sums = means + label * n_features;
        clusters[label].size += size;
        for (size_t j = 0; j < n_features; j++) sums[j] += size * (point[j] - first[j]);
    }
    for (size_t label = 0; label < n_clusters; label++) {
        double *mean = means + label * n_features;
        for (size_t j = 0; j < n_features && clusters[label].first; j++) {
            mean[j] = clusters[label].first[j] + mean[j] / clusters[label].size;
        }
    }
    cure_release(clusters);
    return cure_watch_status(watch);
}
