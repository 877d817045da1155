# The neighbour graph.

cdef extern from "cure.h" nogil:
    ctypedef struct cure_graph

    cure_status cure_graph_build(cure_graph **, const int32_t *, const double *, size_t, size_t,
                                 double, cure_watch *)
    cure_status cure_graph_flood(const cure_graph *, int32_t *, cure_watch *)
    void cure_graph_measure(const cure_graph *, const int32_t *, size_t, double *, double *)
    cure_status cure_graph_smooth(const cure_graph *, int32_t *, size_t, cure_watch *)
    void cure_graph_free(cure_graph *)


cdef class Graph:
    cdef cure_graph *graph

    def __cinit__(self, const int32_t[:, ::1] neighbors, const double[:, ::1] distances,
                  double spacing):
        cdef Watch watch = Watch()
        with nogil:
            status = cure_graph_build(&self.graph, &neighbors[0, 0], &distances[0, 0],
                                      neighbors.shape[0], neighbors.shape[1], spacing, &watch.state)
        watch.check(status)

    def __dealloc__(self):
        cure_graph_free(self.graph)

    def flood(self, labels):
        flooded = labels.copy()
        cdef int32_t[::1] view = flooded
        cdef Watch watch = Watch()
        with nogil:
            status = cure_graph_flood(self.graph, &view[0], &watch.state)
        watch.check(status)
        return flooded

    def smooth(self, labels, size_t n_clusters):
        smoothed = labels.copy()
        cdef int32_t[::1] view = smoothed
        cdef Watch watch = Watch()
        with nogil:
            status = cure_graph_smooth(self.graph, &view[0], n_clusters, &watch.state)
        watch.check(status)
        return smoothed

    def measure(self, const int32_t[::1] labels, size_t n_clusters):
        totals = np.empty((2, n_clusters))
        cdef double[:, ::1] view = totals
        with nogil:
            cure_graph_measure(self.graph, &labels[0], n_clusters, &view[0, 0], &view[1, 0])
        return totals[0], totals[1]
