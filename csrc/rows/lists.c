/* Merging neighbour lists that were made among different subsets of the points. */
#include <string.h>

#include "kernels/search/rules.h"

/* Both lists are in order, so a point that is on both comes up in both at once. */
static void merge_list(cure_list list, cure_list other) {
    int32_t neighbors[CURE_MAX_LIST];
    double gaps[CURE_MAX_LIST];
    for (size_t rank = 0, i = 0, j = 0; rank < list.length; rank++) {
        int32_t own = list.neighbors[i], theirs = other.neighbors[j];
        bool takes_theirs = cure_list_yields(list, i, theirs, other.gaps[j]);
        neighbors[rank] = takes_theirs ? theirs : own;
        gaps[rank] = takes_theirs ? other.gaps[j] : list.gaps[i];
        i += !takes_theirs;
        j += takes_theirs | (own == theirs);
    }
    memcpy(list.neighbors, neighbors, list.length * sizeof *neighbors);
    memcpy(list.gaps, gaps, list.length * sizeof *gaps);
}

void cure_merge_lists(cure_lists *lists, const int32_t *rows, size_t n_rows,
                      const cure_lists *others) {
    for (size_t i = 0; i < n_rows; i++) {
        merge_list(cure_list_at(lists, (size_t)rows[i]), cure_list_at(others, i));
    }
}
