#include "merge/matrix_set.h"

#include "kernels/kernels.h"
#include "merge/matrix_scatter.h"
#include "merge/matrix_search.h"

enum { MEMBERS_PER_UNIT = CURE_CACHE_LINE / sizeof(int32_t) };

static size_t units_for(size_t n_members) {
    return (n_members + MEMBERS_PER_UNIT - 1) / MEMBERS_PER_UNIT;
}

bool cure_resize_members(cure_matrix_set *set, cure_cluster *cluster, size_t n_members) {
    if (!cure_pool_resize(&set->member_pool, &cluster->members, units_for(cluster->n_members),
                          units_for(n_members))) {
        return false;
    }
    cluster->n_members = (uint32_t)n_members;
    return true;
}

/* Does nothing to a cluster that is not small. */
static void mark_columns(cure_matrix_set *set, const cure_cluster *cluster, float owner,
                         float discount) {
    const cure_summary *summary = &set->summaries[cluster->place];
    if (summary->averages) return;
    for (int32_t founder = summary->first_founder; founder != CURE_NONE;
         founder = set->founders[founder].next) {
        set->owners[founder] = owner;
        set->discounts[founder] = discount;
    }
    const int32_t *members = cluster->members;
    for (size_t i = 0; i < cure_count_scattered(cluster, &set->active.rules); i++) {
        set->owners[members[i]] = owner;
        set->discounts[members[i]] = discount;
    }
}

/* Picks the scattered points, and lets searches find the cluster. */
static bool describe(cure_matrix_set *set, cure_cluster *cluster, size_t n_settled,
                     cure_watch *watch) {
    const cure_rules *rules = &set->active.rules;
    const cure_summary *summary = &set->summaries[cluster->place];
    size_t count = cure_count_scattered(cluster, rules);
    if (count < cluster->n_members) {
        cure_matrix_scatter(set, cluster, n_settled, watch);
        if (!rules->keep_members && !cure_resize_members(set, cluster, count)) return false;
    }
    const int32_t *members = cluster->members;
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        double radius = cure_average_gap(set, cluster, members[i]) - summary->variance;
        set->radii[members[i]] = (float)radius;
        largest = radius > largest ? radius : largest;
    }
    double discount = rules->shrink * (summary->variance + (1 - rules->shrink) * largest);
    mark_columns(set, cluster, (float)cluster->id, (float)(discount + summary->slack));
    return true;
}

/* Scales `averages` by `kept`, and adds the rows of a small cluster's founders, over `size`. */
static void add_founders(const cure_matrix_set *set, const cure_summary *summary, double size,
                         double kept, double *averages) {
    for (int32_t founder = summary->first_founder; founder != CURE_NONE;
         founder = set->founders[founder].next) {
        set->active.kernels->blend_row(averages, kept, cure_matrix_row(&set->matrix, founder),
                                       set->founders[founder].size / size, set->matrix.n_columns);
        kept = 1;
    }
}

static void drop_from_big(cure_matrix_set *set, int32_t record) {
    size_t i = 0;
    while (set->big[i] != record) i++;
    set->big[i] = set->big[--set->n_big];
}

/* Gives `cluster` the row of averages for both. */
static bool pool_averages(cure_matrix_set *set, const cure_cluster *cluster,
                          const cure_cluster *other) {
    cure_summary *own = &set->summaries[cluster->place], *theirs = &set->summaries[other->place];
    size_t n_columns = set->matrix.n_columns;
    double size = (double)cluster->size + other->size, own_fraction = cluster->size / size;
    if (!own->averages) {
        void *row = NULL;
        if (!cure_pool_resize(&set->row_pool, &row, 0, 1)) return false;
        own->averages = memset(row, 0, n_columns * sizeof(double));
        add_founders(set, own, cluster->size, 1, own->averages);
        set->big[set->n_big++] = cluster->place;
    }
    if (!theirs->averages) {
        add_founders(set, theirs, size, own_fraction, own->averages);
        return true;
    }
    for (size_t i = 0; i < n_columns; i++) {
        own->averages[i] =
            own_fraction * own->averages[i] + other->size / size * theirs->averages[i];
    }
    cure_pool_return(&set->row_pool, &(void *){theirs->averages}, 1);
    drop_from_big(set, other->place);
    return true;
}

static bool pool_summaries(cure_matrix_set *set, const cure_cluster *cluster,
                           const cure_cluster *other) {
    cure_summary *own = &set->summaries[cluster->place], *theirs = &set->summaries[other->place];
    double size = (double)cluster->size + other->size;
    double own_fraction = cluster->size / size, their_fraction = other->size / size;
    own->variance =
        own_fraction * own->variance + their_fraction * theirs->variance +
        own_fraction * their_fraction * cure_estimate_between_means(set, cluster, other);
    own->slack = own->slack > theirs->slack ? own->slack : theirs->slack;
    own->n_founders += theirs->n_founders;
    if (own->n_founders > CURE_FEW_FOUNDERS && !pool_averages(set, cluster, other)) return false;
    set->founders[own->last_founder].next = theirs->first_founder;
    own->last_founder = theirs->last_founder;
    return true;
}

static cure_status absorb(cure_active_set *active, cure_cluster *cluster, cure_cluster *other,
                          cure_watch *watch) {
    cure_matrix_set *set = (cure_matrix_set *)active;
    size_t n_settled = cluster->n_members, n_added = other->n_members;
    mark_columns(set, cluster, INFINITY, 0);
    mark_columns(set, other, INFINITY, 0);
    if (!pool_summaries(set, cluster, other) ||
        !cure_resize_members(set, cluster, n_settled + n_added)) {
        return CURE_NO_MEMORY;
    }
    memcpy((int32_t *)cluster->members + n_settled, other->members, n_added * sizeof(int32_t));
    cure_pool_return(&set->member_pool, &other->members, units_for(n_added));
    cure_pool_means(cluster, other, active->space.n_features);
    cluster->id = (int32_t)active->n_ids;
    return describe(set, cluster, n_settled, watch) ? cure_watch_status(watch) : CURE_NO_MEMORY;
}

static cure_pair find_closest(cure_active_set *active, const cure_cluster *cluster, double gap,
                              cure_watch *watch) {
    cure_matrix_set *set = (cure_matrix_set *)active;
    (void)gap;
    return cure_matrix_search(set, cluster, &set->scratch, watch);
}

cure_matrix_scratch cure_matrix_scratch_allocate(const cure_matrix_set *set, cure_arena *arena) {
    size_t n_columns = set->matrix.n_columns, n_records = set->active.n_live;
    cure_matrix_scratch scratch = {
        .gaps = cure_take(arena, n_columns, sizeof(float)),
        .bounds = cure_take(arena, n_columns, sizeof(float)),
        .hits = cure_take(arena, n_columns / CURE_COLUMN_STEP + 1, sizeof(cure_hits)),
        .seen_in = cure_take(arena, n_records, sizeof(size_t)),
        .terms = cure_take(arena, set->active.rules.n_representatives, sizeof(double))};
    if (scratch.seen_in) memset(scratch.seen_in, 0, n_records * sizeof(size_t));
    return scratch;
}

static cure_status describe_all(cure_matrix_set *set, cure_watch *watch) {
    for (size_t record = 0; record < set->active.n_records && cure_spend(watch, 128); record++) {
        cure_cluster *cluster = cure_in_record(&set->active, record);
        size_t n_members = cluster->n_members;
        if (!describe(set, cluster, 0, watch)) return CURE_NO_MEMORY;
        set->active.n_members -= n_members - cluster->n_members;
    }
    return cure_watch_status(watch);
}

/* Younger clusters have more to search, so shares take turns. */
static cure_status find_first_pairs(const cure_matrix_set *set, size_t share, size_t n_shares,
                                    cure_pair *pairs, cure_watch *watch) {
    cure_arena arena = {0};
    cure_matrix_scratch scratch = cure_matrix_scratch_allocate(set, &arena);
    for (size_t i = share; i < set->active.n_records && !arena.failed && !watch->stopped;
         i += n_shares) {
        pairs[i] = cure_matrix_search(set, cure_in_record(&set->active, i), &scratch, watch);
    }
    cure_arena_free(&arena);
    return arena.failed ? CURE_NO_MEMORY : cure_watch_status(watch);
}

enum { FILL_MATRIX, DESCRIBE, FIND_PAIRS, N_STAGES };

static cure_status prepare(cure_active_set *active, size_t stage, size_t share, size_t n_shares,
                           cure_pair *pairs, cure_watch *watch) {
    cure_matrix_set *set = (cure_matrix_set *)active;
    if (stage == FILL_MATRIX) return cure_matrix_fill(&set->matrix, share, n_shares, watch);
    if (stage == DESCRIBE) return share ? CURE_OK : describe_all(set, watch);
    return find_first_pairs(set, share, n_shares, pairs, watch);
}

static void copy_members(const cure_active_set *active, const cure_cluster *cluster,
                         double *points) {
    size_t n_features = active->space.n_features;
    const int32_t *members = cluster->members;
    for (size_t i = 0; i < cluster->n_members; i++, points += n_features) {
        memcpy(points, cure_column_point((const cure_matrix_set *)active, members[i]),
               n_features * sizeof *points);
    }
}

static void release(cure_active_set *active) {
    cure_matrix_set *set = (cure_matrix_set *)active;
    for (size_t record = 0; record < active->n_records; record++) {
        cure_cluster *cluster = cure_in_record(active, record);
        cure_pool_return(&set->member_pool, &cluster->members, units_for(cluster->n_members));
    }
}

const cure_active_kind cure_matrix_kind = {.n_stages = N_STAGES,
                                           .prepare = prepare,
                                           .absorb = absorb,
                                           .find_closest = find_closest,
                                           .copy_members = copy_members,
                                           .release = release};
