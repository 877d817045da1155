/* Picking scattered points: first the member farthest from the mean, then each time the member
 * farthest from its nearest pick. Of equally far members, the one with the lowest coordinates.
 *
 * When a big cluster merges with a small one, its picks seldom change. While they come out as
 * before, none of its other members can be the next pick, so those are skipped. */

typedef struct {
    double *members;
    double *gaps; /* From each member to its nearest pick; negative for picks and spare lanes. */
    size_t n_tiles;
    size_t skipped_first, skipped_end; /* Tiles. */
} scattering;

CURE_INLINE size_t next_tile(const scattering *state, size_t tile) {
    return tile + 1 == state->skipped_first ? state->skipped_end : tile + 1;
}

CURE_INLINE double *member_at(geometry space, const scattering *state, size_t position) {
    return state->members + cure_tile_offset(position, space.n_features + 1);
}

CURE_INLINE bool has_lower_coordinates(geometry space, const double *a, const double *b) {
    for (size_t i = 0; i < space.n_features * CURE_LANES; i += CURE_LANES) {
        if (a[i] != b[i]) return a[i] < b[i];
    }
    return false;
}

/* Of the members that are not skipped and have the largest gap, the one with the lowest
 * coordinates. */
CURE_INLINE size_t break_tie(geometry space, const scattering *state, lanes largest) {
    size_t farthest = SIZE_MAX;
    for (size_t tile = 0; tile < state->n_tiles; tile = next_tile(state, tile)) {
        unsigned ties = lanes_at_most(largest, lanes_load(state->gaps + tile * CURE_LANES));
        for (; ties; ties &= ties - 1) {
            size_t member = tile * CURE_LANES + cure_lowest_bit(ties);
            if (farthest == SIZE_MAX ||
                has_lower_coordinates(space, member_at(space, state, member),
                                      member_at(space, state, farthest))) {
                farthest = member;
            }
        }
    }
    return farthest;
}

/* Lowers the gaps to those from `point`, and returns the farthest member that is not skipped. */
CURE_INLINE size_t farthest_after(geometry space, scattering *state, const double *point,
                                  size_t stride, cure_watch *watch) {
    lanes largest = lanes_all(-1), second = largest, best_tile = largest; /* For each lane. */
    for (size_t tile = 0; tile < state->n_tiles; tile = next_tile(state, tile)) {
        /* Only a general p, which calls pow, makes one pass long enough to need interrupting. */
        if (space.norm == MINKOWSKI && !cure_spend(watch, tile_work(space))) return 0;
        lanes gaps = lanes_load(state->gaps + tile * CURE_LANES);
        const double *members = member_at(space, state, tile * CURE_LANES);
        gaps = lanes_min(gaps, gaps_to_point(space, members, point, stride, gaps));
        lanes_store(state->gaps + tile * CURE_LANES, gaps);
        best_tile = lanes_select(lanes_at_most(largest, gaps), lanes_all((int32_t)tile), best_tile);
        second = lanes_max(second, lanes_min(largest, gaps));
        largest = lanes_max(largest, gaps);
    }
    lanes top = lanes_all(lanes_largest(largest));
    unsigned best = lanes_at_most(top, largest), lane = cure_lowest_bit(best);
    if ((best & (best - 1)) | lanes_at_most(top, second)) return break_tie(space, state, top);
    return (size_t)(int32_t)lane_of(best_tile, lane) * CURE_LANES + lane;
}

CURE_INLINE void forget_gaps(scattering *state, size_t n_members) {
    lanes unknown = lanes_all(INFINITY);
    for (size_t tile = 0; tile < state->n_tiles; tile = next_tile(state, tile)) {
        lanes_store(state->gaps + tile * CURE_LANES,
                    lanes_keep(unknown, cure_lanes_in_use(tile, n_members), -1));
    }
}

/* Brings the gaps of the skipped members up to date with the picks so far. */
CURE_INLINE void stop_skipping(geometry space, scattering *state, size_t n_picks,
                               cure_watch *watch) {
    for (size_t tile = state->skipped_first; tile < state->skipped_end; tile++) {
        const double *members = member_at(space, state, tile * CURE_LANES);
        lanes nearest = lanes_all(INFINITY);
        for (size_t first = 0; first < n_picks; first += CURE_LANES) {
            size_t count = n_picks - first < CURE_LANES ? n_picks - first : CURE_LANES;
            nearest =
                lanes_min(nearest, gaps_to_nearest(space, members, member_at(space, state, first),
                                                   count, nearest));
        }
        lanes_store(state->gaps + tile * CURE_LANES, nearest);
        if (!cure_spend(watch, n_picks * tile_work(space))) return;
    }
    state->skipped_first = state->skipped_end = 0;
}

CURE_INLINE void make_pick(geometry space, scattering *state, size_t pick, size_t member) {
    double *a = member_at(space, state, pick), *b = member_at(space, state, member);
    /* The row after the last feature holds the member's slot, which moves with it. */
    for (size_t i = 0; i <= space.n_features * CURE_LANES; i += CURE_LANES) {
        double held = a[i];
        a[i] = b[i];
        b[i] = held;
    }
    state->gaps[member] = state->gaps[pick];
    state->gaps[pick] = -1;
}

/* Skips the whole tiles among the first `n_members` that hold no pick. */
CURE_INLINE void start_skipping(scattering *state, size_t n_picks, size_t n_members) {
    bool skips_any = cure_tiles_for(n_picks) < n_members / CURE_LANES;
    state->skipped_first = skips_any ? cure_tiles_for(n_picks) : 0;
    state->skipped_end = skips_any ? n_members / CURE_LANES : 0;
}

CURE_INLINE void scatter(geometry space, const cure_scattering *job, cure_watch *watch) {
    const cure_cluster *cluster = job->cluster;
    size_t n_picks = job->n_picks, n_members = cluster->n_members;
    scattering state = {cluster->members, job->gaps, cure_tiles_for(n_members), 0, 0};
    forget_gaps(&state, n_members);
    size_t farthest = farthest_after(space, &state, cluster->mean, 1, watch);
    cure_spend(watch, state.n_tiles * tile_work(space));
    if (farthest == 0) start_skipping(&state, n_picks, job->n_settled);
    forget_gaps(&state, n_members);
    make_pick(space, &state, 0, farthest);
    for (size_t pick = 1; pick < n_picks; pick++) {
        size_t n_measured = state.n_tiles - (state.skipped_end - state.skipped_first);
        if (!cure_spend(watch, n_measured * tile_work(space))) return;
        farthest =
            farthest_after(space, &state, member_at(space, &state, pick - 1), CURE_LANES, watch);
        if (farthest != pick && pick + 1 < n_picks) stop_skipping(space, &state, pick, watch);
        make_pick(space, &state, pick, farthest);
    }
}
