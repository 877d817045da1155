/* CURE's gap between partial clusters: that of their closest pair of representatives. */
#include "graph/graph.h"
#include "support/platform.h"
#include "support/watch.h"

/* For a general p, dividing by the largest difference keeps the powers in range. */
CURE_INLINE double gap_between(cure_space space, const double *a, const double *b) {
    double total = 0, largest = 0;
    for (size_t i = 0; i < space.n_features; i++) {
        double difference = fabs(a[i] - b[i]);
        total += space.p == 2 ? difference * difference : difference;
        largest = difference > largest ? difference : largest;
    }
    if (space.p == 1 || space.p == 2) return total;
    if (isinf(space.p) || largest == 0) return largest;
    total = 0;
    for (size_t i = 0; i < space.n_features; i++)
        total += pow(fabs(a[i] - b[i]) / largest, space.p);
    return largest * pow(total, 1 / space.p);
}

CURE_INLINE void measure_list(cure_lists *lists, cure_space space, const double *points,
                              const int32_t *starts, size_t node) {
    int32_t *neighbors = lists->neighbors + node * lists->length;
    double *gaps = lists->gaps + node * lists->length;
    for (size_t entry = 0; entry < lists->length; entry++) {
        int32_t other = neighbors[entry];
        double least = INFINITY;
        for (size_t i = (size_t)starts[node]; i < (size_t)starts[node + 1]; i++) {
            for (size_t j = (size_t)starts[other]; j < (size_t)starts[other + 1]; j++) {
                double gap = gap_between(space, points + i * space.n_features,
                                         points + j * space.n_features);
                least = gap < least ? gap : least;
            }
        }
        size_t place = entry;
        for (; place > 0 && gaps[place - 1] > least; place--) {
            neighbors[place] = neighbors[place - 1];
            gaps[place] = gaps[place - 1];
        }
        neighbors[place] = other;
        gaps[place] = least;
    }
}

cure_status cure_measure_lists(cure_lists *lists, cure_space space, const double *representatives,
                               const int32_t *starts, cure_range range, cure_watch *watch) {
    for (size_t node = range.first; node < range.end; node++) {
        size_t count = (size_t)(starts[node + 1] - starts[node]);
        if (!cure_spend(watch, count * count * lists->length * space.n_features)) break;
        /* Constant arguments let the compiler specialise the commonest cases. */
        if (space.p == 2 && space.n_features == 2) {
            measure_list(lists, (cure_space){2, 2}, representatives, starts, node);
        } else if (space.p == 2) {
            measure_list(lists, (cure_space){space.n_features, 2}, representatives, starts, node);
        } else {
            measure_list(lists, space, representatives, starts, node);
        }
    }
    return cure_watch_status(watch);
}
