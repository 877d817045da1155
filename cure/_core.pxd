from libc.stdint cimport int32_t, uint8_t

cdef extern from "cure.h" nogil:
    ctypedef bint bool
    ctypedef enum cure_status:
        CURE_OK, CURE_NO_MEMORY, CURE_INTERRUPTED
    ctypedef enum cure_vector_path:
        pass
    enum:
        CURE_MAX_GRID_FEATURES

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
    ctypedef struct cure_rules:
        size_t n_representatives
        double shrink
        bool keep_members
    ctypedef struct cure_clusters:
        size_t count
        int32_t *sizes
        double *means
        int32_t *n_members
        double *members
    ctypedef struct cure_part:
        const double *merges
        size_t n_leaves, n_merges
        int32_t *nodes
        size_t n_done
    ctypedef struct cure_labeling:
        double scale
        const int32_t *labels
        const double *reaches
    ctypedef struct cure_grid:
        int32_t *cells
        size_t cells_per_side
        double origin[CURE_MAX_GRID_FEATURES]
        double cells_per_unit
    ctypedef struct cure_merger
    ctypedef struct cure_index
    ctypedef struct cure_graph

    cure_vector_path cure_widest_path()
    cure_status cure_group_rows(const double *, size_t, size_t, int32_t *, int32_t *, size_t *,
                                cure_watch *)
    size_t cure_normalize_rows(const double *, size_t, size_t, double *)

    cure_status cure_interleave(cure_part *, size_t, size_t, double *, size_t *, cure_watch *)

    cure_status cure_merger_start(cure_merger **, cure_space, cure_rules, cure_vector_path,
                                  const cure_clusters *, cure_watch *)
    cure_status cure_merger_prepare(cure_merger *, size_t, size_t, cure_watch *)
    void cure_merger_borrow(cure_merger *, const cure_lists *)
    cure_status cure_merger_advance(cure_merger *, size_t, double, double *, cure_watch *)
    size_t cure_merger_n_clusters(const cure_merger *)
    size_t cure_merger_n_members(const cure_merger *)
    void cure_merger_read(const cure_merger *, cure_clusters *)
    void cure_merger_free(cure_merger *)
    void cure_label_nodes(const double *, size_t, size_t, const uint8_t *, int32_t *)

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

    cure_status cure_graph_build(cure_graph **, const int32_t *, const double *, size_t, size_t,
                                 double, cure_watch *)
    cure_status cure_graph_flood(const cure_graph *, int32_t *, cure_watch *)
    void cure_graph_measure(const cure_graph *, const int32_t *, size_t, double *, double *)
    cure_status cure_graph_smooth(const cure_graph *, int32_t *, size_t, cure_watch *)
    void cure_graph_free(cure_graph *)
