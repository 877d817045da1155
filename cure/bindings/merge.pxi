# The merge loop, and its trees.

cdef extern from "cure.h" nogil:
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
    ctypedef enum cure_strategy:
        CURE_CHOOSE
    ctypedef struct cure_problem:
        cure_space space
        cure_rules rules
        cure_vector_path path
        cure_strategy strategy
        size_t spare_bytes
        cure_clusters clusters
    ctypedef struct cure_slab:
        const double *merges
        size_t n_leaves, n_merges
        int32_t *nodes
        size_t n_done
    ctypedef struct cure_merger

    cure_status cure_interleave(cure_slab *, size_t, size_t, double *, size_t *, cure_watch *)

    cure_status cure_represent(const cure_problem *, double *, cure_watch *)
    cure_status cure_merger_start(cure_merger **, const cure_problem *, cure_watch *)
    size_t cure_merger_n_stages(const cure_merger *)
    cure_status cure_merger_prepare(cure_merger *, size_t, size_t, size_t, cure_watch *)
    bool cure_merger_wants_lists(const cure_merger *)
    void cure_merger_borrow(cure_merger *, const cure_lists *)
    cure_status cure_merger_advance(cure_merger *, size_t, double, double *, cure_watch *)
    size_t cure_merger_n_clusters(const cure_merger *)
    size_t cure_merger_n_members(const cure_merger *)
    void cure_merger_read(const cure_merger *, cure_clusters *)
    void cure_merger_free(cure_merger *)
    void cure_label_nodes(const double *, size_t, size_t, int32_t *)


STRATEGIES = ("choose", "descend", "sweep", "matrix")

cdef cure_strategy strategy = CURE_CHOOSE


def use_strategy(name):
    global strategy
    strategy = <cure_strategy><int>STRATEGIES.index(name)


def label_leaves(const double[:, ::1] merges, size_t n_leaves):
    labels = np.empty(n_leaves + len(merges), np.int32)
    cdef int32_t[::1] view = labels
    cdef const double *first_merge = &merges[0, 0] if len(merges) else NULL
    with nogil:
        cure_label_nodes(first_merge, merges.shape[0], n_leaves, &view[0])
    return labels[:n_leaves]


cdef cure_slab view_slab(const double[:, ::1] merges, int32_t[::1] nodes):
    cdef const double *first_merge = &merges[0, 0] if len(merges) else NULL
    return cure_slab(first_merge, len(nodes) - len(merges), len(merges), &nodes[0], 0)


def interleave(slabs, size_t n_leaves):
    cdef size_t n_slabs = len(slabs), n_merges = 0
    cdef uint8_t[::1] memory = np.empty(n_slabs * sizeof(cure_slab), np.uint8)
    cdef cure_slab *views = <cure_slab *>&memory[0]
    numbers = [np.pad(leaves, (0, len(own_merges))) for own_merges, leaves in slabs]
    for i, (own_merges, _) in enumerate(slabs):
        views[i] = view_slab(own_merges, numbers[i])
    merges = np.empty((n_leaves, 4))
    cdef double[:, ::1] view = merges
    cdef Watch watch = Watch()
    with nogil:
        status = cure_interleave(views, n_slabs, n_leaves, &view[0, 0], &n_merges, &watch.state)
    watch.check(status)
    return merges[:n_merges], numbers


cdef cure_clusters view_clusters(const int32_t[::1] sizes, const double[:, ::1] means,
                                 const int32_t[::1] n_members, const double[:, ::1] members):
    cdef cure_clusters view = cure_clusters(len(sizes), <int32_t *>&sizes[0],
                                            <double *>&means[0, 0], NULL, NULL)
    if &members[0, 0] != &means[0, 0]:  # Points are their own members.
        view.n_members, view.members = <int32_t *>&n_members[0], <double *>&members[0, 0]
    return view


cdef cure_problem view_problem(clusters, rules, size_t spare_bytes):
    return cure_problem(
        cure_space(clusters.means.shape[1], rules.p),
        cure_rules(rules.n_representatives, rules.shrink, rules.scatter_from == "members"),
        vector_path,
        strategy,
        spare_bytes,
        view_clusters(clusters.sizes, clusters.means, clusters.n_members, clusters.members),
    )


def represent(clusters, rules):
    cdef cure_problem problem = view_problem(clusters, rules, 0)
    counts = np.minimum(clusters.n_members, min(rules.n_representatives, len(clusters.members)))
    representatives = np.empty((counts.sum(), problem.space.n_features))
    cdef double[:, ::1] view = representatives
    cdef Watch watch = Watch()
    with nogil:
        status = cure_represent(&problem, &view[0, 0], &watch.state)
    watch.check(status)
    return representatives, counts


cdef class Merger:
    cdef cure_merger *merger
    cdef object all_merges, means, lists  # The core may go on reading all three.

    def __cinit__(self, clusters, rules, size_t spare_bytes):
        cdef cure_problem problem = view_problem(clusters, rules, spare_bytes)
        self.means = clusters.means
        self.all_merges = np.empty((len(clusters), 4))
        cdef Watch watch = Watch()
        with nogil:
            status = cure_merger_start(&self.merger, &problem, &watch.state)
        watch.check(status)

    def __dealloc__(self):
        cure_merger_free(self.merger)

    @property
    def n_stages(self):
        return cure_merger_n_stages(self.merger)

    def prepare(self, size_t stage, size_t n_shares, size_t share):
        cdef Watch watch = Watch()
        with nogil:
            status = cure_merger_prepare(self.merger, stage, share, n_shares, &watch.state)
        watch.check(status)

    @property
    def wants_lists(self):
        return cure_merger_wants_lists(self.merger)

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
        means = np.empty((count, self.means.shape[1]))
        members = np.empty((cure_merger_n_members(self.merger), self.means.shape[1]))
        cdef cure_clusters view = view_clusters(sizes, means, n_members, members)
        with nogil:
            cure_merger_read(self.merger, &view)
        return sizes, means, n_members, members
