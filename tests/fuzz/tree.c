/* The passes over the default fit's tree, against walks from each node up to the root. */
#include <math.h>

#include "fuzz.h"

enum { NONE = -1 };

typedef struct {
    size_t n_leaves;
    double *merges;
    int32_t *sides; /* For each node: twice its parent's merge, plus 1 for a second child. */
} tree;

static tree draw_tree(input *from, size_t n_leaves) {
    tree drawn = {n_leaves, buffer(4 * (n_leaves - 1), sizeof(double)), NULL};
    drawn.sides = buffer(2 * n_leaves - 1, sizeof *drawn.sides);
    drawn.sides[2 * n_leaves - 2] = NONE;
    size_t *roots = buffer(n_leaves, sizeof *roots), n_roots = n_leaves;
    for (size_t leaf = 0; leaf < n_leaves; leaf++) roots[leaf] = leaf;
    for (size_t merge = 0; merge + 1 < n_leaves; merge++) {
        for (size_t side = 0; side < 2; side++) {
            /* Always taking the newest root makes a chain. */
            size_t place = draw(from, 0, 1) ? draw(from, 0, n_roots - 1) : n_roots - 1;
            drawn.merges[4 * merge + side] = (double)roots[place];
            drawn.sides[roots[place]] = (int32_t)(2 * merge + side);
            roots[place] = roots[--n_roots];
        }
        roots[n_roots++] = n_leaves + merge;
    }
    return drawn;
}

static int32_t side_above(const tree *drawn, int32_t side) {
    return drawn->sides[drawn->n_leaves + (size_t)side / 2];
}

/* Returns the row of leaves. */
static const int32_t *check_layout(const tree *drawn, cure_span *spans) {
    size_t n_leaves = drawn->n_leaves;
    cure_lay_out(drawn->merges, n_leaves, spans);
    assert(spans[2 * n_leaves - 2].start == 0);
    for (size_t merge = 0; merge + 1 < n_leaves; merge++) {
        cure_span first = spans[(size_t)drawn->merges[4 * merge]];
        cure_span second = spans[(size_t)drawn->merges[4 * merge + 1]];
        cure_span both = spans[n_leaves + merge];
        assert(first.start == both.start && second.start == first.start + first.count);
        assert(both.count == first.count + second.count);
    }
    int32_t *leaves = buffer(n_leaves, sizeof *leaves);
    for (size_t leaf = 0; leaf < n_leaves; leaf++) {
        assert(spans[leaf].count == 1);
        leaves[spans[leaf].start] = (int32_t)leaf;
    }
    return leaves;
}

static cure_status check_isolation(run *current, size_t n_leaves, const cure_span *spans,
                                   const int32_t *leaves) {
    input *from = &current->input;
    cure_space space = draw_space(from);
    space.n_features = 1;
    double unit = draw_unit(from);
    cure_lists lists;
    const double *points = draw_points(from, n_leaves, space.n_features, unit);
    cure_status status = draw_lists(current, space, points, n_leaves, &lists);
    if (status != CURE_OK) return status;
    double *outer = buffer(2 * n_leaves - 1, sizeof *outer);
    double *inner = buffer(2 * n_leaves - 1, sizeof *inner);
    cure_measure_isolation(spans, leaves, n_leaves, &lists, space.p, outer, inner);
    for (size_t node = 0; node < 2 * n_leaves - 1; node++) {
        size_t count = (size_t)spans[node].count;
        double nearest = count > lists.length ? 0 : INFINITY;
        for (size_t i = 0; i < count && count <= lists.length; i++) {
            size_t leaf = (size_t)leaves[(size_t)spans[node].start + i];
            nearest = fmin(nearest, lists.gaps[leaf * lists.length + count - 1]);
        }
        assert(outer[node] == distance_of(space, nearest));
        assert(inner[node] >= 0 && isfinite(inner[node]));
        assert(inner[node] == 0 || (count > 1 && count <= lists.length));
        record(current, inner[node]);
    }
    return CURE_OK;
}

static void check_passing_down(input *from, const tree *drawn) {
    size_t n_merges = drawn->n_leaves - 1;
    bool *is_large = buffer(n_merges, sizeof(bool)), *is_split = buffer(n_merges, sizeof(bool));
    double *own_keys = buffer(n_merges, sizeof(double)), *keys = buffer(n_merges, sizeof(double));
    int32_t *sides = buffer(n_merges, sizeof *sides);
    for (size_t i = 0; i < n_merges; i++) {
        is_split[i] = is_large[i] = draw(from, 0, 3);
        keys[i] = own_keys[i] = (double)draw(from, 1, 40);
    }
    cure_pass_down(drawn->merges, drawn->n_leaves, is_split, keys, sides);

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
}

cure_status fuzz_tree(run *current) {
    tree drawn = draw_tree(&current->input, draw(&current->input, 1, 60));
    check_passing_down(&current->input, &drawn);
    cure_span *spans = buffer(2 * drawn.n_leaves - 1, sizeof *spans);
    const int32_t *leaves = check_layout(&drawn, spans);
    return drawn.n_leaves > 1 ? check_isolation(current, drawn.n_leaves, spans, leaves) : CURE_OK;
}
