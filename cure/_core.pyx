# cython: language_level=3, auto_pickle=False, show_performance_hints=False
"""The only door to csrc. It passes contiguous buffers and releases the GIL; callers validate.

csrc/cure.h gives the preconditions, and _core.pyi says what each name does.
"""

import threading
from concurrent.futures import CancelledError

import numpy as np

from cpython.exc cimport PyErr_CheckSignals

MAX_GRID_FEATURES = CURE_MAX_GRID_FEATURES
VECTOR_PATHS = ("portable", "avx2", "avx512")[: <int>cure_widest_path() + 1]

cdef cure_vector_path vector_path = cure_widest_path()
cdef object this_thread = threading.local()


def use_vector_path(name):
    global vector_path
    vector_path = <cure_vector_path><int>VECTOR_PATHS.index(name)


def stop_this_thread_on(event):
    this_thread.stop = event


cdef class Watch:
    """Lets Ctrl-C or a stop event end one call, and turns its status into an exception."""

    cdef cure_watch state
    cdef object error

    def __cinit__(self):
        self.state = cure_watch(keep_going, <void *>self, 0, False)
        raise_if_stopped()

    cdef check(self, cure_status status):
        if status == CURE_NO_MEMORY:
            raise MemoryError("Not enough memory to cluster these rows; use a smaller sample.")
        if status == CURE_INTERRUPTED:
            # Keeping the error would tie the caller's frames into a reference cycle.
            error, self.error = self.error, None
            raise error


cpdef raise_if_stopped():
    PyErr_CheckSignals()
    stop = getattr(this_thread, "stop", None)
    if stop is not None and stop.is_set():
        raise CancelledError


cdef bool keep_going(void *watch) noexcept with gil:
    try:
        raise_if_stopped()
    except BaseException as error:
        (<Watch>watch).error = error
        return False
    return True


def group_rows(const double[:, ::1] rows):
    groups, first_rows = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32)
    cdef int32_t[::1] groups_view = groups, first_rows_view = first_rows
    cdef size_t n_groups = 0
    cdef Watch watch = Watch()
    with nogil:
        status = cure_group_rows(&rows[0, 0], rows.shape[0], rows.shape[1], &groups_view[0],
                                 &first_rows_view[0], &n_groups, &watch.state)
    watch.check(status)
    return groups, first_rows[:n_groups]


def normalize_rows(const double[:, ::1] rows):
    unit_rows = np.empty((rows.shape[0], rows.shape[1]))
    cdef double[:, ::1] view = unit_rows
    with nogil:
        n_normalized = cure_normalize_rows(&rows[0, 0], rows.shape[0], rows.shape[1], &view[0, 0])
    return unit_rows[:n_normalized]


def label_leaves(const double[:, ::1] merges, size_t n_leaves, const uint8_t[::1] undone=None):
    labels = np.empty(n_leaves + len(merges), np.int32)
    cdef int32_t[::1] view = labels
    cdef const double *first_merge = NULL
    cdef const uint8_t *flags = NULL
    if len(merges):
        first_merge = &merges[0, 0]
        if undone is not None:
            flags = &undone[0]
    with nogil:
        cure_label_nodes(first_merge, merges.shape[0], n_leaves, flags, &view[0])
    return labels[:n_leaves]


cdef cure_part view_part(const double[:, ::1] merges, int32_t[::1] nodes):
    cdef const double *first_merge = &merges[0, 0] if len(merges) else NULL
    return cure_part(first_merge, len(nodes) - len(merges), len(merges), &nodes[0], 0)


def interleave(parts, size_t n_leaves):
    cdef size_t n_parts = len(parts), n_merges = 0
    cdef uint8_t[::1] memory = np.empty(n_parts * sizeof(cure_part), np.uint8)
    cdef cure_part *views = <cure_part *>&memory[0]
    numbers = [np.pad(leaves, (0, len(own_merges))) for own_merges, leaves in parts]
    for i, (own_merges, _) in enumerate(parts):
        views[i] = view_part(own_merges, numbers[i])
    merges = np.empty((n_leaves, 4))
    cdef double[:, ::1] view = merges
    cdef Watch watch = Watch()
    with nogil:
        status = cure_interleave(views, n_parts, n_leaves, &view[0, 0], &n_merges, &watch.state)
    watch.check(status)
    return merges[:n_merges], numbers


cdef cure_clusters view_clusters(const int32_t[::1] sizes, const double[:, ::1] means,
                                 const int32_t[::1] n_members, const double[:, ::1] members):
    cdef cure_clusters view = cure_clusters(len(sizes), <int32_t *>&sizes[0],
                                            <double *>&means[0, 0], NULL, NULL)
    if &members[0, 0] != &means[0, 0]:  # Points are their own members.
        view.n_members, view.members = <int32_t *>&n_members[0], <double *>&members[0, 0]
    return view


cdef cure_lists view_lists(lists):
    cdef const int32_t[:, ::1] neighbors = lists.neighbors
    cdef const double[:, ::1] gaps = lists.gaps
    return cure_lists(neighbors.shape[1], <int32_t *>&neighbors[0, 0], <double *>&gaps[0, 0])


cdef class Merger:
    cdef cure_merger *merger
    cdef size_t n_features
    cdef object all_merges, lists

    def __cinit__(self, clusters, rules):
        cdef cure_clusters view = view_clusters(clusters.sizes, clusters.means, clusters.n_members,
                                                clusters.members)
        self.n_features = clusters.means.shape[1]
        self.all_merges = np.empty((view.count, 4))
        cdef cure_space space = cure_space(self.n_features, rules.p)
        cdef cure_rules core_rules = cure_rules(rules.n_representatives, rules.shrink,
                                                rules.scatter_from == "members")
        cdef Watch watch = Watch()
        with nogil:
            status = cure_merger_start(&self.merger, space, core_rules, vector_path, &view,
                                       &watch.state)
        watch.check(status)

    def __dealloc__(self):
        cure_merger_free(self.merger)

    def prepare(self, size_t share, size_t n_shares):
        cdef Watch watch = Watch()
        with nogil:
            status = cure_merger_prepare(self.merger, share, n_shares, &watch.state)
        watch.check(status)

    def borrow(self, lists):
        cdef cure_lists view = view_lists(lists)
        self.lists = lists
        with nogil:
            cure_merger_borrow(self.merger, &view)

    def advance(self, size_t n_clusters, double max_gap):
        cdef double[:, ::1] merges = self.all_merges
        cdef Watch watch = Watch()
        with nogil:
            status = cure_merger_advance(self.merger, n_clusters, max_gap, &merges[0, 0],
                                         &watch.state)
        watch.check(status)
        return self.all_merges[: len(merges) - cure_merger_n_clusters(self.merger)]

    def read(self):
        count = cure_merger_n_clusters(self.merger)
        sizes, n_members = np.empty(count, np.int32), np.empty(count, np.int32)
        means = np.empty((count, self.n_features))
        members = np.empty((cure_merger_n_members(self.merger), self.n_features))
        cdef cure_clusters view = view_clusters(sizes, means, n_members, members)
        with nogil:
            cure_merger_read(self.merger, &view)
        return sizes, means, n_members, members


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
