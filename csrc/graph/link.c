/* One level of the default fit: clusters merge by how much of the neighbour graph joins them.
 *
 * The cost is kin to those of Chameleon (Karypis, Han and Kumar, 1999) and Paris (Bonald and
 * others, 2018). As in merge/merge.c, each cluster queues its cheapest pair, and a pair whose other
 * cluster has merged since is replaced when it comes up. Unlike there, the clusters that must
 * search for a new pair can be collected in batches, which threads share. */
#include <stdlib.h>
#include <string.h>

#include "graph/graph.h"
#include "heap/heap.h"
#include "support/allocation.h"
#include "support/watch.h"

enum { NONE = -1 };

/* What is kept for each node of the range. A cluster's edges lie in the room of all its nodes. */
typedef struct {
    int32_t next, last;  /* The nodes of a cluster form a list, which starts at the lowest. */
    int32_t merged_at;   /* The number of the last merge that it took part in, or 0. */
    int32_t searched_at; /* The number of merges by the time that it queued its pair, or NONE. */
    cure_edge cheapest;
    cure_edge outward; /* The sum of all its borders. */
} record;

/* Working memory for one share's searches. */
typedef struct {
    cure_edge *borders; /* The sum of the edges to each neighbouring cluster. */
    int32_t *border_of; /* For each node of the graph, its index in `borders`, or NONE. */
} workspace;

struct cure_linker {
    cure_graph *graph;
    cure_linking linking;
    cure_link_plan plan;
    cure_arena arena;
    record *records;
    workspace *workspaces;
    cure_heap heap;   /* A tag is merged_at << 32 | node. Each pop allows one push. */
    cure_item *batch; /* A tag is a node, and a search sets the key, or NO_PAIR. */
    size_t n_in_batch;
    int32_t n_links;
};

#define NO_PAIR UINT64_MAX

static record *record_of(const cure_linker *state, int32_t node) {
    return &state->records[(size_t)node - state->plan.range.first];
}

/* Other threads are merging the nodes outside the range, so those count as they started. */
static cure_node cluster_at(const cure_linker *state, int32_t node) {
    bool is_inside = cure_is_in(state->plan.range, node);
    return (is_inside ? state->linking.clusters : state->linking.nodes)[node];
}

/* The cost is sqrt(a.volume + b.volume) / strength. Its square needs no root. */
static double squared_cost(cure_node a, cure_node b, cure_edge border) {
    double cut = border.weight;
    double ratio =
        a.volume * b.volume * border.radius_sum / (cut * cut * (a.radius_sum + b.radius_sum));
    return ratio * ratio * (a.volume + b.volume);
}

static double strength(cure_node a, cure_node b, cure_edge border) {
    double cut = border.weight;
    return cut * cut * (a.radius_sum + b.radius_sum) / (a.volume * b.volume * border.radius_sum);
}

static double conductance(cure_node cluster, cure_edge outward) {
    return strength(cluster, cluster, outward) / 2;
}

static void add_edge(cure_edge *sum, cure_edge more) {
    sum->weight += more.weight;
    sum->radius_sum += more.radius_sum;
}

/* The first border is the cluster's with itself. Which edges start a new one cannot be predicted,
 * so the loop has no branch on it. */
static size_t sum_borders(const cure_linker *state, workspace scratch, int32_t root) {
    const cure_graph *graph = state->graph;
    const int32_t *parents = state->linking.parents;
    cure_range range = state->plan.range;
    int32_t count = 1;
    scratch.borders[0] = (cure_edge){0};
    scratch.border_of[root] = 0;
    for (int32_t node = root; node != NONE; node = record_of(state, node)->next) {
        const cure_edge *edges = graph->edges + graph->starts[node];
        for (int32_t i = 0, n_edges = graph->counts[node]; i < n_edges; i++) {
            int32_t other = cure_is_in(range, edges[i].to) ? parents[edges[i].to] : edges[i].to;
            int32_t is_new = scratch.border_of[other] == NONE;
            scratch.border_of[other] += is_new * (count - NONE); /* From NONE to `count`. */
            scratch.borders[count] = (cure_edge){.to = other};
            count += is_new;
            add_edge(&scratch.borders[scratch.border_of[other]], edges[i]);
        }
    }
    scratch.border_of[root] = NONE;
    return (size_t)count;
}

/* Replaces the cluster's edges by their sums, which are fewer. */
static void store_borders(cure_linker *state, int32_t root, const cure_edge *borders,
                          size_t n_left) {
    cure_graph *graph = state->graph;
    for (int32_t node = root; node != NONE; node = record_of(state, node)->next) {
        size_t room = graph->starts[node + 1] - graph->starts[node];
        size_t count = n_left < room ? n_left : room;
        memcpy(graph->edges + graph->starts[node], borders, count * sizeof *borders);
        graph->counts[node] = (int32_t)count;
        borders += count;
        n_left -= count;
    }
}

/* Compacts the cluster's edges and returns its cheapest pair's key. It writes only its own data. */
static uint64_t find_cheapest(cure_linker *state, workspace scratch, int32_t root,
                              cure_watch *watch) {
    size_t n_borders = sum_borders(state, scratch, root) - 1;
    const cure_edge *borders = scratch.borders + 1;
    store_borders(state, root, borders, n_borders);
    cure_spend(watch, 64 + 16 * n_borders);
    cure_node own = cluster_at(state, root);
    double least = INFINITY;
    size_t cheapest = 0;
    cure_edge outward = {0};
    for (size_t i = 0; i < n_borders; i++) {
        scratch.border_of[borders[i].to] = NONE;
        add_edge(&outward, borders[i]);
        double cost = squared_cost(own, cluster_at(state, borders[i].to), borders[i]);
        cheapest = cost < least ? i : cheapest;
        least = cost < least ? cost : least;
    }
    record *kept = record_of(state, root);
    kept->outward = outward;
    kept->searched_at = state->n_links;
    if (n_borders == 0 || !cure_is_in(state->plan.range, borders[cheapest].to)) return NO_PAIR;
    kept->cheapest = borders[cheapest];
    return cure_key_of(least);
}

static int32_t merge(cure_linker *state, int32_t a, cure_edge border) {
    cure_node *clusters = state->linking.clusters;
    int32_t b = border.to, root = a < b ? a : b, other = a < b ? b : a;
    state->plan.links[state->n_links++] =
        (cure_link){{a, b},
                    strength(clusters[a], clusters[b], border),
                    {conductance(clusters[a], record_of(state, a)->outward),
                     conductance(clusters[b], record_of(state, b)->outward)}};
    for (int32_t node = other; node != NONE; node = record_of(state, node)->next) {
        state->linking.parents[node] = root;
    }
    clusters[root].volume += clusters[other].volume;
    clusters[root].radius_sum += clusters[other].radius_sum;
    record *kept = record_of(state, root), *joined = record_of(state, other);
    kept->merged_at = joined->merged_at = state->n_links;
    record_of(state, kept->last)->next = other;
    kept->last = joined->last;
    return root;
}

static void add_to_batch(cure_linker *state, int32_t root) {
    if (record_of(state, root)->searched_at == NONE) return; /* It is there already. */
    record_of(state, root)->searched_at = NONE;
    state->batch[state->n_in_batch++] = (cure_item){NO_PAIR, (uint64_t)root};
}

cure_status cure_linker_start(cure_linker **result, cure_graph *graph, const cure_linking *linking,
                              const cure_link_plan *plan) {
    cure_linker *state = *result = malloc(sizeof *state);
    if (!state) return CURE_NO_MEMORY;
    *state = (cure_linker){.graph = graph, .linking = *linking, .plan = *plan};
    size_t count = plan->range.end - plan->range.first;
    cure_arena *arena = &state->arena;
    state->records = cure_take(arena, count, sizeof(record));
    state->heap.items = cure_take(arena, count, sizeof(cure_item));
    state->batch = cure_take(arena, count, sizeof(cure_item));
    state->workspaces = cure_take(arena, plan->n_shares, sizeof(workspace));
    for (size_t share = 0; share < plan->n_shares && !arena->failed; share++) {
        workspace *scratch = &state->workspaces[share];
        scratch->borders = cure_take(arena, graph->n_nodes + 1, sizeof(cure_edge));
        scratch->border_of = cure_take(arena, graph->n_nodes, sizeof(int32_t));
        if (scratch->border_of) memset(scratch->border_of, NONE, graph->n_nodes * sizeof(int32_t));
    }
    if (arena->failed) return CURE_NO_MEMORY;
    for (int32_t node = (int32_t)plan->range.first; node < (int32_t)plan->range.end; node++) {
        linking->parents[node] = node;
        *record_of(state, node) = (record){.next = NONE, .last = node};
        add_to_batch(state, node);
    }
    return CURE_OK;
}

cure_status cure_linker_search(cure_linker *state, size_t share, cure_watch *watch) {
    size_t count = state->n_in_batch, n_shares = state->plan.n_shares;
    size_t end = count * (share + 1) / n_shares;
    for (size_t i = count * share / n_shares; i < end && !watch->stopped; i++) {
        int32_t node = (int32_t)state->batch[i].tag;
        if (state->linking.parents[node] != node) continue; /* It has joined a lower one since. */
        state->batch[i].key = find_cheapest(state, state->workspaces[share], node, watch);
    }
    return cure_watch_status(watch);
}

size_t cure_linker_merge(cure_linker *state, size_t *n_links, cure_watch *watch) {
    for (size_t i = 0; i < state->n_in_batch && cure_spend(watch, 8); i++) {
        cure_item item = state->batch[i];
        item.tag |= (uint64_t)record_of(state, (int32_t)item.tag)->merged_at << 32;
        if (item.key != NO_PAIR) cure_heap_push(&state->heap, item);
    }
    state->n_in_batch = 0;
    while (state->heap.count && state->n_in_batch < state->plan.batch_size &&
           (size_t)state->n_links < state->plan.most_links && cure_spend(watch, 64)) {
        uint64_t tag = state->heap.items[0].tag;
        cure_heap_pop(&state->heap);
        int32_t root = (int32_t)(tag & UINT32_MAX);
        const record *own = record_of(state, root);
        if (own->merged_at != (int32_t)(tag >> 32)) continue;
        bool is_current = record_of(state, own->cheapest.to)->merged_at <= own->searched_at;
        if (is_current) root = merge(state, root, own->cheapest);
        add_to_batch(state, root);
    }
    *n_links = (size_t)state->n_links;
    return state->n_in_batch;
}

void cure_linker_free(cure_linker *state) {
    if (state) cure_arena_free(&state->arena);
    free(state);
}
