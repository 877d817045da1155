#include "merge/memo.h"

#include "kdtree/tile.h"
#include "support/allocation.h"

enum { MOST_MEMOS = 1024 };

cure_status cure_memos_allocate(cure_memos *memos, size_t n_members, size_t n_features) {
    size_t count = MOST_MEMOS, tile = CURE_LANES * n_features;
    while (count * CURE_MEMO_MIN_MEMBERS > n_members) count /= 2;
    if (!count) return CURE_OK;

    memos->means = cure_allocate(count, tile * sizeof(double));
    memos->memos = cure_allocate(count, sizeof *memos->memos);
    if (!memos->means || !memos->memos) return CURE_NO_MEMORY;
    memos->count = count;
    for (size_t i = 0; i < count; i++) {
        memos->memos[i] = (cure_memo){.id = CURE_NONE, .mean = memos->means + i * tile};
    }
    return CURE_OK;
}

void cure_memos_free(cure_memos *memos) {
    cure_release(memos->means);
    cure_release(memos->memos);
}
