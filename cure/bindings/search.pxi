# Searches among fixed points.

cdef extern from "cure.h" nogil:
    enum:
        CURE_MAX_GRID_FEATURES, CURE_MAX_LIST
    ctypedef struct cure_labeling:
        double scale
        const int32_t *labels
        const double *reaches
    ctypedef struct cure_grid:
        int32_t *cells
        size_t cells_per_side
        double origin[CURE_MAX_GRID_FEATURES]
        double cells_per_unit
    ctypedef struct cure_index

    cure_status cure_index_build(cure_index **, cure_space, cure_vector_path, const double *,
                                 size_t, cure_watch *)
    const int32_t *cure_index_order(const cure_index *)
    cure_status cure_index_nearest(const cure_index *, const double *, size_t, int32_t *, double *,
                                   cure_watch *)
    cure_status cure_index_list(const cure_index *, size_t, size_t, cure_lists *, cure_watch *)
    cure_status cure_index_survey(const cure_index *, const cure_labeling *, cure_grid *,
                                  cure_watch *)
    cure_status cure_index_label(const cure_index *, const cure_labeling *, const cure_grid *,
                                 const double *, size_t, int32_t *, size_t *, cure_watch *)
    void cure_index_free(cure_index *)

MAX_GRID_FEATURES = CURE_MAX_GRID_FEATURES


cdef class Index:
    cdef cure_index *index
    cdef size_t n_points

    def __cinit__(self, const double[:, ::1] points, double p):
        cdef cure_space space = cure_space(points.shape[1], p)
        self.n_points = points.shape[0]
        cdef Watch watch = Watch()
        with nogil:
            status = cure_index_build(&self.index, space, vector_path, &points[0, 0],
                                      points.shape[0], &watch.state)
        watch.check(status)

    def __dealloc__(self):
        cure_index_free(self.index)

    def order(self):
        cdef const char *order = <const char *>cure_index_order(self.index)
        return np.frombuffer(order[: self.n_points * sizeof(int32_t)], np.int32)

    def nearest(self, const double[:, ::1] queries):
        nearest, distances = np.empty(len(queries), np.int32), np.empty(len(queries))
        cdef int32_t[::1] nearest_view = nearest
        cdef double[::1] distances_view = distances
        cdef Watch watch = Watch()
        with nogil:
            status = cure_index_nearest(self.index, &queries[0, 0], queries.shape[0],
                                        &nearest_view[0], &distances_view[0], &watch.state)
        watch.check(status)
        return nearest, distances

    def fill_lists(self, lists, size_t share, size_t n_shares):
        cdef cure_lists view = view_lists(lists)
        cdef Watch watch = Watch()
        with nogil:
            status = cure_index_list(self.index, share, n_shares, &view, &watch.state)
        watch.check(status)


cdef class Grid:
    cdef cure_grid grid
    cdef int32_t[::1] cells


cdef class Labeling:
    cdef Index points
    cdef cure_labeling labeling
    cdef object buffers

    def __cinit__(self, Index points not None, double scale, const int32_t[::1] labels,
                  const double[::1] reaches):
        self.points, self.buffers = points, (labels, reaches)
        self.labeling = cure_labeling(scale, &labels[0], NULL)
        if reaches is not None:
            self.labeling.reaches = &reaches[0]

    def survey(self, origin, double width, size_t cells_per_side):
        cdef Grid grid = Grid()
        grid.cells = np.empty(int(cells_per_side) ** len(origin), np.int32)
        grid.grid.cells, grid.grid.cells_per_side = &grid.cells[0], cells_per_side
        grid.grid.cells_per_unit = cells_per_side / width
        for feature in range(len(origin)):
            grid.grid.origin[feature] = origin[feature]
        cdef Watch watch = Watch()
        with nogil:
            status = cure_index_survey(self.points.index, &self.labeling, &grid.grid, &watch.state)
        watch.check(status)
        return grid

    def label(self, const double[:, ::1] rows, int32_t[::1] labels, Grid grid):
        cdef const cure_grid *shortcut = NULL if grid is None else &grid.grid
        cdef size_t n_labeled = 0
        cdef Watch watch = Watch()
        with nogil:
            status = cure_index_label(self.points.index, &self.labeling, shortcut, &rows[0, 0],
                                      rows.shape[0], &labels[0], &n_labeled, &watch.state)
        watch.check(status)
        return n_labeled
