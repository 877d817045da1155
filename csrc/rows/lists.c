/* Merging neighbour lists that were made among different subsets of the points. */
#include "kernels/search/rules.h"

void cure_merge_lists(cure_lists *lists, const int32_t *rows, size_t n_rows,
                      const cure_lists *others) {
    for (size_t i = 0; i < n_rows; i++) {
        cure_list list = cure_list_at(lists, (size_t)rows[i]), other = cure_list_at(others, i);
        for (size_t rank = 0; rank < other.length; rank++) {
            int32_t point = other.neighbors[rank];
            if (!cure_list_has(list, point)) cure_list_offer(list, point, other.gaps[rank]);
        }
    }
}
