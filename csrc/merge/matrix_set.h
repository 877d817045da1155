/* The active set for many dimensions and p = 2, where a k-d tree rules out next to nothing.
 *
 * A matrix holds estimates of the gaps between all starting points, its columns. Means and
 * representatives are weighted means of columns, so their gaps follow from it at no cost per
 * dimension. With a for the shrink, b for 1 - a, a member p, its mean m, and any point x,
 *
 *     gap(b p + a m, x) = b gap(p, x) + a gap(m, x) - a b gap(p, m),
 *     gap(m, x) = (the average gap from x to m's founders) - (their variance),
 *
 * where a cluster's founders are the means of the starting clusters in it, weighted by size.
 * Estimates only rule candidates out. Those that are left are measured exactly.
 *
 * A cluster's `members` are column numbers, and its `place` is its record, which never moves. */
#ifndef CURE_MATRIX_SET_H
#define CURE_MATRIX_SET_H

#include "merge/matrix_state.h"

extern const cure_active_kind cure_matrix_kind;

/* False for lack of memory. */
bool cure_resize_members(cure_matrix_set *set, cure_cluster *cluster, size_t n_members);

cure_matrix_scratch cure_matrix_scratch_allocate(const cure_matrix_set *set, cure_arena *arena);

#endif
