# Trees from edges, and the neighbour graph.

cdef extern from "cure.h" nogil:
    ctypedef struct cure_neighborhoods:
        size_t n_nodes, n_edges
        cure_lists lists
        float *weights
    ctypedef struct cure_range:
        size_t first, end
    ctypedef struct cure_weighing:
        double p, spacing
        const double *masses
        double half_length, longest, one_sided
    ctypedef struct cure_node:
        pass
    ctypedef struct cure_link:
        pass
    ctypedef struct cure_linking:
        const cure_node *nodes
        cure_node *clusters
        int32_t *parents
    ctypedef struct cure_link_plan:
        cure_range range
        size_t most_links, batch_size, n_shares
        cure_link *links
    ctypedef struct cure_branches:
        size_t n_leaves
        int32_t *nodes
        int32_t *starts
        int32_t *counts
        double *weights
        int32_t *positions
        int32_t *leaves
    ctypedef struct cure_linker
    ctypedef struct cure_graph
    ctypedef struct cure_sources:
        const cure_neighborhoods *level
        double scale
        const double *radii
        const cure_graph *finer
        const int32_t *parents

    cure_status cure_join(const int32_t *, size_t, const double *, size_t, double *, size_t *,
                          cure_watch *)
    cure_status cure_cluster_means(const double *, const int32_t *, const int32_t *, size_t, size_t,
                                   size_t, double *, cure_watch *)
    cure_status cure_measure_lists(cure_lists *, cure_space, const double *, const int32_t *,
                                   cure_range, cure_watch *)
    cure_status cure_weigh_edges(const cure_neighborhoods *, const cure_weighing *, cure_range,
                                 double *, cure_watch *)
    cure_status cure_graph_start(cure_graph **, const cure_sources *, double *, cure_watch *)
    cure_status cure_graph_fill(cure_graph *, const cure_sources *, cure_range, cure_node *,
                                cure_watch *)
    cure_status cure_linker_start(cure_linker **, cure_graph *, const cure_linking *,
                                  const cure_link_plan *)
    cure_status cure_linker_search(cure_linker *, size_t, cure_watch *)
    size_t cure_linker_merge(cure_linker *, size_t *, cure_watch *)
    void cure_linker_free(cure_linker *)
    size_t cure_graph_capacity(const cure_graph *)
    void cure_graph_free(cure_graph *)
    cure_status cure_measure_borders(const cure_neighborhoods *, cure_range, const int32_t *,
                                     const double *, double *, double *, cure_watch *)
    cure_status cure_smooth_borders(const cure_neighborhoods *, int32_t *, size_t, const int32_t *,
                                    double *, size_t, cure_watch *)
    cure_status cure_lay_out(const cure_branches *, const double *, const double *, cure_watch *)
    cure_status cure_measure_isolation(const cure_branches *, const cure_lists *, double,
                                       cure_range, double *, double *, cure_watch *)
    cure_status cure_pass_down(const cure_branches *, bool *, double *, int32_t *, cure_watch *)

LINK = np.dtype([("ends", np.int32, 2), ("strength", float), ("conductances", float, 2)])


def join(const int32_t[:, ::1] ends, const double[::1] sizes):
    merges = np.empty((len(sizes), 4))
    if not len(ends):
        return merges[:0]
    cdef double[:, ::1] view = merges
    cdef size_t n_merges = 0
    cdef Watch watch = Watch()
    with nogil:
        status = cure_join(&ends[0, 0], ends.shape[0], &sizes[0], sizes.shape[0], &view[0, 0],
                           &n_merges, &watch.state)
    watch.check(status)
    return merges[:n_merges]


def cluster_means(const double[:, ::1] points, const int32_t[::1] sizes, const int32_t[::1] labels):
    means = np.empty((np.max(labels) + 1, points.shape[1]))
    cdef double[:, ::1] view = means
    cdef Watch watch = Watch()
    with nogil:
        status = cure_cluster_means(&points[0, 0], &sizes[0], &labels[0], points.shape[0],
                                    points.shape[1], view.shape[0], &view[0, 0], &watch.state)
    watch.check(status)
    return means


def measure_lists(lists, const double[:, ::1] representatives, const int32_t[::1] starts, double p,
                  nodes):
    cdef cure_lists view = view_lists(lists)
    cdef cure_space space = cure_space(representatives.shape[1], p)
    cdef cure_range span = cure_range(nodes.start, nodes.stop)
    cdef Watch watch = Watch()
    with nogil:
        status = cure_measure_lists(&view, space, &representatives[0, 0], &starts[0], span,
                                    &watch.state)
    watch.check(status)


cdef class Neighborhoods:
    cdef cure_neighborhoods level
    cdef readonly object lists, weights

    def __cinit__(self, lists, size_t n_edges):
        self.lists = lists
        self.weights = np.empty((len(lists.gaps), min(n_edges, lists.gaps.shape[1])), np.float32)
        cdef float[:, ::1] weights = self.weights
        self.level = cure_neighborhoods(weights.shape[0], weights.shape[1], view_lists(lists),
                                        &weights[0, 0])

    def weigh(self, nodes, double[::1] mean_lengths, double p, double spacing,
              const double[::1] masses, double half_length, double longest, double one_sided):
        cdef cure_weighing weighing = cure_weighing(p, spacing, &masses[0], half_length, longest,
                                                    one_sided)
        cdef cure_range span = cure_range(nodes.start, nodes.stop)
        cdef Watch watch = Watch()
        with nogil:
            status = cure_weigh_edges(&self.level, &weighing, span, &mean_lengths[0], &watch.state)
        watch.check(status)

    def measure_borders(self, const int32_t[::1] labels, size_t n_clusters,
                        const double[::1] projections, nodes):
        sums = np.zeros((2, n_clusters))
        cdef cure_range span = cure_range(nodes.start, nodes.stop)
        cdef double[:, ::1] view = sums
        cdef const double *first_projection = NULL
        if projections is not None:
            first_projection = &projections[0]
        cdef Watch watch = Watch()
        with nogil:
            status = cure_measure_borders(&self.level, span, &labels[0], first_projection,
                                          &view[0, 0], &view[1, 0], &watch.state)
        watch.check(status)
        return sums

    def smooth(self, labels, const int32_t[::1] sizes, spare, size_t n_rounds):
        smoothed = labels.copy()
        cdef int32_t[::1] view = smoothed
        cdef double[::1] left = spare.copy()
        cdef Watch watch = Watch()
        with nogil:
            status = cure_smooth_borders(&self.level, &view[0], left.shape[0], &sizes[0], &left[0],
                                         n_rounds, &watch.state)
        watch.check(status)
        return smoothed


cdef class Graph:
    cdef cure_graph *graph
    cdef cure_sources sources
    cdef cure_linking linking
    cdef readonly object nodes, clusters, parents
    cdef readonly double scale
    cdef readonly size_t edge_capacity

    def __init__(self, Neighborhoods level, nodes, double mean_degree, Graph finer=None,
                 const int32_t[::1] parents=None, run=map, ranges=None):
        cdef double[::1] radii = nodes[:, 1] / nodes[:, 0]
        self.sources = cure_sources(&level.level, 0, &radii[0], NULL, NULL)
        if finer is not None:
            self.sources.finer = finer.graph
            self.sources.parents = &parents[0]
        cdef double total = 0
        cdef Watch watch = Watch()
        with nogil:
            status = cure_graph_start(&self.graph, &self.sources, &total, &watch.state)
        watch.check(status)
        self.scale = self.sources.scale = mean_degree * len(nodes) / total if total else 0
        self.edge_capacity = cure_graph_capacity(self.graph)
        self.nodes = nodes.copy()
        list(run(self._fill, ranges or [range(len(nodes))]))

        self.clusters = self.nodes.copy()
        self.parents = np.empty(len(nodes), np.int32)
        cdef double[:, ::1] own = self.nodes, clusters = self.clusters
        cdef int32_t[::1] roots = self.parents
        self.linking = cure_linking(<cure_node *>&own[0, 0], <cure_node *>&clusters[0, 0],
                                    &roots[0])

    def _fill(self, nodes):
        cdef double[:, ::1] own = self.nodes
        cdef cure_range span = cure_range(nodes.start, nodes.stop)
        cdef Watch watch = Watch()
        with nogil:
            status = cure_graph_fill(self.graph, &self.sources, span, <cure_node *>&own[0, 0],
                                     &watch.state)
        watch.check(status)

    def __dealloc__(self):
        cure_graph_free(self.graph)

    def link(self, nodes, size_t n_clusters, size_t batch_size=1, run=None, size_t n_shares=1):
        links = np.empty(len(nodes), LINK)
        cdef uint8_t[::1] view = links.view(np.uint8)
        cdef cure_link_plan plan = cure_link_plan(cure_range(nodes.start, nodes.stop),
                                                  len(nodes) - n_clusters, batch_size, n_shares,
                                                  <cure_link *>&view[0])
        cdef _Linker state = _Linker()
        cdef size_t n_links = 0
        cdef Watch watch = Watch()
        with nogil:
            status = cure_linker_start(&state.linker, self.graph, &self.linking, &plan)
            while status == CURE_OK:
                if n_shares == 1:
                    status = cure_linker_search(state.linker, 0, &watch.state)
                else:
                    with gil:
                        list(run(state.search, range(n_shares)))
                if status != CURE_OK or not cure_linker_merge(state.linker, &n_links, &watch.state):
                    break
        watch.check(CURE_INTERRUPTED if watch.state.stopped else status)
        return links[:n_links]


cdef class _Linker:
    cdef cure_linker *linker

    def search(self, size_t share):
        cdef Watch watch = Watch()
        with nogil:
            status = cure_linker_search(self.linker, share, &watch.state)
        watch.check(status)

    def __dealloc__(self):
        cure_linker_free(self.linker)


cdef class Layout:
    cdef cure_branches tree
    cdef readonly object nodes, starts, counts, weights, positions, leaves

    def __init__(self, const double[:, ::1] merges, const double[::1] leaf_weights):
        self.nodes, self.starts, self.counts = np.empty((3, len(merges), 2), np.int32)
        self.weights = np.empty((len(merges), 2))
        self.positions, self.leaves = np.empty((2, len(leaf_weights)), np.int32)
        cdef int32_t[:, ::1] nodes = self.nodes, starts = self.starts, counts = self.counts
        cdef double[:, ::1] weights = self.weights
        cdef int32_t[::1] positions = self.positions, leaves = self.leaves
        self.tree = cure_branches(len(leaves), &nodes[0, 0], &starts[0, 0], &counts[0, 0],
                                  &weights[0, 0], &positions[0], &leaves[0])
        cdef Watch watch = Watch()
        with nogil:
            status = cure_lay_out(&self.tree, &merges[0, 0], &leaf_weights[0], &watch.state)
        watch.check(status)

    def measure_isolation(self, lists, double p, double[:, ::1] outer, double[:, ::1] inner,
                          merges):
        cdef cure_lists listed = view_lists(lists)
        cdef cure_range span = cure_range(2 * merges.start, 2 * merges.stop)
        cdef Watch watch = Watch()
        with nogil:
            status = cure_measure_isolation(&self.tree, &listed, p, span, &outer[0, 0],
                                            &inner[0, 0], &watch.state)
        watch.check(status)

    def pass_down(self, uint8_t[::1] is_split, double[::1] keys):
        sides = np.empty(len(keys), np.int32)
        cdef int32_t[::1] view = sides
        cdef Watch watch = Watch()
        with nogil:
            status = cure_pass_down(&self.tree, <bool *>&is_split[0], &keys[0], &view[0],
                                    &watch.state)
        watch.check(status)
        return sides
