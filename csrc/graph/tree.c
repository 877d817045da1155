/* Passes over the tree that the links make. Merge i makes node n_leaves + i, and has the branches
 * 2i and 2i + 1. */
#include "graph/graph.h"
#include "support/watch.h"

/* The first branch of a node that is no leaf. */
static size_t branches_of(const cure_branches *tree, size_t node) {
    return 2 * (node - tree->n_leaves);
}

static void describe_branch(const cure_branches *tree, size_t branch, size_t node, double weight) {
    const int32_t *below = node < tree->n_leaves ? NULL : tree->counts + branches_of(tree, node);
    tree->nodes[branch] = (int32_t)node;
    tree->weights[branch] = weight;
    tree->counts[branch] = below ? below[0] + below[1] : 1;
}

static void place_branch(const cure_branches *tree, size_t branch) {
    int32_t node = tree->nodes[branch], start = tree->starts[branch];
    if ((size_t)node < tree->n_leaves) {
        tree->positions[node] = start;
        tree->leaves[start] = node;
    } else {
        tree->starts[branches_of(tree, (size_t)node)] = start;
    }
}

cure_status cure_lay_out(const cure_branches *tree, const double *merges, const double *weights,
                         cure_watch *watch) {
    size_t n_leaves = tree->n_leaves;
    for (size_t i = 0; i + 1 < n_leaves && cure_spend(watch, 32); i++) {
        size_t a = (size_t)merges[4 * i], b = (size_t)merges[4 * i + 1];
        double of_a = a < n_leaves ? weights[a] : merges[4 * (a - n_leaves) + 3];
        double of_b = merges[4 * i + 3] - of_a; /* Exact, since weights are whole. */
        describe_branch(tree, 2 * i + (of_a < of_b), a, of_a);
        describe_branch(tree, 2 * i + (of_a >= of_b), b, of_b);
    }
    tree->starts[2 * (n_leaves - 2)] = 0;
    for (size_t i = n_leaves - 1; i-- > 0 && cure_spend(watch, 32);) {
        tree->starts[2 * i + 1] = tree->starts[2 * i] + tree->counts[2 * i];
        place_branch(tree, 2 * i);
        place_branch(tree, 2 * i + 1);
    }
    return cure_watch_status(watch);
}

/* If a branch of `count` leaves stands apart, each leaf's list has the count - 1 others first. If
 * it does not, the lists show no jump at that place, so there is no need to see who is listed. */
cure_status cure_measure_isolation(const cure_branches *tree, const cure_lists *lists, double p,
                                   cure_range range, double *outer, double *inner,
                                   cure_watch *watch) {
    for (size_t branch = range.first; branch < range.end && cure_spend(watch, 64); branch++) {
        size_t count = (size_t)tree->counts[branch];
        outer[branch] = inner[branch] = 0;
        if (count > lists->length) continue;
        double nearest = INFINITY, total = 0;
        for (size_t i = 0; i < count; i++) {
            size_t leaf = (size_t)tree->leaves[(size_t)tree->starts[branch] + i];
            const double *gaps = lists->gaps + leaf * lists->length;
            nearest = gaps[count - 1] < nearest ? gaps[count - 1] : nearest;
            for (size_t entry = 0; entry + 1 < count; entry++) total += gaps[entry];
        }
        outer[branch] = cure_distance_of(nearest, p);
        if (count > 1) inner[branch] = cure_distance_of(total / (double)(count * (count - 1)), p);
    }
    return cure_watch_status(watch);
}

/* Below a merge with a twig, the first child has the same split above it as that merge. */
cure_status cure_pass_down(const cure_branches *tree, bool *is_split, double *keys, int32_t *sides,
                           cure_watch *watch) {
    enum { ROOT = -1, IN_A_TWIG = -2 };
    size_t n_leaves = tree->n_leaves;
    sides[n_leaves - 2] = ROOT;
    for (size_t i = n_leaves - 1; i-- > 0 && cure_spend(watch, 32);) {
        is_split[i] &= sides[i] != IN_A_TWIG;
        for (size_t side = 0; side < 2; side++) {
            if ((size_t)tree->nodes[2 * i + side] < n_leaves) continue;
            size_t child = (size_t)tree->nodes[2 * i + side] - n_leaves;
            sides[child] = is_split[i] ? (int32_t)(2 * i + side) : side ? IN_A_TWIG : sides[i];
            size_t above = is_split[i] || side ? i : (size_t)sides[i] / 2;
            if (sides[child] >= 0 || side) keys[child] = fmax(keys[child], keys[above]);
        }
    }
    return cure_watch_status(watch);
}
