/* What the k-d tree and the scan must do alike. */
#ifndef CURE_SEARCH_RULES_H
#define CURE_SEARCH_RULES_H

#include <float.h>
#include <math.h>

#include "cure.h"
#include "support/platform.h"

/* One row of a cure_lists. */
typedef struct {
    size_t length;
    int32_t *neighbors;
    double *gaps;
} cure_list;

CURE_INLINE cure_list cure_list_at(const cure_lists *lists, size_t row) {
    size_t first = row * lists->length;
    return (cure_list){lists->length, lists->neighbors + first, lists->gaps + first};
}

/* Any point beats these entries, and their gaps are finite, as a walk's limit must be. */
CURE_INLINE void cure_list_clear(cure_list list) {
    for (size_t rank = 0; rank < list.length; rank++) {
        list.neighbors[rank] = INT32_MAX;
        list.gaps[rank] = DBL_MAX;
    }
}

CURE_INLINE bool cure_list_has(cure_list list, int32_t point) {
    int32_t n_matches = 0; /* Counting needs no branch, so the loop uses vectors. */
    for (size_t rank = 0; rank < list.length; rank++) n_matches += list.neighbors[rank] == point;
    return n_matches;
}

CURE_INLINE bool cure_list_yields(cure_list list, size_t rank, int32_t point, double gap) {
    return gap <= list.gaps[rank] && (gap < list.gaps[rank] || point < list.neighbors[rank]);
}

CURE_INLINE void cure_list_offer(cure_list list, int32_t point, double gap) {
    size_t rank = list.length - 1;
    if (!cure_list_yields(list, rank, point, gap)) return;
    for (; rank > 0 && cure_list_yields(list, rank - 1, point, gap); rank--) {
        list.neighbors[rank] = list.neighbors[rank - 1];
        list.gaps[rank] = list.gaps[rank - 1];
    }
    list.neighbors[rank] = point;
    list.gaps[rank] = gap;
}

CURE_INLINE int32_t cure_label_at(const cure_labeling *labeling, int32_t point, double distance) {
    return labeling->reaches && distance > labeling->reaches[point] ? -1 : labeling->labels[point];
}

/* Returns false if the row is not finite. A row so remote that its gaps could overflow is pulled in
 * along its direction, to where it still is some 2^17 times farther out than any point. */
CURE_INLINE bool cure_scale_row(const double *row, size_t n_features, double scale, double *query) {
    enum { REMOTE_EXPONENT = 499 };
    const double remote = 0x1p499;
    int64_t is_ordinary = 1;
    for (size_t i = 0; i < n_features; i++) {
        query[i] = row[i] * scale;
        is_ordinary &= fabs(query[i]) <= remote;
    }
    if (is_ordinary) return true;

    double largest = 0;
    for (size_t i = 0; i < n_features; i++) {
        if (!isfinite(row[i])) return false;
        largest = fmax(largest, fabs(row[i]));
    }
    for (size_t i = 0; i < n_features; i++) {
        query[i] = ldexp(row[i], REMOTE_EXPONENT - 1 - ilogb(largest));
    }
    return true;
}

#endif
