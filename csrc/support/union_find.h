/* Disjoint sets of the numbers below some count, each held as a tree of parents.
 * Invariant: no parent is above its child, so a set's root is its lowest member. */
#ifndef CURE_UNION_FIND_H
#define CURE_UNION_FIND_H

#include "cure.h"

static inline void cure_sets_start(int32_t *parents, size_t count) {
    for (size_t i = 0; i < count; i++) parents[i] = (int32_t)i;
}

/* Halves the path on the way, which keeps later searches short. */
static inline int32_t cure_sets_find(int32_t *parents, int32_t member) {
    while (parents[member] != member) {
        parents[member] = parents[parents[member]];
        member = parents[member];
    }
    return member;
}

/* Returns the root of the united set. */
static inline int32_t cure_sets_unite(int32_t *parents, int32_t a, int32_t b) {
    a = cure_sets_find(parents, a);
    b = cure_sets_find(parents, b);
    int32_t root = a < b ? a : b;
    parents[a < b ? b : a] = root;
    return root;
}

/* Replaces each parent by the number of its set, in order of lowest member. */
static inline void cure_sets_number(int32_t *parents, size_t count) {
    int32_t n_sets = 0;
    for (size_t i = 0; i < count; i++) {
        parents[i] = parents[i] == (int32_t)i ? n_sets++ : parents[parents[i]];
    }
}

#endif
