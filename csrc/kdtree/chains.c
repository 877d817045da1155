/* Unites the points that lie within a gap of each other, up the k-d tree.
 *
 * A node is called whole if its points are known to share a set. Two whole nodes need only one
 * link, and none once they share a set, so a large gap costs no more than a small one. */
#include "kdtree/index.h"
#include "kernels/kernels.h"
#include "support/allocation.h"
#include "support/union_find.h"

typedef struct {
    const cure_index *index;
    double max_gap;
    int32_t *parents;                  /* By slot, so that near points are near in memory. */
    int32_t *members[CURE_MAX_LEVELS]; /* For each node: a slot of it if it is whole, or -1. */
    cure_watch *watch;
} task;

static int32_t member_of_entry(const task *job, size_t level, size_t entry) {
    return level ? job->members[level - 1][entry] : (int32_t)entry;
}

static bool are_united(const task *job, int32_t a, int32_t b) {
    return a >= 0 && b >= 0 && cure_sets_find(job->parents, a) == cure_sets_find(job->parents, b);
}

/* Links the entries of two nodes of one level, which may be the same node. */
static void link_nodes(const task *job, size_t level, size_t a, size_t b) {
    uint8_t within[CURE_LANES];
    job->index->kernels->find_near_entries(job->index, level, a, b, job->max_gap, within,
                                           job->watch);
    bool needs_one_link = a != b && job->members[level][a] >= 0 && job->members[level][b] >= 0;
    for (size_t i = 0; i < CURE_LANES && !job->watch->stopped; i++) {
        for (unsigned bits = a == b ? within[i] & ((1u << i) - 1) : within[i]; bits;
             bits &= bits - 1) {
            size_t left = a * CURE_LANES + i, right = b * CURE_LANES + cure_lowest_bit(bits);
            int32_t first = member_of_entry(job, level, left);
            int32_t second = member_of_entry(job, level, right);
            if (level == 0) {
                cure_sets_unite(job->parents, first, second);
            } else if (!are_united(job, first, second)) {
                link_nodes(job, level - 1, left, right);
            }
            if (needs_one_link && are_united(job, first, second)) return;
        }
    }
}

static void connect_node(const task *job, size_t level, size_t node, size_t n_entries) {
    link_nodes(job, level, node, node);
    size_t first = node * CURE_LANES;
    int32_t member = member_of_entry(job, level, first);
    for (size_t entry = first + 1; entry < first + CURE_LANES && entry < n_entries; entry++) {
        if (!are_united(job, member, member_of_entry(job, level, entry))) member = -1;
    }
    job->members[level][node] = member;
}

/* Turns sets of slots into sets of points. */
static void to_points(const cure_index *index, int32_t *sets, int32_t *parents) {
    const int32_t *point_in_slot = index->point_in_slot;
    cure_sets_start(parents, index->tree.n_slots);
    for (int32_t slot = 0; (size_t)slot < index->tree.n_slots; slot++) {
        cure_sets_unite(parents, point_in_slot[slot], point_in_slot[cure_sets_find(sets, slot)]);
    }
}

cure_status cure_index_connect(const cure_index *index, double max_gap, int32_t *parents,
                               cure_watch *watch) {
    size_t n_entries = index->tree.n_slots;
    size_t most_nodes = n_entries / (CURE_LANES - 1) + CURE_MAX_LEVELS;
    int32_t *sets = cure_allocate(n_entries + most_nodes, sizeof *sets);
    if (!sets) return CURE_NO_MEMORY;
    /* Empty entries are infinitely far, which must not count as near. */
    task job = {index, fmin(max_gap, DBL_MAX), sets, {sets + n_entries}, watch};
    cure_sets_start(sets, n_entries);
    for (size_t level = 0; level < index->tree.n_levels; level++) {
        size_t n_nodes = cure_tiles_for(n_entries);
        for (size_t node = 0; node < n_nodes && !watch->stopped; node++) {
            connect_node(&job, level, node, n_entries);
        }
        if (n_nodes > 1) job.members[level + 1] = job.members[level] + n_nodes;
        n_entries = n_nodes;
    }
    if (!watch->stopped) to_points(index, sets, parents);
    cure_release(sets);
    return cure_watch_status(watch);
}

cure_status cure_number_chains(int32_t *parents, size_t n_rows, size_t n_points,
                               cure_watch *watch) {
    for (size_t row = 1; row < n_rows; row++) {
        for (size_t i = 0; i < n_points && cure_spend(watch, 8); i++) {
            cure_sets_unite(parents, (int32_t)i, parents[row * n_points + i]);
        }
    }
    cure_sets_number(parents, n_points);
    return cure_watch_status(watch);
}
