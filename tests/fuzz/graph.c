/* The default fit's levels, against a plain list of all the edges so far. */
#include <math.h>
#include <string.h>

#include "fuzz.h"

enum { MOST_NODES = 100, MOST_LEVELS = 3 };

typedef struct {
    int32_t a, b; /* The clusters that hold its ends, each named by its lowest node. */
    double weight, radius_sum;
} edge;

typedef struct {
    size_t n_nodes, n_edges;
    cure_node *nodes;
    edge *edges;
    cure_graph *graph;
    double scale;     /* From the last level's weights to those of its edges. */
    int32_t *parents; /* For each node of `graph`, the node above that holds it. */
} hierarchy;

/* The core sums its edges in float32. */
static bool is_close(double actual, double expected) {
    return fabs(actual - expected) <= 1e-3 * fabs(expected);
}

/* Mostly of one magnitude, and sometimes from the whole range that the core allows. */
static double *draw_positives(input *from, size_t count, size_t max_exponent) {
    double *values = buffer(count, sizeof *values);
    size_t spread = draw(from, 0, 3) ? 1 : max_exponent;
    for (size_t i = 0; i < count; i++) {
        values[i] = ldexp(1, (int)draw(from, 0, 2 * spread) - (int)spread);
    }
    return values;
}

static cure_range draw_next_range(input *from, cure_range previous, size_t n_nodes) {
    size_t first = previous.end;
    return (cure_range){first, draw(from, 0, 1) ? n_nodes : draw(from, first + 1, n_nodes)};
}

static int32_t neighbor_at(const cure_neighborhoods *level, size_t entry) {
    size_t node = entry / level->n_edges, rank = entry % level->n_edges;
    return level->lists.neighbors[node * level->lists.length + rank];
}

static cure_status check_measuring(run *current, cure_space space, size_t n_nodes, double unit,
                                   cure_lists *lists) {
    input *from = &current->input;
    int32_t *starts = draw_numbers(from, n_nodes + 1, 1, 3);
    starts[0] = 0;
    for (size_t node = 0; node < n_nodes; node++) starts[node + 1] += starts[node];
    const double *points = draw_points(from, (size_t)starts[n_nodes], space.n_features, unit);
    for (cure_range range = {0, 0}; range.end < n_nodes;) {
        range = draw_next_range(from, range, n_nodes);
        cure_status status =
            cure_measure_lists(lists, space, points, starts, range, &current->watch);
        if (status != CURE_OK) return status;
    }
    for (size_t i = 0; i < n_nodes * lists->length && needs_oracle(current); i++) {
        size_t node = i / lists->length, other = (size_t)lists->neighbors[i];
        const double *others = points + (size_t)starts[other] * space.n_features;
        size_t n_others = (size_t)(starts[other + 1] - starts[other]);
        double least = INFINITY;
        for (size_t own = (size_t)starts[node]; own < (size_t)starts[node + 1]; own++) {
            const double *query = points + own * space.n_features;
            least = fmin(least, next_nearest(space, others, n_others, query, NO_NEIGHBOR).gap);
        }
        assert(lists->gaps[i] == least);
        assert(i % lists->length == 0 || lists->gaps[i - 1] <= least);
    }
    return CURE_OK;
}

static cure_status check_weighing(run *current, const cure_neighborhoods *level, cure_space space,
                                  double unit) {
    input *from = &current->input;
    cure_weighing weighing = {.p = space.p, .masses = draw_positives(from, level->n_nodes, 15)};
    weighing.spacing = (double)draw(from, 1, 40) / 4 * unit;
    weighing.half_length = (double)draw(from, 1, 16) / 8;
    weighing.longest = (double)draw(from, 0, 32);
    weighing.one_sided = (double)draw(from, 1, 16) / 16;
    double *mean_lengths = buffer(level->n_nodes, sizeof *mean_lengths);
    for (cure_range range = {0, 0}; range.end < level->n_nodes;) {
        range = draw_next_range(from, range, level->n_nodes);
        cure_status status =
            cure_weigh_edges(level, &weighing, range, mean_lengths, &current->watch);
        if (status != CURE_OK) return status;
    }
    for (size_t i = 0; i < level->n_nodes * level->n_edges; i++) {
        size_t node = i / level->n_edges, other = (size_t)neighbor_at(level, i);
        double gap = level->lists.gaps[node * level->lists.length + i % level->n_edges];
        float weight = level->weights[i], back = 0;
        for (size_t j = other * level->n_edges; j < (other + 1) * level->n_edges; j++) {
            if ((size_t)neighbor_at(level, j) == node) back = level->weights[j];
        }
        assert(isfinite(weight) && back == fmaxf(weight, 0));
        assert((weight == 0) == (distance_of(space, gap) / weighing.spacing > weighing.longest));
        assert(mean_lengths[node] >= 0);
        record(current, weight);
    }
    return CURE_OK;
}

static cure_status draw_level(run *current, size_t n_nodes, cure_neighborhoods *level) {
    input *from = &current->input;
    cure_space space = draw_space(from);
    space.n_features = 1 + (space.n_features - 1) % 4; /* More would only slow the oracle. */
    double unit = draw_unit(from);
    const double *points = draw_points(from, n_nodes, space.n_features, unit);
    cure_status status = draw_lists(current, space, points, n_nodes, &level->lists);
    if (status == CURE_OK && draw(from, 0, 1)) {
        status = check_measuring(current, space, n_nodes, unit, &level->lists);
    }
    if (status != CURE_OK) return status;
    level->n_nodes = n_nodes;
    level->n_edges = draw(from, 1, level->lists.length);
    level->weights = buffer(n_nodes * level->n_edges, sizeof *level->weights);
    return check_weighing(current, level, space, unit);
}

static cure_node *copy_nodes(const hierarchy *state) {
    cure_node *copy = buffer(state->n_nodes, sizeof *copy);
    return memcpy(copy, state->nodes, state->n_nodes * sizeof *copy);
}

static double radius_of(cure_node node) { return node.radius_sum / node.volume; }

static void add_to(cure_node *node, double volume, double radii) {
    node->volume += volume;
    node->radius_sum += radii;
}

/* Replaces the state's graph. Scales the sources to the `mean_degree`. */
static cure_status build(run *current, hierarchy *state, cure_sources *sources,
                         double mean_degree) {
    double total;
    cure_graph *finer = state->graph;
    cure_status status = cure_graph_start(&state->graph, sources, &total, &current->watch);
    if (status == CURE_OK && total > 0) {
        sources->scale = mean_degree * (double)state->n_nodes / total;
    }
    for (cure_range range = {0, 0}; range.end < state->n_nodes && status == CURE_OK;) {
        range = draw_next_range(&current->input, range, state->n_nodes);
        status = cure_graph_fill(state->graph, sources, range, state->nodes, &current->watch);
    }
    cure_graph_free(finer);
    return status;
}

static cure_status check_building(run *current, hierarchy *state, const cure_neighborhoods *level) {
    cure_node *expected = copy_nodes(state);
    double *node_radii = buffer(state->n_nodes, sizeof *node_radii);
    for (size_t node = 0; node < state->n_nodes; node++) {
        node_radii[node] = radius_of(state->nodes[node]);
    }
    cure_sources sources = {level, 1, node_radii, state->graph, state->parents};
    double mean_degree = (double)draw(&current->input, 1, 64) / 64, total = 0;
    cure_status status = build(current, state, &sources, mean_degree);
    if (status != CURE_OK) return status;

    state->scale = sources.scale;
    for (size_t i = 0; i < level->n_nodes * level->n_edges; i++) {
        int32_t a = (int32_t)(i / level->n_edges), b = neighbor_at(level, i);
        bool is_listed_already = level->weights[i] > 0 && b < a;
        if (level->weights[i] == 0 || is_listed_already) continue;
        double weight = fabsf(level->weights[i]) * state->scale;
        double radii = weight * (node_radii[a] + node_radii[b]) / 2;
        state->edges[state->n_edges++] = (edge){a, b, weight, radii};
        add_to(&expected[a], weight, radii);
        add_to(&expected[b], weight, radii);
        total += 2 * weight;
    }
    assert(total == 0 || is_close(total, mean_degree * (double)state->n_nodes));
    for (size_t node = 0; node < state->n_nodes; node++) {
        assert(is_close(state->nodes[node].volume, expected[node].volume));
        assert(is_close(state->nodes[node].radius_sum, expected[node].radius_sum));
    }
    return CURE_OK;
}

static double strength_of(cure_node a, cure_node b, cure_node border) {
    double closeness = (a.radius_sum + b.radius_sum) / (a.volume + b.volume) / radius_of(border);
    return (border.volume / a.volume + border.volume / b.volume) * closeness;
}

/* Checks the link, and merges its two clusters. */
static void replay_link(hierarchy *state, cure_link link, cure_node *clusters, int32_t *holders) {
    int32_t ends[] = {holders[link.ends[0]], holders[link.ends[1]]};
    assert(ends[0] != ends[1]);
    int32_t root = ends[ends[1] < ends[0]], other = ends[ends[1] > ends[0]];
    cure_node between = {0, 0}, outward[2] = {{0, 0}, {0, 0}};
    for (edge *each = state->edges; each < state->edges + state->n_edges; each++) {
        if (each->a == each->b) continue;
        bool touches[2];
        for (size_t side = 0; side < 2; side++) {
            touches[side] = each->a == ends[side] || each->b == ends[side];
            if (touches[side]) add_to(&outward[side], each->weight, each->radius_sum);
        }
        if (touches[0] && touches[1]) add_to(&between, each->weight, each->radius_sum);
        if (each->a == other) each->a = root;
        if (each->b == other) each->b = root;
    }
    assert(between.volume > 0);
    assert(is_close(link.strength, strength_of(clusters[ends[0]], clusters[ends[1]], between)));
    for (size_t side = 0; side < 2; side++) {
        cure_node own = clusters[ends[side]];
        assert(is_close(link.conductances[side], strength_of(own, own, outward[side]) / 2));
    }
    add_to(&clusters[root], clusters[other].volume, clusters[other].radius_sum);
    rename_all(holders, state->n_nodes, other, root);
}

/* Makes each cluster a node of the next level. */
static void coarsen(hierarchy *state, const cure_node *clusters, const int32_t *holders) {
    size_t n_finer = state->n_nodes;
    state->parents = buffer(n_finer, sizeof *state->parents);
    state->n_nodes = 0;
    for (size_t node = 0; node < n_finer; node++) {
        bool is_root = (size_t)holders[node] == node;
        state->parents[node] = is_root ? (int32_t)state->n_nodes : state->parents[holders[node]];
        if (is_root) state->nodes[state->n_nodes++] = clusters[node];
    }
    for (edge *each = state->edges; each < state->edges + state->n_edges; each++) {
        each->a = state->parents[each->a];
        each->b = state->parents[each->b];
    }
}

static cure_status link_range(run *current, cure_graph *graph, const cure_linking *linking,
                              cure_link_plan plan, size_t *n_links) {
    plan.batch_size = draw(&current->input, 1, 8);
    plan.n_shares = draw(&current->input, 1, 3);
    cure_linker *linker;
    cure_status status = cure_linker_start(&linker, graph, linking, &plan);
    do {
        for (size_t share = 0; share < plan.n_shares && status == CURE_OK; share++) {
            status = cure_linker_search(linker, share, &current->watch);
        }
    } while (status == CURE_OK && cure_linker_merge(linker, n_links, &current->watch));
    cure_linker_free(linker);
    return current->watch.stopped ? CURE_INTERRUPTED : status;
}

static cure_status check_linking(run *current, hierarchy *state) {
    size_t n_nodes = state->n_nodes;
    cure_linking linking = {state->nodes, copy_nodes(state), buffer(n_nodes, sizeof(int32_t))};
    cure_node *clusters = copy_nodes(state);
    int32_t *holders = buffer(n_nodes, sizeof *holders);
    for (size_t node = 0; node < n_nodes; node++) holders[node] = (int32_t)node;
    cure_link *room = buffer(n_nodes, sizeof *room);
    for (cure_range range = {0, 0}; range.end < n_nodes;) {
        range = draw_next_range(&current->input, range, n_nodes);
        size_t count = range.end - range.first, n_links = 0;
        size_t n_clusters = 1 + draw(&current->input, 0, count - 1) / 2;
        cure_link *links = room + n_nodes - count; /* At the end, so that overruns are caught. */
        cure_link_plan plan = {.range = range, .most_links = count - n_clusters, .links = links};
        cure_status status = link_range(current, state->graph, &linking, plan, &n_links);
        if (status != CURE_OK) return status;
        assert(n_links <= count - n_clusters);
        for (size_t i = 0; i < n_links; i++) {
            for (size_t side = 0; side < 2; side++) {
                size_t end = (size_t)links[i].ends[side];
                assert(range.first <= end && end < range.end);
            }
            replay_link(state, links[i], clusters, holders);
            record(current, links[i].strength);
        }
        bool is_out_of_edges = count == n_nodes && n_links < count - n_clusters;
        for (size_t i = 0; is_out_of_edges && i < state->n_edges; i++) {
            assert(state->edges[i].a == state->edges[i].b);
        }
    }
    for (int32_t node = 0; node < (int32_t)n_nodes; node++) {
        int32_t root = node;
        while (linking.parents[root] != root) root = linking.parents[root];
        assert(root == holders[node]);
        assert(is_close(linking.clusters[root].volume, clusters[root].volume));
        assert(is_close(linking.clusters[root].radius_sum, clusters[root].radius_sum));
    }
    coarsen(state, clusters, holders);
    return CURE_OK;
}

static double *zeros(size_t count) {
    return memset(buffer(count, sizeof(double)), 0, count * sizeof(double));
}

/* The state must hold only this level's edges, with no merges yet. */
static cure_status check_borders(run *current, const hierarchy *state,
                                 const cure_neighborhoods *level, const int32_t *labels,
                                 size_t n_clusters) {
    input *from = &current->input;
    const double *projections = draw(from, 0, 1) ? draw_positives(from, level->n_nodes, 100) : NULL;
    double *cuts = zeros(n_clusters), *spans = projections ? zeros(n_clusters) : NULL;
    cure_range all = {0, level->n_nodes};
    cure_status status =
        cure_measure_borders(level, all, labels, projections, cuts, spans, &current->watch);
    if (status != CURE_OK) return status;
    for (int32_t label = 0; label < (int32_t)n_clusters; label++) {
        double cut = 0, step = 0;
        for (const edge *each = state->edges; each < state->edges + state->n_edges; each++) {
            int n_ends = (labels[each->a] == label) + (labels[each->b] == label);
            double extent = projections ? fabs(projections[each->a] - projections[each->b]) : 0;
            if (n_ends == 1) cut += each->weight;
            if (n_ends == 2) step += 2 * each->weight * extent;
        }
        assert(is_close(cuts[label] * state->scale, cut));
        assert(!projections || is_close(spans[label] * state->scale, step));
    }
    return CURE_OK;
}

/* Smoothing keeps labels in range, and takes no more from a cluster than it can spare. */
static cure_status check_smoothing(run *current, const cure_neighborhoods *level,
                                   const int32_t *before, size_t n_clusters) {
    input *from = &current->input;
    size_t n_nodes = level->n_nodes, n_rounds = draw(from, 0, 4);
    const int32_t *sizes = draw_numbers(from, n_nodes, 1, 5);
    int32_t *labels = memcpy(buffer(n_nodes, sizeof *labels), before, n_nodes * sizeof *labels);
    double *spare = zeros(n_clusters), *left = zeros(n_clusters);
    for (size_t i = 0; i < n_clusters; i++) left[i] = spare[i] = (double)draw(from, 0, 60) / 2;
    cure_status status =
        cure_smooth_borders(level, labels, n_clusters, sizes, spare, n_rounds, &current->watch);
    if (status != CURE_OK) return status;
    for (size_t node = 0; node < n_nodes; node++) {
        assert(labels[node] >= 0 && labels[node] < (int32_t)n_clusters);
        assert(labels[node] == before[node] || n_rounds > 0);
        left[before[node]] -= sizes[node];
        left[labels[node]] += sizes[node];
        record(current, labels[node]);
    }
    for (size_t i = 0; i < n_clusters; i++) assert(spare[i] >= 0 && spare[i] == left[i]);
    return CURE_OK;
}

static cure_status check_level(run *current, hierarchy *state, bool is_first) {
    cure_neighborhoods level;
    cure_status status = draw_level(current, state->n_nodes, &level);
    if (status == CURE_OK) status = check_building(current, state, &level);
    if (status == CURE_OK && is_first) {
        size_t n_clusters = draw(&current->input, 1, 8);
        int32_t *labels = draw_numbers(&current->input, level.n_nodes, 0, (int32_t)n_clusters - 1);
        status = check_borders(current, state, &level, labels, n_clusters);
        if (status == CURE_OK) status = check_smoothing(current, &level, labels, n_clusters);
    }
    return status == CURE_OK ? check_linking(current, state) : status;
}

cure_status fuzz_graph(run *current) {
    input *from = &current->input;
    size_t n_nodes = draw(from, 2, draw(from, 0, 3) ? MOST_NODES / 4 : MOST_NODES);
    hierarchy state = {.n_nodes = n_nodes, .nodes = buffer(n_nodes, sizeof(cure_node))};
    state.edges = buffer(MOST_LEVELS * n_nodes * CURE_MAX_LIST, sizeof(edge));
    const double *volumes = draw_positives(from, n_nodes, 30);
    const double *radii = draw_positives(from, n_nodes, 30);
    for (size_t i = 0; i < n_nodes; i++) {
        state.nodes[i] = (cure_node){volumes[i], volumes[i] * radii[i]};
    }
    cure_status status = CURE_OK;
    for (size_t depth = 0; depth < MOST_LEVELS && state.n_nodes > 1 && status == CURE_OK; depth++) {
        status = check_level(current, &state, depth == 0);
    }
    cure_graph_free(state.graph);
    return status;
}
