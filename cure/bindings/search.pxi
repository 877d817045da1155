# Searches among fixed points.

cdef extern from "cure.h" nogil:
    enum:
        CURE_MAX_GRID_FEATURES, CURE_MAX_SCAN_FEATURES
    ctypedef struct cure_labeling:
        double scale
        const int32_t *labels
        const double *reaches
    ctypedef struct cure_grid:
        int32_t *cells
        size_t cells_per_side
        double origin[CURE_MAX_GRID_FEATURES]
        double cells_per_unit
    ctypedef struct cure_rows:
        const void *values
        size_t count
        bool are_single
        bool are_directions
    ctypedef struct cure_index
    ctypedef struct cure_scan
    ctypedef struct cure_listing

    cure_status cure_index_build(cure_index **, cure_space, cure_vector_path, const double *,
                                 size_t, const int32_t *, cure_watch *)
    cure_status cure_index_sort(const double *, size_t, int32_t *, size_t, bool, size_t *,
                                cure_watch *)
    const int32_t *cure_index_order(const cure_index *)
    cure_status cure_index_query(const cure_index *, const double *, size_t, cure_lists *,
                                 cure_watch *)
    cure_status cure_index_list(const cure_index *, size_t, size_t, cure_lists *, cure_watch *)
    cure_status cure_index_survey(const cure_index *, const cure_labeling *, cure_grid *,
                                  cure_watch *)
    cure_status cure_index_label(const cure_index *, const cure_labeling *, const cure_grid *,
                                 const double *, size_t, int32_t *, size_t *, cure_watch *)
    cure_status cure_index_connect(const cure_index *, double, int32_t *, cure_watch *)
    cure_status cure_number_chains(int32_t *, size_t, size_t, cure_watch *)
    void cure_index_free(cure_index *)

    cure_status cure_scan_build(cure_scan **, cure_vector_path, const double *, const int32_t *,
                                size_t, size_t, cure_watch *)
    cure_status cure_scan_query(const cure_scan *, const double *, size_t, cure_lists *,
                                cure_watch *)
    cure_status cure_scan_label(const cure_scan *, const cure_labeling *, cure_rows, int32_t *,
                                size_t *, cure_watch *)
    cure_status cure_scan_connect(const cure_scan *, double, size_t, size_t, int32_t *,
                                  cure_watch *)
    void cure_scan_free(cure_scan *)

    cure_status cure_listing_start(cure_listing **, const cure_scan *, cure_lists)
    cure_status cure_listing_compare(cure_listing *, size_t, size_t, size_t, cure_watch *)
    cure_status cure_listing_finish(cure_listing *, size_t, size_t, cure_watch *)
    void cure_listing_free(cure_listing *)
    void cure_merge_lists(cure_lists *, const int32_t *, size_t, const cure_lists *)

MAX_LIST = CURE_MAX_LIST
MAX_GRID_FEATURES = CURE_MAX_GRID_FEATURES
MAX_SCAN_FEATURES = CURE_MAX_SCAN_FEATURES


def merge_lists(lists, const int32_t[::1] rows, others):
    cdef cure_lists view = view_lists(lists), others_view = view_lists(others)
    with nogil:
        cure_merge_lists(&view, &rows[0], rows.shape[0], &others_view)


cdef class Labeling:
    cdef cure_labeling labeling
    cdef object buffers

    def __cinit__(self, double scale, const int32_t[::1] labels, const double[::1] reaches):
        self.buffers = labels, reaches
        self.labeling = cure_labeling(scale, &labels[0], NULL)
        if reaches is not None:
            self.labeling.reaches = &reaches[0]


cdef class Grid:
    cdef cure_grid grid
    cdef int32_t[::1] cells


def sort_for_tree(const double[:, ::1] points, int32_t[::1] order, bool splits_once=False):
    cdef size_t split = 0
    cdef Watch watch = Watch()
    with nogil:
        status = cure_index_sort(&points[0, 0], points.shape[1], &order[0], order.shape[0],
                                 splits_once, &split, &watch.state)
    watch.check(status)
    return split


cdef class KdTree:
    cdef cure_index *index
    cdef size_t n_points

    def __cinit__(self, const double[:, ::1] points, double p, const int32_t[::1] order=None):
        cdef cure_space space = cure_space(points.shape[1], p)
        cdef const int32_t *first = NULL
        if order is not None:
            first = &order[0]
        self.n_points = points.shape[0]
        cdef Watch watch = Watch()
        with nogil:
            status = cure_index_build(&self.index, space, vector_path, &points[0, 0],
                                      points.shape[0], first, &watch.state)
        watch.check(status)

    def __dealloc__(self):
        cure_index_free(self.index)

    def order(self):
        cdef const char *order = <const char *>cure_index_order(self.index)
        return np.frombuffer(order[: self.n_points * sizeof(int32_t)], np.int32)

    def query(self, const double[:, ::1] queries, lists):
        cdef cure_lists view = view_lists(lists, CURE_MAX_LIST + 1)
        cdef Watch watch = Watch()
        with nogil:
            status = cure_index_query(self.index, &queries[0, 0], queries.shape[0], &view,
                                      &watch.state)
        watch.check(status)
        return watch.work()

    def fill_lists(self, lists, size_t share, size_t n_shares):
        cdef cure_lists view = view_lists(lists)
        cdef Watch watch = Watch()
        with nogil:
            status = cure_index_list(self.index, share, n_shares, &view, &watch.state)
        watch.check(status)

    def survey(self, Labeling labeling not None, origin, double width, size_t cells_per_side):
        cdef Grid grid = Grid()
        grid.cells = np.empty(int(cells_per_side) ** len(origin), np.int32)
        grid.grid.cells, grid.grid.cells_per_side = &grid.cells[0], cells_per_side
        grid.grid.cells_per_unit = cells_per_side / width
        for feature in range(len(origin)):
            grid.grid.origin[feature] = origin[feature]
        cdef Watch watch = Watch()
        with nogil:
            status = cure_index_survey(self.index, &labeling.labeling, &grid.grid, &watch.state)
        watch.check(status)
        return grid

    def label(self, Labeling labeling not None, const double[:, ::1] rows, int32_t[::1] labels,
              Grid grid=None):
        cdef const cure_grid *shortcut = NULL if grid is None else &grid.grid
        cdef size_t n_labeled = 0
        cdef Watch watch = Watch()
        with nogil:
            status = cure_index_label(self.index, &labeling.labeling, shortcut, &rows[0, 0],
                                      rows.shape[0], &labels[0], &n_labeled, &watch.state)
        watch.check(status)
        return n_labeled

    def connect(self, double max_gap, int32_t[::1] parents, double budget):
        cdef Watch watch = Watch(budget)
        with nogil:
            status = cure_index_connect(self.index, max_gap, &parents[0], &watch.state)
        watch.check(status)
        return status == CURE_OK


def number_chains(int32_t[:, ::1] parents):
    cdef Watch watch = Watch()
    with nogil:
        status = cure_number_chains(&parents[0, 0], parents.shape[0], parents.shape[1],
                                    &watch.state)
    watch.check(status)
    return np.array(parents[0])


cdef class Scan:
    cdef cure_scan *scan
    cdef const double[:, ::1] points
    cdef readonly object members

    def __cinit__(self, const double[:, ::1] points, members=None):
        self.points = points
        self.members = np.arange(len(points), dtype=np.int32) if members is None else members
        cdef const int32_t[::1] view = self.members
        cdef Watch watch = Watch()
        with nogil:
            status = cure_scan_build(&self.scan, vector_path, &points[0, 0], &view[0],
                                     view.shape[0], points.shape[1], &watch.state)
        watch.check(status)

    def __dealloc__(self):
        cure_scan_free(self.scan)

    def query(self, const double[:, ::1] queries, lists):
        cdef cure_lists view = view_lists(lists, CURE_MAX_LIST + 1)
        cdef Watch watch = Watch()
        with nogil:
            status = cure_scan_query(self.scan, &queries[0, 0], queries.shape[0], &view,
                                     &watch.state)
        watch.check(status)
        return watch.work()

    def label(self, Labeling labeling not None, rows, int32_t[::1] labels,
              bint are_directions=False):
        cdef const float[:, ::1] singles
        cdef const double[:, ::1] doubles
        cdef cure_rows view = cure_rows(NULL, len(rows), rows.dtype == np.float32, are_directions)
        if view.are_single:
            singles = rows
            view.values = &singles[0, 0]
        else:
            doubles = rows
            view.values = &doubles[0, 0]
        cdef size_t n_labeled = 0
        cdef Watch watch = Watch()
        with nogil:
            status = cure_scan_label(self.scan, &labeling.labeling, view, &labels[0], &n_labeled,
                                     &watch.state)
        watch.check(status)
        return n_labeled

    def connect(self, double max_gap, int32_t[::1] parents, size_t share, size_t n_shares):
        cdef Watch watch = Watch()
        with nogil:
            status = cure_scan_connect(self.scan, max_gap, share, n_shares, &parents[0],
                                       &watch.state)
        watch.check(status)


cdef class Listing:
    cdef cure_listing *listing
    cdef size_t n_parts
    cdef object borrowed

    def __cinit__(self, Scan scan not None, lists, size_t n_parts):
        self.borrowed, self.n_parts = (scan, lists), n_parts
        cdef Watch watch = Watch()
        watch.check(cure_listing_start(&self.listing, scan.scan, view_lists(lists)))

    def __dealloc__(self):
        cure_listing_free(self.listing)

    def compare(self, size_t part, size_t other):
        cdef Watch watch = Watch()
        with nogil:
            status = cure_listing_compare(self.listing, part, other, self.n_parts, &watch.state)
        watch.check(status)

    def finish(self, size_t part):
        cdef Watch watch = Watch()
        with nogil:
            status = cure_listing_finish(self.listing, part, self.n_parts, &watch.state)
        watch.check(status)
