/* Brute force, with the arithmetic of cure/reference.py. */
#include <math.h>
#include <string.h>

#include "fuzz.h"

static double gap_between(cure_space space, const double *a, const double *b) {
    double largest = 0, total = 0;
    for (size_t i = 0; i < space.n_features; i++) {
        double difference = fabs(a[i] - b[i]);
        largest = difference > largest ? difference : largest;
        total += space.p == 2 ? difference * difference : difference;
    }
    if (space.p == 1 || space.p == 2) return total;
    if (isinf(space.p) || largest == 0) return largest;
    total = 0;
    for (size_t i = 0; i < space.n_features; i++)
        total += pow(fabs(a[i] - b[i]) / largest, space.p);
    return largest * pow(total, 1 / space.p);
}

double distance_of(cure_space space, double gap) { return space.p == 2 ? sqrt(gap) : gap; }

neighbor next_nearest(cure_space space, const double *points, size_t n_points, const double *query,
                      neighbor previous) {
    neighbor best = {INFINITY, -1};
    for (int32_t point = 0; point < (int32_t)n_points; point++) {
        double gap = gap_between(space, query, points + (size_t)point * space.n_features);
        bool is_later = gap > previous.gap || (gap == previous.gap && point > previous.point);
        if (is_later && gap < best.gap) best = (neighbor){gap, point};
    }
    return best;
}

typedef struct {
    int32_t size; /* 0 once it has merged. */
    size_t n_members, n_representatives;
    const double **members;
    double *mean, *representatives;
} cluster;

static bool has_lower_coordinates(cure_space space, const double *a, const double *b) {
    size_t i = 0;
    while (i + 1 < space.n_features && a[i] == b[i]) i++;
    return a[i] < b[i];
}

/* `gaps` is working memory, with room for each member. */
static void pick_representatives(cure_space space, cure_rules rules, cluster *u, double *gaps) {
    size_t pick = 0;
    for (; pick < rules.n_representatives && pick < u->n_members; pick++) {
        size_t farthest = pick;
        for (size_t i = pick; i < u->n_members; i++) {
            double gap = gap_between(space, u->members[i], pick ? u->members[pick - 1] : u->mean);
            if (pick < 2 || gap < gaps[i]) gaps[i] = gap;
            if (gaps[i] > gaps[farthest] ||
                (gaps[i] == gaps[farthest] &&
                 has_lower_coordinates(space, u->members[i], u->members[farthest]))) {
                farthest = i;
            }
        }
        const double *point = u->members[farthest];
        u->members[farthest] = u->members[pick];
        gaps[farthest] = gaps[pick];
        u->members[pick] = point;
        double *representative = u->representatives + pick * space.n_features;
        for (size_t i = 0; i < space.n_features; i++) {
            representative[i] = point[i] + rules.shrink * (u->mean[i] - point[i]);
        }
    }
    u->n_representatives = pick;
    if (!rules.keep_members) u->n_members = pick;
}

static void unite(cure_space space, cluster *older, cluster *younger, cluster *both) {
    both->size = older->size + younger->size;
    double share = (double)younger->size / both->size;
    for (size_t i = 0; i < space.n_features; i++) {
        both->mean[i] = older->mean[i] + share * (younger->mean[i] - older->mean[i]);
    }
    for (size_t i = 0; i < older->n_members; i++)
        both->members[both->n_members++] = older->members[i];
    for (size_t i = 0; i < younger->n_members; i++) {
        both->members[both->n_members++] = younger->members[i];
    }
    older->size = younger->size = 0;
}

static double gap_between_clusters(cure_space space, const cluster *u, const cluster *v) {
    double gap = INFINITY;
    for (size_t i = 0; i < u->n_representatives; i++) {
        const double *own = u->representatives + i * space.n_features;
        gap = fmin(
            gap,
            next_nearest(space, v->representatives, v->n_representatives, own, NO_NEIGHBOR).gap);
    }
    return gap;
}

/* `gaps` has a row of `n_nodes` for each cluster, with its gaps to the older ones. */
static void check_merge(const cluster *nodes, size_t n_born, size_t n_nodes, const double *gaps,
                        const double *merge) {
    size_t older = (size_t)merge[0], younger = (size_t)merge[1], chosen = younger * n_nodes + older;
    assert(older < younger && younger < n_born && nodes[older].size && nodes[younger].size);
    assert(merge[2] == gaps[chosen]);
    assert(merge[3] == nodes[older].size + nodes[younger].size);
    for (size_t u = 0; u < n_born; u++) {
        for (size_t v = 0, pair = u * n_nodes; nodes[u].size && v < u; v++, pair++) {
            if (!nodes[v].size) continue;
            assert(pair < chosen ? gaps[pair] > gaps[chosen] : gaps[pair] >= gaps[chosen]);
        }
    }
}

void replay(cure_space space, cure_rules rules, const cure_clusters *points, const double *merges) {
    size_t count = points->count, n_nodes = 2 * count - 1, n_features = space.n_features;
    size_t n_coordinates = (1 + rules.n_representatives) * n_features;
    cluster *nodes = buffer(n_nodes, sizeof *nodes);
    const double **members = buffer(n_nodes * count, sizeof *members);
    double *coordinates = buffer(n_nodes * n_coordinates, sizeof(double));
    double *gaps = buffer(n_nodes * n_nodes, sizeof(double));
    for (size_t id = 0; id < n_nodes; id++) {
        cluster *u = &nodes[id];
        *u = (cluster){.members = members + id * count, .mean = coordinates + id * n_coordinates};
        u->representatives = u->mean + n_features;
        if (id < count) {
            u->size = points->sizes[id];
            u->members[u->n_members++] = points->means + id * n_features;
            memcpy(u->mean, u->members[0], n_features * sizeof(double));
        } else {
            const double *merge = merges + 4 * (id - count);
            check_merge(nodes, id, n_nodes, gaps, merge);
            unite(space, &nodes[(size_t)merge[0]], &nodes[(size_t)merge[1]], u);
        }
        double *own_gaps = gaps + id * n_nodes;
        pick_representatives(space, rules, u, own_gaps);
        for (size_t v = 0; v < id; v++) {
            if (nodes[v].size) own_gaps[v] = gap_between_clusters(space, &nodes[v], u);
        }
    }
}
