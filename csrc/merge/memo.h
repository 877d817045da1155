/* What a big cluster remembers from one merge to the next.
 *
 * When it swallows a small one, its mean and representatives hardly move. By the triangle
 * inequality, distances that were measured from their old places still rule out most members and
 * most other clusters. Without that, such a run of merges takes quadratic time.
 *
 * Memos are a cache: slots share them, and a memo that does not fit only costs the full work. */
#ifndef CURE_MEMO_H
#define CURE_MEMO_H

#include "merge/cluster.h"

enum { CURE_MEMO_MIN_MEMBERS = 32, CURE_SHORTLIST_MIN_FEATURES = 12, CURE_SHORTLIST_LENGTH = 24 };

/* Among the first `n_members` of cluster `id`, those beyond the tiles of its scattered points were
 * within `radius` of `mean`, which fills every lane of a tile. */
typedef struct {
    int32_t id;
    size_t n_members;
    double radius, *mean;
} cure_radius_memo;

/* The clusters that were closest to `representatives`, apart from `searcher`, when there were
 * `n_ids` ids. A list that is not full ends in gaps of DBL_MAX. */
typedef struct {
    int32_t searcher, ids[CURE_SHORTLIST_LENGTH];
    size_t n_ids, n_representatives;
    double gaps[CURE_SHORTLIST_LENGTH], *representatives;
} cure_shortlist;

typedef struct {
    size_t count; /* A power of two, or 0 if there are none. */
    cure_radius_memo *radii;
    cure_shortlist *shortlists; /* NULL in few dimensions, where the tree rules out enough. */
    double *coordinates;
} cure_memos;

/* They start zeroed. Free them whatever the status. */
cure_status cure_memos_allocate(cure_memos *memos, size_t n_members, size_t n_representatives,
                                size_t n_features);
void cure_memos_free(cure_memos *memos);

static inline cure_radius_memo *cure_radius_memo_for(const cure_memos *memos, size_t slot,
                                                     const cure_cluster *cluster) {
    bool has_one = memos->count && cluster->n_members >= CURE_MEMO_MIN_MEMBERS;
    return has_one ? &memos->radii[slot & (memos->count - 1)] : NULL;
}

static inline cure_shortlist *cure_shortlist_for(const cure_memos *memos, size_t slot,
                                                 const cure_cluster *cluster) {
    bool has_one = memos->shortlists && cluster->size >= CURE_MEMO_MIN_MEMBERS && cluster->members;
    return has_one ? &memos->shortlists[slot & (memos->count - 1)] : NULL;
}

#endif
