/* One level of the default fit: clusters merge by how much of the neighbour graph joins them.
 *
 * The cost is kin to those of Chameleon (Karypis, Han and Kumar, 1999) and Paris (Bonald and
 * others, 2018). As in merge/merge.c, each cluster queues its cheapest pair, and a pair whose other
 * cluster has merged since is replaced when it comes up. */
#include <string.h>

#include "graph/graph.h"
#include "heap/heap.h"
#include "support/allocation.h"
#include "support/union_find.h"
#include "support/watch.h"

enum { NONE = -1 };

/* What is kept for each node of the range. A cluster's edges lie in the room of all its nodes. */
typedef struct {
    int32_t next, last;  /* The nodes of a cluster form a list, which starts at the lowest. */
    int32_t merged_at;   /* The number of the last merge that it took part in, or 0. */
    int32_t searched_at; /* The number of merges by the time that it queued its pair. */
    cure_edge cheapest;
    cure_edge outward; /* The sum of all its borders. */
} record;

typedef struct {
    cure_graph *graph;
    cure_linking linking;
    cure_range range;
    record *records;
    cure_edge *borders; /* During a search: the sum of the edges to each neighbouring cluster. */
    int32_t *border_of; /* For each node of the graph, its place in `borders`, or NONE. */
    cure_heap heap;     /* A tag is merged_at << 32 | node. Each pop allows one push. */
    int32_t n_links;
} linker;

static record *record_of(const linker *state, int32_t node) {
    return &state->records[(size_t)node - state->range.first];
}

/* Other threads are merging the nodes outside the range, so those count as they started. */
static cure_node cluster_at(const linker *state, int32_t node) {
    return (cure_is_in(state->range, node) ? state->linking.clusters : state->linking.nodes)[node];
}

/* The cost is the product of the volumes over the cut, the closeness and the root of the volumes'
 * sum. */
static double squared_cost(cure_node a, cure_node b, cure_edge border) {
    double cut = border.weight;
    double ratio = a.volume * b.volume * border.radii / (cut * cut * (a.radii + b.radii));
    return ratio * ratio * (a.volume + b.volume);
}

static double strength(cure_node a, cure_node b, cure_edge border) {
    double cut = border.weight;
    return cut * cut * (a.radii + b.radii) / (a.volume * b.volume * border.radii);
}

static double conductance(cure_node cluster, cure_edge outward) {
    return strength(cluster, cluster, outward) / 2;
}

static void add_edge(cure_edge *sum, cure_edge more) {
    sum->weight += more.weight;
    sum->radii += more.radii;
}

static size_t sum_borders(linker *state, int32_t root) {
    const cure_graph *graph = state->graph;
    int32_t count = 0;
    for (int32_t node = root; node != NONE; node = record_of(state, node)->next) {
        const cure_edge *edges = graph->edges + graph->starts[node];
        for (int32_t i = 0, n_edges = graph->counts[node]; i < n_edges; i++) {
            int32_t other = edges[i].to;
            if (cure_is_in(state->range, other))
                other = cure_sets_find(state->linking.parents, other);
            if (other == root) continue;
            if (state->border_of[other] == NONE) {
                state->border_of[other] = count;
                state->borders[count++] = (cure_edge){.to = other};
            }
            add_edge(&state->borders[state->border_of[other]], edges[i]);
        }
    }
    return (size_t)count;
}

/* Replaces the cluster's edges by their sums, which are fewer. */
static void store_borders(linker *state, int32_t root, size_t n_left) {
    cure_graph *graph = state->graph;
    const cure_edge *borders = state->borders;
    for (int32_t node = root; node != NONE; node = record_of(state, node)->next) {
        size_t room = graph->starts[node + 1] - graph->starts[node];
        size_t count = n_left < room ? n_left : room;
        memcpy(graph->edges + graph->starts[node], borders, count * sizeof *borders);
        graph->counts[node] = (int32_t)count;
        borders += count;
        n_left -= count;
    }
}

static void queue_cheapest(linker *state, int32_t root, cure_watch *watch) {
    size_t n_borders = sum_borders(state, root);
    store_borders(state, root, n_borders);
    cure_spend(watch, 64 + 16 * n_borders);
    cure_node own = cluster_at(state, root);
    double least = INFINITY;
    size_t cheapest = 0;
    cure_edge outward = {0};
    for (size_t i = 0; i < n_borders; i++) {
        cure_edge border = state->borders[i];
        state->border_of[border.to] = NONE;
        add_edge(&outward, border);
        double cost = squared_cost(own, cluster_at(state, border.to), border);
        cheapest = cost < least ? i : cheapest;
        least = cost < least ? cost : least;
    }
    record *kept = record_of(state, root);
    kept->outward = outward;
    if (n_borders == 0 || !cure_is_in(state->range, state->borders[cheapest].to)) return;
    kept->cheapest = state->borders[cheapest];
    kept->searched_at = state->n_links;
    uint64_t tag = (uint64_t)kept->merged_at << 32 | (uint32_t)root;
    cure_heap_push(&state->heap, (cure_item){cure_key_of(least), tag});
}

static int32_t merge(linker *state, int32_t a, cure_edge border, cure_link *links) {
    cure_node *clusters = state->linking.clusters;
    int32_t b = border.to;
    links[state->n_links++] = (cure_link){{a, b},
                                          strength(clusters[a], clusters[b], border),
                                          {conductance(clusters[a], record_of(state, a)->outward),
                                           conductance(clusters[b], record_of(state, b)->outward)}};
    int32_t root = cure_sets_unite(state->linking.parents, a, b);
    int32_t other = root == a ? b : a;
    clusters[root].volume += clusters[other].volume;
    clusters[root].radii += clusters[other].radii;
    record *kept = record_of(state, root), *joined = record_of(state, other);
    kept->merged_at = joined->merged_at = state->n_links;
    record_of(state, kept->last)->next = other;
    kept->last = joined->last;
    return root;
}

static void link_range(linker *state, size_t most_links, cure_link *links, cure_watch *watch) {
    int32_t first = (int32_t)state->range.first, end = (int32_t)state->range.end;
    for (size_t node = 0; node < state->graph->n_nodes; node++) state->border_of[node] = NONE;
    for (int32_t node = first; node < end; node++) {
        state->linking.parents[node] = node;
        *record_of(state, node) = (record){.next = NONE, .last = node};
    }
    for (int32_t node = first; node < end && !watch->stopped; node++) {
        queue_cheapest(state, node, watch);
    }
    while (state->heap.count && (size_t)state->n_links < most_links && !watch->stopped) {
        uint64_t tag = state->heap.items[0].tag;
        cure_heap_pop(&state->heap);
        int32_t root = (int32_t)(tag & UINT32_MAX);
        const record *own = record_of(state, root);
        if (own->merged_at != (int32_t)(tag >> 32)) continue;
        bool is_current = record_of(state, own->cheapest.to)->merged_at <= own->searched_at;
        if (is_current) root = merge(state, root, own->cheapest, links);
        queue_cheapest(state, root, watch);
    }
}

cure_status cure_graph_link(cure_graph *graph, const cure_linking *linking, cure_range range,
                            size_t n_clusters, cure_link *links, size_t *n_links,
                            cure_watch *watch) {
    size_t count = range.end - range.first;
    linker state = {.graph = graph,
                    .linking = *linking,
                    .range = range,
                    .records = cure_allocate(count, sizeof(record)),
                    .borders = cure_allocate(graph->n_nodes, sizeof(cure_edge)),
                    .border_of = cure_allocate(graph->n_nodes, sizeof(int32_t)),
                    .heap.items = cure_allocate(count, sizeof(cure_item))};
    bool has_memory = state.records && state.borders && state.border_of && state.heap.items;
    if (has_memory) link_range(&state, count - n_clusters, links, watch);
    *n_links = (size_t)state.n_links;
    cure_release(state.records);
    cure_release(state.borders);
    cure_release(state.border_of);
    cure_release(state.heap.items);
    return has_memory ? cure_watch_status(watch) : CURE_NO_MEMORY;
}
