#include "merge/matrix_start.h"

#include <string.h>

#include "merge/matrix_set.h"
#include "kdtree/slot_codes.h"
#include "support/watch.h"

/* Columns are each starting cluster's members, followed by its mean unless it is a point. Returns
 * how many there are, and copies them unless `points` is NULL. */
static size_t list_columns(const cure_clusters *clusters, size_t n_features, double *points) {
    if (!clusters->n_members) return clusters->count;
    size_t count = 0, row_bytes = n_features * sizeof *points;
    const double *members = clusters->members;
    for (size_t id = 0; id < clusters->count; id++) {
        size_t n_members = (size_t)clusters->n_members[id];
        const double *mean = clusters->means + id * n_features;
        if (points) memcpy(points + count * n_features, members, n_members * row_bytes);
        count += n_members + !cure_is_point(mean, members, n_members, n_features);
        if (points) memcpy(points + (count - 1) * n_features, mean, row_bytes);
        members += n_members * n_features;
    }
    return count;
}

static cure_status encode(cure_matrix_set *set, const cure_problem *problem, size_t n_columns,
                          cure_watch *watch) {
    size_t n_features = problem->space.n_features;
    cure_arena *arena = &set->active.arena;
    set->points = problem->clusters.means;
    if (problem->clusters.n_members) {
        double *points = cure_take(arena, n_columns, n_features * sizeof *points);
        if (!points) return CURE_NO_MEMORY;
        list_columns(&problem->clusters, n_features, points);
        set->points = points;
    }
    return cure_matrix_encode(&set->matrix, problem->path, set->points, n_columns, n_features,
                              arena, watch);
}

static cure_status allocate(cure_matrix_set *set) {
    size_t count = set->active.n_live, n_columns = set->matrix.n_columns;
    cure_arena *arena = &set->active.arena;
    set->member_pool = (cure_pool){.unit_bytes = CURE_CACHE_LINE, .arena = arena};
    set->row_pool = (cure_pool){.unit_bytes = n_columns * sizeof(double), .arena = arena};
    set->summaries = cure_take(arena, count, sizeof *set->summaries);
    set->founders = cure_take(arena, n_columns, sizeof *set->founders);
    set->radii = cure_take(arena, n_columns, sizeof(float));
    set->owners = cure_take(arena, n_columns, sizeof(float));
    set->discounts = cure_take(arena, n_columns, sizeof(float));
    set->big = cure_take(arena, count, sizeof *set->big);
    set->member_gaps = cure_take(arena, n_columns, sizeof(float));
    set->scratch = cure_matrix_scratch_allocate(set, arena);
    set->matrix.estimates = cure_take(arena, n_columns, set->matrix.stride * sizeof(float));
    if (arena->failed) return CURE_NO_MEMORY;
    for (size_t column = 0; column < n_columns; column++) {
        set->owners[column] = INFINITY;
        set->discounts[column] = 0;
    }
    return CURE_OK;
}

static cure_status add_clusters(cure_matrix_set *set, const cure_clusters *clusters,
                                cure_watch *watch) {
    size_t n_features = set->active.space.n_features;
    int32_t column = 0;
    for (size_t id = 0; id < clusters->count && cure_spend(watch, 32 + n_features); id++) {
        cure_cluster *cluster = cure_active_add(&set->active, clusters, id);
        size_t n_members = clusters->n_members ? (size_t)clusters->n_members[id] : 1;
        if (!cure_resize_members(set, cluster, n_members)) return CURE_NO_MEMORY;
        int32_t *members = cluster->members, first = column;
        for (size_t i = 0; i < n_members; i++) members[i] = column++;
        column +=
            !cure_is_point(cluster->mean, cure_column_point(set, first), n_members, n_features);
        int32_t mean = column - 1;
        double slack = 0;
        while (first < column) slack = fmax(slack, cure_matrix_slack(&set->matrix, first++));
        cluster->place = (int32_t)id;
        set->founders[mean] = (cure_founder){CURE_NONE, clusters->sizes[id]};
        set->summaries[id] = (cure_summary){
            .first_founder = mean, .last_founder = mean, .n_founders = 1, .slack = slack};
    }
    return cure_watch_status(watch);
}

static bool is_candidate(const cure_problem *problem, size_t n_columns) {
    /* A merge costs the matrix set time for each column, and the tree set for each feature. */
    enum { FEWEST_FEATURES = 16, MOST_COLUMNS_PER_FEATURE = 200 };
    size_t n_features = problem->space.n_features;
    if (!cure_can_code(problem->space) || n_columns > CURE_MOST_COLUMNS) return false;
    if (n_columns * n_columns > problem->spare_bytes / sizeof(float)) return false;
    if (problem->strategy != CURE_CHOOSE) return problem->strategy == CURE_MATRIX;
    return n_features >= FEWEST_FEATURES && n_columns <= MOST_COLUMNS_PER_FEATURE * n_features;
}

cure_status cure_matrix_set_start(cure_active_set **active, const cure_problem *problem,
                                  cure_watch *watch) {
    size_t n_columns = list_columns(&problem->clusters, problem->space.n_features, NULL);
    if (!is_candidate(problem, n_columns)) return CURE_OK;

    cure_status status =
        cure_active_allocate(active, sizeof(cure_matrix_set), &cure_matrix_kind, problem);
    cure_matrix_set *set = (cure_matrix_set *)*active;
    if (status == CURE_OK) status = encode(set, problem, n_columns, watch);
    if (status != CURE_OK) return status;
    bool suits = cure_matrix_is_sound(&set->matrix);
    if (suits && problem->strategy == CURE_CHOOSE) {
        status = cure_matrix_is_precise(&set->matrix, &suits);
    }
    if (status != CURE_OK || !suits) {
        cure_active_free(*active);
        *active = NULL;
        return status;
    }
    status = allocate(set);
    return status == CURE_OK ? add_clusters(set, &problem->clusters, watch) : status;
}
