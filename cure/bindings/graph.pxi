# Trees from edges, and the neighbour graph.

cdef extern from "cure.h" nogil:
    ctypedef struct cure_edges:
        size_t count
        const int32_t *ends
        const double *keys
    ctypedef struct cure_neighborhoods:
        size_t n_points, n_neighbors
        const int32_t *neighbors
        const double *lengths
        const double *masses
        const int32_t *groups
        double one_sided
    ctypedef struct cure_linking:
        size_t n_parts
        const int32_t *parts
        const double *radii
        bool pools_sides
    ctypedef struct cure_link:
        pass
    ctypedef struct cure_graph

    cure_status cure_join(cure_edges, const double *, size_t, double, size_t, double *, size_t *,
                          cure_watch *)
    cure_status cure_cluster_means(const double *, const int32_t *, const int32_t *, size_t, size_t,
                                   size_t, double *, cure_watch *)
    cure_status cure_graph_build(cure_graph **, const cure_neighborhoods *, cure_watch *)
    cure_status cure_graph_link(const cure_graph *, const cure_linking *, cure_link *, int32_t *,
                                size_t *, cure_watch *)
    double cure_graph_cut(const cure_graph *, const int32_t *)
    cure_status cure_graph_smooth(const cure_graph *, int32_t *, size_t, const int32_t *, double *,
                                  size_t, cure_watch *)
    void cure_graph_free(cure_graph *)


def join(const int32_t[:, ::1] ends, const double[::1] sizes, const double[::1] keys=None,
         double max_size=np.inf, size_t n_clusters=1):
    cdef cure_edges edges = cure_edges(len(ends), NULL, NULL)
    if len(ends):
        edges.ends = &ends[0, 0]
        if keys is not None:
            edges.keys = &keys[0]
    merges = np.empty((len(sizes), 4))
    cdef double[:, ::1] view = merges
    cdef size_t n_merges = 0
    cdef Watch watch = Watch()
    with nogil:
        status = cure_join(edges, &sizes[0], sizes.shape[0], max_size, n_clusters, &view[0, 0],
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


cdef class Graph:
    cdef cure_graph *graph

    def __cinit__(self, const int32_t[:, ::1] neighbors, const double[:, ::1] lengths,
                  const double[::1] masses, const int32_t[::1] groups, double one_sided):
        if neighbors.shape[1] > CURE_MAX_LIST:
            raise ValueError(f"A graph takes at most {CURE_MAX_LIST} neighbours for each point.")
        cdef cure_neighborhoods lists = cure_neighborhoods(
            neighbors.shape[0], neighbors.shape[1], &neighbors[0, 0], &lengths[0, 0], &masses[0],
            &groups[0], one_sided)
        cdef Watch watch = Watch()
        with nogil:
            status = cure_graph_build(&self.graph, &lists, &watch.state)
        watch.check(status)

    def __dealloc__(self):
        cure_graph_free(self.graph)

    def link(self, const int32_t[::1] parts, const double[::1] radii, bint pools_sides):
        cdef cure_linking linking = cure_linking(np.max(parts) + 1, &parts[0], &radii[0],
                                                 pools_sides)
        ends = np.empty((linking.n_parts, 2), np.int32)
        links = np.empty((linking.n_parts, sizeof(cure_link) // sizeof(double)))
        cdef int32_t[:, ::1] ends_view = ends
        cdef double[:, ::1] links_view = links
        cdef size_t n_links = 0
        cdef Watch watch = Watch()
        with nogil:
            status = cure_graph_link(self.graph, &linking, <cure_link *>&links_view[0, 0],
                                     &ends_view[0, 0], &n_links, &watch.state)
        watch.check(status)
        return ends[:n_links], links[:n_links]

    def cut(self, const int32_t[::1] labels):
        with nogil:
            cut = cure_graph_cut(self.graph, &labels[0])
        return cut

    def smooth(self, labels, const int32_t[::1] sizes, spare, size_t n_rounds):
        smoothed = labels.copy()
        cdef int32_t[::1] view = smoothed
        cdef double[::1] left = spare.copy()
        cdef Watch watch = Watch()
        with nogil:
            status = cure_graph_smooth(self.graph, &view[0], left.shape[0], &sizes[0], &left[0],
                                       n_rounds, &watch.state)
        watch.check(status)
        return smoothed
