#include "merge/memo.h"

enum { MOST_MEMOS = 1024 };

cure_status cure_memos_allocate(cure_memos *memos, size_t n_members, size_t n_representatives,
                                size_t n_features) {
    /* A memo holds a mean, then tiles of representatives. All together are at most as big as the
     * members themselves. */
    bool has_shortlists = n_features >= CURE_SHORTLIST_MIN_FEATURES;
    size_t n_tiles = 1 + (has_shortlists ? cure_tiles_for(n_representatives) : 0);
    size_t count = MOST_MEMOS, tile = CURE_LANES * n_features;
    while (count * n_tiles * CURE_LANES > n_members) count /= 2;
    if (!count) return CURE_OK;

    memos->coordinates = cure_allocate(count * n_tiles, tile * sizeof(double));
    memos->radii = cure_allocate(count, sizeof *memos->radii);
    memos->shortlists = has_shortlists ? cure_allocate(count, sizeof *memos->shortlists) : NULL;
    if (!memos->coordinates || !memos->radii || (has_shortlists && !memos->shortlists)) {
        return CURE_NO_MEMORY;
    }
    memos->count = count;
    for (size_t i = 0; i < count; i++) {
        double *own = memos->coordinates + i * n_tiles * tile;
        memos->radii[i] = (cure_radius_memo){.id = CURE_NONE, .mean = own};
        if (has_shortlists) memos->shortlists[i] = (cure_shortlist){.representatives = own + tile};
    }
    return CURE_OK;
}

void cure_memos_free(cure_memos *memos) {
    cure_release(memos->coordinates);
    cure_release(memos->radii);
    cure_release(memos->shortlists);
}
