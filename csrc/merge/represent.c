/* The representatives of clusters that are not going to merge, one cluster at a time. */
#include "kernels/kernels.h"
#include "merge/members.h"

cure_status cure_represent(const cure_problem *problem, double *representatives,
                           cure_watch *watch) {
    const cure_clusters *clusters = &problem->clusters;
    size_t n_features = problem->space.n_features, most_members = 0;
    for (size_t id = 0; id < clusters->count; id++) {
        size_t n_members = clusters->n_members ? (size_t)clusters->n_members[id] : 1;
        most_members = n_members > most_members ? n_members : most_members;
    }
    cure_arena arena = {0};
    cure_pool pool = cure_member_pool(n_features, &arena);
    cure_cluster *cluster = cure_take(&arena, 1, sizeof *cluster + n_features * sizeof(double));
    cure_scattering job = {.space = problem->space,
                           .cluster = cluster,
                           .n_picks = problem->rules.n_representatives,
                           .gaps = cure_take(&arena, most_members + CURE_LANES, sizeof(double))};
    bool has_memory = !arena.failed;
    const double *points = clusters->n_members ? clusters->members : clusters->means;
    for (size_t id = 0; id < clusters->count && has_memory && !watch->stopped; id++) {
        size_t n_members = clusters->n_members ? (size_t)clusters->n_members[id] : 1;
        *cluster = (cure_cluster){0};
        memcpy(cluster->mean, clusters->means + id * n_features, n_features * sizeof(double));
        has_memory = cure_members_fill(cluster, points, n_members, n_features, &pool);
        if (!has_memory) break;
        size_t count = cure_count_scattered(cluster, &problem->rules);
        if (count < n_members)
            cure_kernels_for(problem->path, problem->space)->merge->scatter(&job, watch);
        cure_members_shrink(cluster, count, problem->rules.shrink, n_features, representatives);
        cure_members_release(cluster, &pool);
        representatives += count * n_features;
        points += n_members * n_features;
        cure_spend(watch, 32 + n_members * n_features);
    }
    cure_arena_free(&arena);
    return has_memory ? cure_watch_status(watch) : CURE_NO_MEMORY;
}
