/* What a big cluster remembers from one pick of scattered points to the next.
 *
 * When it swallows a small one, its mean hardly moves. By the triangle inequality, distances that
 * were measured from the old mean still show that most members are not the farthest from the new
 * one. Without that, such a run of merges takes quadratic time.
 *
 * Memos are a cache: records share them, and a memo that does not fit only costs the full work. */
#ifndef CURE_MEMO_H
#define CURE_MEMO_H

#include "merge/cluster.h"

/* Among the first `n_members` of cluster `id`, those beyond the tiles of its scattered points were
 * within `radius` of `mean`, which fills every lane of a tile. */
typedef struct {
    int32_t id;
    size_t n_members;
    double radius, *mean;
} cure_memo;

typedef struct {
    size_t count; /* A power of two, or 0 if there are none. */
    cure_memo *memos;
    double *means;
} cure_memos;

/* They start zeroed. Free them whatever the status. */
cure_status cure_memos_allocate(cure_memos *memos, size_t n_members, size_t n_features);
void cure_memos_free(cure_memos *memos);

enum { CURE_MEMO_MIN_MEMBERS = 32 };

static inline cure_memo *cure_memo_for(const cure_memos *memos, size_t record,
                                       const cure_cluster *cluster) {
    bool has_one = memos->count && cluster->n_members >= CURE_MEMO_MIN_MEMBERS;
    return has_one ? &memos->memos[record & (memos->count - 1)] : NULL;
}

#endif
