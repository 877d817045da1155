# cython: language_level=3, auto_pickle=False, show_performance_hints=False
"""The only caller of csrc. It passes contiguous buffers and releases the GIL; callers validate.

csrc/cure.h gives the preconditions, and the .pyi files say what each name does.
"""

import threading
from concurrent.futures import CancelledError

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY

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
    cdef size_t n_checks
    cdef double budget  # More work than this also ends the call, but is no error.

    def __cinit__(self, double budget=INFINITY):
        self.budget = budget
        self.state = cure_watch(keep_going, <void *>self, 0, False)
        raise_if_stopped()

    cdef check(self, cure_status status):
        if status == CURE_NO_MEMORY:
            raise MemoryError("Not enough memory to cluster these rows; use a smaller sample.")
        if status == CURE_INTERRUPTED and self.error is not None:
            # Keeping the error would tie the caller's frames into a reference cycle.
            error, self.error = self.error, None
            raise error

    cdef double work(self):
        """What the call cost, in rough nanoseconds. Unlike a clock, it is the same every time."""
        return <double>self.n_checks * <int>CURE_WORK_BETWEEN_CHECKS + self.state.work


cpdef raise_if_stopped():
    PyErr_CheckSignals()
    stop = getattr(this_thread, "stop", None)
    if stop is not None and stop.is_set():
        raise CancelledError


cdef bool keep_going(void *watch) noexcept with gil:
    (<Watch>watch).n_checks += 1
    try:
        raise_if_stopped()
    except BaseException as error:
        (<Watch>watch).error = error
        return False
    return (<Watch>watch).work() <= (<Watch>watch).budget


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


cdef cure_lists view_lists(lists, int longest=CURE_MAX_LIST) except *:
    cdef const int32_t[:, ::1] neighbors = lists.neighbors
    cdef const double[:, ::1] gaps = lists.gaps
    if not 1 <= neighbors.shape[1] <= longest:
        raise ValueError(f"A list holds 1 to {longest} neighbours, not {neighbors.shape[1]}.")
    return cure_lists(neighbors.shape[1], <int32_t *>&neighbors[0, 0], <double *>&gaps[0, 0])


include "bindings/merge.pxi"
include "bindings/search.pxi"
include "bindings/graph.pxi"
