/* Passes over the tree that the links make. Merge i makes node n_leaves + i. */
#include "graph/graph.h"

static size_t child_of(const double *merges, size_t merge, size_t side) {
    return (size_t)merges[4 * merge + side];
}

void cure_lay_out(const double *merges, size_t n_leaves, cure_span *spans) {
    for (size_t leaf = 0; leaf < n_leaves; leaf++) spans[leaf] = (cure_span){0, 1};
    for (size_t i = 0; i + 1 < n_leaves; i++) {
        int32_t count = spans[child_of(merges, i, 0)].count + spans[child_of(merges, i, 1)].count;
        spans[n_leaves + i] = (cure_span){0, count};
    }
    for (size_t i = n_leaves - 1; i-- > 0;) {
        cure_span *first = &spans[child_of(merges, i, 0)];
        first->start = spans[n_leaves + i].start;
        spans[child_of(merges, i, 1)].start = first->start + first->count;
    }
}

/* If a node of `count` leaves stands apart, each leaf's list has the count - 1 others first. If it
 * does not, the lists show no jump at that place, so there is no need to see who is listed. */
void cure_measure_isolation(const cure_span *spans, const int32_t *leaves, size_t n_leaves,
                            const cure_lists *lists, double p, double *outer, double *inner) {
    for (size_t node = 0; node < 2 * n_leaves - 1; node++) {
        size_t count = (size_t)spans[node].count;
        outer[node] = inner[node] = 0;
        if (count > lists->length) continue;
        double nearest = INFINITY, total = 0;
        for (size_t i = 0; i < count; i++) {
            size_t leaf = (size_t)leaves[(size_t)spans[node].start + i];
            const double *gaps = lists->gaps + leaf * lists->length;
            nearest = gaps[count - 1] < nearest ? gaps[count - 1] : nearest;
            for (size_t entry = 0; entry + 1 < count; entry++) total += gaps[entry];
        }
        outer[node] = cure_distance_of(nearest, p);
        if (count > 1) inner[node] = cure_distance_of(total / (double)(count * (count - 1)), p);
    }
}

/* A merge that sheds a twig hands on what it was given to its first child. */
void cure_pass_down(const double *merges, size_t n_leaves, bool *is_split, double *keys,
                    int32_t *sides) {
    enum { ROOT = -1, IN_A_TWIG = -2 };
    if (n_leaves > 1) sides[n_leaves - 2] = ROOT;
    for (size_t i = n_leaves - 1; i-- > 0;) {
        is_split[i] &= sides[i] != IN_A_TWIG;
        for (size_t side = 0; side < 2; side++) {
            if (child_of(merges, i, side) < n_leaves) continue;
            size_t child = child_of(merges, i, side) - n_leaves;
            sides[child] = is_split[i] ? (int32_t)(2 * i + side) : side ? IN_A_TWIG : sides[i];
            size_t above = is_split[i] || side ? i : (size_t)sides[i] / 2;
            if (sides[child] >= 0 || side) keys[child] = fmax(keys[child], keys[above]);
        }
    }
}
