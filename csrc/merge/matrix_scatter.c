#include "merge/matrix_scatter.h"

#include "support/watch.h"

typedef struct {
    const cure_matrix_set *set;
    const cure_cluster *cluster;
    int32_t *members;
    float *gaps; /* Estimates, from each member to its nearest pick, or at first to the mean. */
    double slack;
    cure_watch *watch;
} picking;

/* Estimates below the result belong to smaller gaps than this one does. */
static double rival_floor(const picking *state, double estimate) {
    return (estimate - state->slack) / (CURE_RATE * CURE_RATE) - state->slack;
}

static double measure(const picking *state, const double *a, const double *b) {
    size_t n_features = state->set->active.space.n_features;
    double gap = 0;
    for (size_t i = 0; i < n_features; i++) gap += (a[i] - b[i]) * (a[i] - b[i]);
    cure_spend(state->watch, n_features);
    return gap;
}

/* The exact gap that a member's estimate stands for. */
static double measure_member(const picking *state, size_t position, size_t n_picks) {
    const cure_matrix_set *set = state->set;
    int32_t column = state->members[position];
    const double *point = cure_column_point(set, column);
    if (!n_picks) return measure(state, point, state->cluster->mean);
    double gap = INFINITY;
    for (size_t pick = 0; pick < n_picks; pick++) {
        float estimate = cure_matrix_row(&set->matrix, state->members[pick])[column];
        if (state->gaps[position] < rival_floor(state, estimate)) continue;
        gap = fmin(gap, measure(state, point, cure_column_point(set, state->members[pick])));
    }
    return gap;
}

static bool has_lower_coordinates(const picking *state, size_t first, size_t second) {
    const double *a = cure_column_point(state->set, state->members[first]);
    const double *b = cure_column_point(state->set, state->members[second]);
    size_t i = 0;
    while (i + 1 < state->set->active.space.n_features && a[i] == b[i]) i++;
    return a[i] < b[i];
}

/* The position of the next pick. */
static size_t find_farthest(const picking *state, size_t n_picks) {
    size_t n_members = state->cluster->n_members, farthest = n_picks;
    float largest = -INFINITY, second = -INFINITY;
    for (size_t i = n_picks; i < n_members; i++) {
        float gap = state->gaps[i];
        if (gap <= second) continue;
        second = gap > largest ? largest : gap;
        farthest = gap > largest ? i : farthest;
        largest = gap > largest ? gap : largest;
    }
    double floor = rival_floor(state, largest), largest_gap = -1;
    if (!cure_spend(state->watch, n_members) || second < floor) return farthest;

    for (size_t i = n_picks; i < n_members && !state->watch->stopped; i++) {
        if (state->gaps[i] < floor) continue;
        double gap = measure_member(state, i, n_picks);
        if (gap > largest_gap ||
            (gap == largest_gap && has_lower_coordinates(state, i, farthest))) {
            largest_gap = gap;
            farthest = i;
        }
    }
    return farthest;
}

/* Lowers the gaps of the members from `first` on to those from a pick. */
static void lower_gaps(const picking *state, size_t pick, size_t first) {
    const float *row = cure_matrix_row(&state->set->matrix, state->members[pick]);
    for (size_t i = first; i < state->cluster->n_members; i++) {
        float gap = row[state->members[i]];
        state->gaps[i] = pick == 0 || gap < state->gaps[i] ? gap : state->gaps[i];
    }
}

static void make_pick(const picking *state, size_t pick, size_t position) {
    int32_t column = state->members[position];
    state->members[position] = state->members[pick];
    state->members[pick] = column;
    state->gaps[position] = state->gaps[pick];
}

/* Given that the first pick is that of the parent, counts the picks that surely stay the same.
 * Only the new members, from `n_settled` on, can replace one. */
static size_t count_unchanged_picks(const picking *state, size_t n_picks, size_t n_settled) {
    for (size_t pick = 1; pick < n_picks; pick++) {
        lower_gaps(state, pick - 1, n_settled);
        const float *row = cure_matrix_row(&state->set->matrix, state->members[pick]);
        float own = INFINITY;
        for (size_t i = 0; i < pick; i++)
            own = row[state->members[i]] < own ? row[state->members[i]] : own;
        double floor = rival_floor(state, own);
        for (size_t i = n_settled; i < state->cluster->n_members; i++) {
            if (state->gaps[i] >= floor) return pick;
        }
        if (!cure_spend(state->watch, pick + state->cluster->n_members - n_settled)) break;
    }
    return n_picks;
}

void cure_matrix_scatter(const cure_matrix_set *set, cure_cluster *cluster, size_t n_settled,
                         cure_watch *watch) {
    const cure_summary *summary = &set->summaries[cluster->place];
    picking state = {set, cluster, cluster->members, set->member_gaps, 2 * summary->slack, watch};
    for (size_t i = 0; i < cluster->n_members; i++) {
        state.gaps[i] =
            (float)(cure_average_gap(set, cluster, state.members[i]) - summary->variance);
    }
    size_t n_picks = set->active.rules.n_representatives, first = find_farthest(&state, 0);
    make_pick(&state, 0, first);
    size_t n_unchanged =
        first == 0 && n_settled > n_picks ? count_unchanged_picks(&state, n_picks, n_settled) : 1;
    if (n_unchanged == n_picks) return;
    for (size_t pick = 1; pick < n_picks && cure_spend(watch, cluster->n_members); pick++) {
        lower_gaps(&state, pick - 1, pick);
        if (pick >= n_unchanged) make_pick(&state, pick, find_farthest(&state, pick));
    }
}
