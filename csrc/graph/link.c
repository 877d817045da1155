/* The default fit's second pass: clusters merge by how much of the neighbour graph joins them.
 *
 * The cost is kin to those of Chameleon (Karypis, Han and Kumar, 1999) and Paris (Bonald and
 * others, 2018). The loop is that of merge/merge.c. Invariant: no pair of live clusters is cheaper
 * than the pair that its younger member has queued. */
#include <math.h>

#include "graph/graph.h"
#include "support/allocation.h"
#include "heap/heap.h"
#include "support/union_find.h"
#include "support/watch.h"

static const size_t END = SIZE_MAX;

/* Some edges from one cluster to another, added up. */
typedef struct {
    size_t next;
    double weight, radii; /* Sums over edges: of weight, and of weight * the ends' mean radius. */
    float heaviest;
    int32_t from, to; /* The points of the heaviest edge. */
    int32_t part;     /* In the other cluster. */
} border;

/* A merged cluster lives at the root of its parts' set. */
typedef struct {
    double volume, radii; /* As for a border, but of all its points' edges. */
    size_t first, last;   /* Its list of borders, in which a neighbour may stand several times. */
    size_t cheapest;      /* The border that it has queued. */
    size_t searched_at;   /* The number of merges by the time it queued that. */
    size_t born_at;       /* The number of the last merge that it took part in, or 0. */
    size_t seen_as; /* During another's search, that one's border with this cluster; or END. */
} cluster;

typedef struct {
    const cure_linking *linking;
    cluster *clusters;
    border *borders;
    int32_t *parents;
    cure_heap heap; /* Never more items than parts. A tag is born_at << 32 | root. */
    size_t n_borders, n_links;
} linker;

static void add_border(border *sum, const border *more) {
    sum->weight += more->weight;
    sum->radii += more->radii;
    if (more->heaviest <= sum->heaviest) return;
    sum->heaviest = more->heaviest, sum->from = more->from, sum->to = more->to;
}

static cure_link assess(const linker *state, const cluster *a, const border *between) {
    const cluster *b = &state->clusters[between->part];
    double volume = a->volume + b->volume;
    double in_a = a->radii / a->volume, in_b = b->radii / b->volume;
    double inside = state->linking->pools_sides ? (a->radii + b->radii) / volume
                    : in_a > in_b               ? in_a
                                                : in_b;
    double closeness = inside * between->weight / between->radii;
    double cost = a->volume * b->volume / (between->weight * closeness * closeness * sqrt(volume));
    return (cure_link){cost, between->weight, {a->volume, b->volume}, closeness};
}

/* Leaves the cluster one border with each neighbour, and none with itself. Returns the work. */
static size_t tidy_borders(linker *state, int32_t root) {
    cluster *own = &state->clusters[root];
    size_t work = 0, *to_next = &own->first;
    for (size_t i = own->first; i != END; i = state->borders[i].next, work += 16) {
        border *each = &state->borders[i];
        each->part = cure_sets_find(state->parents, each->part);
        if (each->part == root) continue;
        size_t *seen_as = &state->clusters[each->part].seen_as;
        if (*seen_as != END) {
            add_border(&state->borders[*seen_as], each);
            continue;
        }
        *seen_as = *to_next = own->last = i;
        to_next = &each->next;
    }
    *to_next = END;
    return work;
}

static void queue_with_cheapest(linker *state, int32_t root, cure_watch *watch) {
    cure_spend(watch, 64 + tidy_borders(state, root));
    cluster *own = &state->clusters[root];
    double least = INFINITY;
    own->cheapest = own->first;
    own->searched_at = state->n_links;
    for (size_t i = own->first; i != END; i = state->borders[i].next) {
        state->clusters[state->borders[i].part].seen_as = END;
        double cost = assess(state, own, &state->borders[i]).cost;
        if (cost < least) least = cost, own->cheapest = i;
    }
    uint64_t tag = (uint64_t)own->born_at << 32 | (uint32_t)root;
    if (own->first != END) cure_heap_push(&state->heap, (cure_item){cure_key_of(least), tag});
}

/* Chains their lists of borders. Neither is empty, as it holds the border between them. */
static int32_t merge(linker *state, int32_t first, int32_t second) {
    cluster a = state->clusters[first], b = state->clusters[second];
    state->borders[a.last].next = b.first;
    state->clusters[first].born_at = state->clusters[second].born_at = ++state->n_links;
    int32_t root = cure_sets_unite(state->parents, first, second);
    cluster *merged = &state->clusters[root];
    merged->volume = a.volume + b.volume;
    merged->radii = a.radii + b.radii;
    merged->first = a.first;
    return root;
}

static void link_all(linker *state, cure_link *links, int32_t *ends, cure_watch *watch) {
    for (size_t part = 0; part < state->linking->n_parts && !watch->stopped; part++) {
        queue_with_cheapest(state, (int32_t)part, watch);
    }
    while (state->heap.count && !watch->stopped) {
        uint64_t tag = state->heap.items[0].tag;
        cure_heap_pop(&state->heap);
        int32_t root = (int32_t)(tag & UINT32_MAX);
        const cluster *own = &state->clusters[root];
        if (own->born_at != tag >> 32) continue; /* It has merged since. */
        const border *between = &state->borders[own->cheapest];
        if (state->clusters[between->part].born_at <= own->searched_at) {
            links[state->n_links] = assess(state, own, between);
            ends[2 * state->n_links] = between->from, ends[2 * state->n_links + 1] = between->to;
            root = merge(state, root, between->part);
        }
        queue_with_cheapest(state, root, watch);
    }
}

/* Adds the edges of a point to its part, which is the one being built. */
static void add_point(linker *state, const cure_graph *graph, int32_t point) {
    const int32_t *parts = state->linking->parts;
    const double *radii = state->linking->radii;
    cluster *own = &state->clusters[parts[point]];
    CURE_FOR_EDGES(edge, graph, point) {
        double weight = edge->weight / graph->mean_degree;
        border single = {.next = state->n_borders + 1,
                         .weight = weight,
                         .radii = weight * (radii[point] + radii[edge->to]) / 2,
                         .heaviest = edge->weight,
                         .from = point,
                         .to = edge->to,
                         .part = parts[edge->to]};
        own->volume += single.weight;
        own->radii += single.radii;
        if (single.part == parts[point]) continue;
        size_t *seen_as = &state->clusters[single.part].seen_as;
        if (*seen_as != END) {
            add_border(&state->borders[*seen_as], &single);
        } else {
            state->borders[ *seen_as = state->n_borders++] = single;
        }
    }
}

/* `successors` has room for every point. */
static void start(linker *state, const cure_graph *graph, int32_t *successors, cure_watch *watch) {
    size_t n_parts = state->linking->n_parts;
    int32_t *heads = state->parents; /* Until the parts are built: their points, as lists. */
    for (size_t part = 0; part < n_parts; part++) {
        heads[part] = -1;
        state->clusters[part] = (cluster){.first = END, .seen_as = END};
    }
    for (size_t point = graph->n_points; point-- > 0;) {
        successors[point] = heads[state->linking->parts[point]];
        heads[state->linking->parts[point]] = (int32_t)point;
    }
    for (size_t part = 0; part < n_parts && cure_spend(watch, 512); part++) {
        size_t first = state->n_borders;
        for (int32_t point = heads[part]; point >= 0; point = successors[point]) {
            add_point(state, graph, point);
        }
        if (first == state->n_borders) continue;
        state->clusters[part].first = first;
        state->borders[state->n_borders - 1].next = END;
        for (size_t i = first; i < state->n_borders; i++) {
            state->clusters[state->borders[i].part].seen_as = END;
        }
    }
    cure_sets_start(state->parents, n_parts);
}

cure_status cure_graph_link(const cure_graph *graph, const cure_linking *linking, cure_link *links,
                            int32_t *ends, size_t *n_links, cure_watch *watch) {
    linker state = {.linking = linking,
                    .clusters = cure_allocate(linking->n_parts, sizeof(cluster)),
                    .borders = cure_allocate(graph->starts[graph->n_points] + 1, sizeof(border)),
                    .parents = cure_allocate(linking->n_parts, sizeof(int32_t)),
                    .heap.items = cure_allocate(linking->n_parts, sizeof(cure_item))};
    int32_t *successors = cure_allocate(graph->n_points, sizeof *successors);
    bool has_memory =
        state.clusters && state.borders && state.parents && state.heap.items && successors;
    if (has_memory) {
        start(&state, graph, successors, watch);
        link_all(&state, links, ends, watch);
    }
    *n_links = state.n_links;
    cure_release(state.clusters);
    cure_release(state.borders);
    cure_release(state.parents);
    cure_release(state.heap.items);
    cure_release(successors);
    return has_memory ? cure_watch_status(watch) : CURE_NO_MEMORY;
}
