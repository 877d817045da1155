from libc.stdint cimport int32_t, uint8_t

cdef extern from "cure.h" nogil:
    enum:
        CURE_MAX_LIST, CURE_WORK_BETWEEN_CHECKS
    ctypedef bint bool
    ctypedef enum cure_status:
        CURE_OK, CURE_NO_MEMORY, CURE_INTERRUPTED
    ctypedef enum cure_vector_path:
        pass

    ctypedef struct cure_watch:
        bool (*keep_going)(void *context) noexcept
        void *context
        size_t work
        bool stopped
    ctypedef struct cure_space:
        size_t n_features
        double p
    ctypedef struct cure_lists:
        size_t length
        int32_t *neighbors
        double *gaps

    cure_vector_path cure_widest_path()
    cure_status cure_group_rows(const double *, size_t, size_t, int32_t *, int32_t *, size_t *,
                                cure_watch *)
    size_t cure_normalize_rows(const double *, size_t, size_t, double *)

