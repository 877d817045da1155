/* The passes over the default fit's tree, against walks from each node up to the root. */
#include <math.h>

#include "fuzz.h"

enum { NONE = -1 };

typedef struct {
    size_t n_leaves;
    double *merges;
    double *weights; /* For each node. */
    int32_t *sides;  /* For each node: the branch that it is, once the tree is laid out. */
} tree;

static tree draw_tree(input *from, size_t n_leaves) {
    tree drawn = {n_leaves, buffer(4 * (n_leaves - 1), sizeof(double)),
                  buffer(2 * n_leaves - 1, sizeof(double)),
                  buffer(2 * n_leaves - 1, sizeof(int32_t))};
    size_t *roots = buffer(n_leaves, sizeof *roots), n_roots = n_leaves;
    for (size_t leaf = 0; leaf < n_leaves; leaf++) {
        roots[leaf] = leaf;
        drawn.weights[leaf] = (double)draw(from, 1, 3);
    }
    for (size_t merge = 0; merge + 1 < n_leaves; merge++) {
        double weight = 0;
        for (size_t side = 0; side < 2; side++) {
            /* Always taking the newest root makes a chain. */
            size_t place = draw(from, 0, 1) ? draw(from, 0, n_roots - 1) : n_roots - 1;
            drawn.merges[4 * merge + side] = (double)roots[place];
            weight += drawn.weights[roots[place]];
            roots[place] = roots[--n_roots];
        }
        drawn.merges[4 * merge + 3] = drawn.weights[n_leaves + merge] = weight;
        roots[n_roots++] = n_leaves + merge;
    }
    return drawn;
}

static cure_branches allocate_branches(size_t n_leaves) {
    size_t n_branches = 2 * (n_leaves - 1);
    return (cure_branches){.n_leaves = n_leaves,
                           .nodes = buffer(n_branches, sizeof(int32_t)),
                           .starts = buffer(n_branches, sizeof(int32_t)),
                           .counts = buffer(n_branches, sizeof(int32_t)),
                           .weights = buffer(n_branches, sizeof(double)),
                           .positions = buffer(n_leaves, sizeof(int32_t)),
                           .leaves = buffer(n_leaves, sizeof(int32_t))};
}

static int32_t side_above(const tree *drawn, int32_t side) {
    return drawn->sides[drawn->n_leaves + (size_t)side / 2];
}

/* Also fills in `drawn->sides`. */
static void check_layout(const tree *drawn, const cure_branches *laid) {
    size_t n_leaves = drawn->n_leaves;
    drawn->sides[2 * n_leaves - 2] = NONE;
    for (size_t branch = 0; branch < 2 * (n_leaves - 1); branch++) {
        drawn->sides[laid->nodes[branch]] = (int32_t)branch;
        assert(laid->weights[branch] == drawn->weights[laid->nodes[branch]]);
    }
    for (size_t merge = 0; merge + 1 < n_leaves; merge++) {
        size_t first = 2 * merge, second = first + 1;
        int32_t a = drawn->sides[(size_t)drawn->merges[4 * merge]];
        int32_t b = drawn->sides[(size_t)drawn->merges[4 * merge + 1]];
        assert((size_t)a / 2 == merge && b == (a ^ 1));
        assert(laid->weights[first] >= laid->weights[second]);
        assert(laid->starts[second] == laid->starts[first] + laid->counts[first]);
        int32_t both = drawn->sides[n_leaves + merge];
        assert(laid->starts[first] == (both == NONE ? 0 : laid->starts[both]));
        assert(laid->counts[first] + laid->counts[second] ==
               (both == NONE ? (int32_t)n_leaves : laid->counts[both]));
    }
    for (size_t leaf = 0; leaf < n_leaves; leaf++) {
        assert(laid->counts[drawn->sides[leaf]] == 1);
        assert(laid->positions[leaf] == laid->starts[drawn->sides[leaf]]);
        assert((size_t)laid->leaves[laid->positions[leaf]] == leaf);
    }
}

static cure_status check_isolation(run *current, const cure_branches *laid) {
    size_t n_leaves = laid->n_leaves, n_branches = 2 * (n_leaves - 1);
    input *from = &current->input;
    cure_space space = draw_space(from);
    space.n_features = 1;
    double unit = draw_unit(from);
    cure_lists lists;
    const double *points = draw_points(from, n_leaves, space.n_features, unit);
    cure_status status = draw_lists(current, space, points, n_leaves, &lists);
    if (status != CURE_OK) return status;
    double *outer = buffer(n_branches, sizeof *outer), *inner = buffer(n_branches, sizeof *inner);
    size_t middle = draw(from, 0, n_branches);
    cure_range ranges[] = {{0, middle}, {middle, n_branches}};
    for (size_t i = 0; i < 2 && status == CURE_OK; i++) {
        status =
            cure_measure_isolation(laid, &lists, space.p, ranges[i], outer, inner, &current->watch);
    }
    if (status != CURE_OK) return status;
    for (size_t branch = 0; branch < n_branches; branch++) {
        size_t count = (size_t)laid->counts[branch];
        double nearest = count > lists.length ? 0 : INFINITY;
        for (size_t i = 0; i < count && count <= lists.length; i++) {
            size_t leaf = (size_t)laid->leaves[(size_t)laid->starts[branch] + i];
            nearest = fmin(nearest, lists.gaps[leaf * lists.length + count - 1]);
        }
        assert(outer[branch] == distance_of(space, nearest));
        assert(inner[branch] >= 0 && isfinite(inner[branch]));
        assert(inner[branch] == 0 || (count > 1 && count <= lists.length));
        record(current, inner[branch]);
    }
    return CURE_OK;
}

static cure_status check_passing_down(run *current, const tree *drawn, const cure_branches *laid) {
    input *from = &current->input;
    size_t n_merges = drawn->n_leaves - 1;
    bool *is_large = buffer(n_merges, sizeof(bool)), *is_split = buffer(n_merges, sizeof(bool));
    double *own_keys = buffer(n_merges, sizeof(double)), *keys = buffer(n_merges, sizeof(double));
    int32_t *sides = buffer(n_merges, sizeof *sides);
    for (size_t i = 0; i < n_merges; i++) {
        is_split[i] = is_large[i] = draw(from, 0, 3);
        keys[i] = own_keys[i] = (double)draw(from, 1, 40);
    }
    cure_status status = cure_pass_down(laid, is_split, keys, sides, &current->watch);
    if (status != CURE_OK) return status;

    for (size_t i = 0; i < n_merges; i++) {
        bool is_in_a_twig = false;
        int32_t nearest_split = NONE, side = side_above(drawn, (int32_t)(2 * i));
        double key = own_keys[i];
        for (; side != NONE; side = side_above(drawn, side)) {
            is_in_a_twig |= side % 2 && !is_large[side / 2];
            if (!is_large[side / 2]) continue;
            key = fmax(key, own_keys[side / 2]);
            if (nearest_split == NONE) nearest_split = side;
        }
        assert(is_split[i] == (is_large[i] && !is_in_a_twig));
        assert(is_in_a_twig ? sides[i] < NONE : sides[i] == nearest_split);
        assert(is_in_a_twig ? keys[i] >= own_keys[i] : keys[i] == key);
    }
    return CURE_OK;
}

cure_status fuzz_tree(run *current) {
    tree drawn = draw_tree(&current->input, draw(&current->input, 2, 60));
    cure_branches laid = allocate_branches(drawn.n_leaves);
    cure_status status = cure_lay_out(&laid, drawn.merges, drawn.weights, &current->watch);
    if (status != CURE_OK) return status;
    check_layout(&drawn, &laid);
    status = check_passing_down(current, &drawn, &laid);
    return status == CURE_OK ? check_isolation(current, &laid) : status;
}
