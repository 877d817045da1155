#include "support/order.h"

#include <math.h>

#include "support/watch.h"

enum { FEW_ITEMS = 8, ENOUGH_TO_SAMPLE = 256 };

static void swap(cure_item *a, cure_item *b) {
    cure_item held = *a;
    *a = *b;
    *b = held;
}

/* Counting each item's rank is quadratic but has no branch to mispredict. */
static void sort_few(cure_item *items, size_t count) {
    cure_item unsorted[FEW_ITEMS];
    size_t ranks[FEW_ITEMS] = {0};
    for (size_t i = 0; i < count; i++) {
        unsorted[i] = items[i];
        for (size_t j = 0; j < i; j++) {
            bool inverted = cure_before(items[i], items[j]);
            ranks[j] += inverted;
            ranks[i] += !inverted;
        }
    }
    for (size_t i = 0; i < count; i++) items[ranks[i]] = unsorted[i];
}

/* Lomuto's partition without branches. Returns where the pivot ends up. */
static size_t partition(cure_item *items, size_t count, size_t pivot_position) {
    cure_item pivot = items[pivot_position];
    items[pivot_position] = items[count - 1];
    size_t n_smaller = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        cure_item item = items[i];
        items[i] = items[n_smaller];
        items[n_smaller] = item;
        n_smaller += cure_before(item, pivot);
    }
    items[count - 1] = items[n_smaller];
    items[n_smaller] = pivot;
    return n_smaller;
}

static size_t median_of_three(const cure_item *items, size_t count) {
    size_t a = count / 4, b = count / 2, c = count - 1 - a;
    bool ab = cure_before(items[a], items[b]), bc = cure_before(items[b], items[c]);
    size_t outer = ab == cure_before(items[a], items[c]) ? c : a;
    return ab == bc ? b : outer;
}

/* The position of an item of about the given rank. It errs toward the middle, so that the rank
 * falls in the smaller side (Floyd and Rivest). */
static size_t choose_pivot(cure_item *items, size_t count, size_t rank) {
    if (count < ENOUGH_TO_SAMPLE) return median_of_three(items, count);
    size_t n_sampled = (size_t)sqrt((double)count), step = count / n_sampled;
    for (size_t i = 1; i < n_sampled; i++) swap(&items[i], &items[i * step]);
    size_t sample_rank = (size_t)((double)rank / (double)count * (double)n_sampled);
    sample_rank = 2 * rank < count ? sample_rank + 1 : sample_rank - 1;
    cure_select(items, n_sampled, sample_rank);
    return sample_rank;
}

void cure_select(cure_item *items, size_t count, size_t rank) {
    while (count > FEW_ITEMS) {
        size_t split = partition(items, count, choose_pivot(items, count, rank));
        if (rank == split) return;
        if (rank < split) {
            count = split;
        } else {
            items += split + 1;
            count -= split + 1;
            rank -= split + 1;
        }
    }
    sort_few(items, count);
}

void cure_sort(cure_item *items, size_t count, cure_watch *watch) {
    while (count > FEW_ITEMS) {
        if (!cure_spend(watch, count)) return;
        size_t split = partition(items, count, choose_pivot(items, count, count / 2));
        size_t n_larger = count - split - 1;
        /* Recursing into the smaller side bounds the stack. */
        if (split < n_larger) {
            cure_sort(items, split, watch);
            items += split + 1;
            count = n_larger;
        } else {
            cure_sort(items + split + 1, n_larger, watch);
            count = split;
        }
    }
    sort_few(items, count);
}
