"""`linkage` and `cut`: against other libraries, and on hard input."""

import math
from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from sklearn.metrics.pairwise import haversine_distances

import cure
from cure.settings import MAX_REPRESENTATIVES

each_exponent = pytest.mark.parametrize("p", [1, 2, 3, math.inf])


@pytest.fixture
def X(rng):
    return rng.normal(size=(120, 3))


def lp_linkage(X, p, **options):
    return cure.linkage(X, metric="minkowski", p=p, **options)


def groups(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in set(labels)}


# Other libraries


@pytest.mark.parametrize("n_features", [1, 2, 20])
def test_full_shrink_is_centroid_linkage(rng, n_features):
    X = rng.normal(size=(1000, n_features))
    assert_allclose(cure.linkage(X, shrink=1), hierarchy.linkage(X, "centroid"), rtol=1e-8)


@pytest.mark.parametrize(
    ("metric", "p", "distances"),
    [
        ("euclidean", 2, pdist),
        ("manhattan", 2, lambda X: pdist(X, "cityblock")),
        ("chebyshev", 2, lambda X: pdist(X, "chebyshev")),
        ("minkowski", 3.5, lambda X: pdist(X, "minkowski", p=3.5)),
        ("cosine", 2, lambda X: pdist(X, "cosine")),
        ("haversine", 2, lambda X: haversine_distances(X)[np.triu_indices(len(X), 1)]),
    ],
)
def test_no_shrink_and_all_points_is_single_linkage(rng, metric, p, distances):
    X = rng.uniform(-1.5, 1.5, (300, 2 if metric == "haversine" else 3))
    Z = cure.linkage(X, n_representatives=len(X), shrink=0, metric=metric, p=p)
    assert_allclose(Z, hierarchy.linkage(distances(X), "single"), rtol=1e-8)


@pytest.fixture
def peer():
    module = pytest.importorskip("pyclustering.cluster.cure")
    with suppress(OSError):
        if module.ccore_library.workable():
            return module
    pytest.skip("pyclustering's C++ core does not load, and its Python misorders its queue")


@pytest.mark.parametrize(("c", "shrink"), [(2, 0.7), (5, 0.5), (10, 0.3), (20, 0.05)])
@pytest.mark.parametrize("n_features", [2, 5])
def test_partitions_are_those_of_pyclustering(peer, rng, c, shrink, n_features):
    X = rng.normal(size=(300, n_features))
    Z = cure.linkage(X, n_representatives=c, shrink=shrink)
    for k in (2, 7, 40):
        expected = peer.cure(X.tolist(), k, c, shrink, ccore=True).process().get_clusters()
        assert groups(cure.cut(Z, k)) == set(map(frozenset, expected))


# Hard input


@each_exponent
@pytest.mark.parametrize("exponent", [-1000, -500, -1, 37, 500, 1000])
def test_a_power_of_two_scales_the_heights_and_nothing_else(X, p, exponent):
    X = np.round(X * 8)  # With ties, which any rounding would break differently.
    expected = lp_linkage(X, p) * [1, 1, 2.0**exponent, 1]
    assert_array_equal(lp_linkage(X * 2.0**exponent, p), expected)


@each_exponent
@pytest.mark.parametrize(("factor", "offset"), [(1e200, 0), (1e-200, 0), (1, 1e9)])
def test_huge_tiny_and_shifted_values(X, p, factor, offset):
    expected = lp_linkage(X, p) * [1, 1, factor, 1]
    assert_allclose(lp_linkage(X * factor + offset, p), expected, rtol=1e-5 if offset else 1e-12)


def test_subnormal_values():
    Z = cure.linkage(np.array([[0], [1], [4], [12]]) * 5e-324, shrink=0)
    assert (Z[:, 2] / 5e-324).tolist() == [1, 3, 8]


@each_exponent
@pytest.mark.parametrize("constant", [0, 0.1, -1e100])
def test_a_constant_column_changes_nothing(X, p, constant):
    assert_array_equal(lp_linkage(np.insert(X, 1, constant, axis=1), p), lp_linkage(X, p))


def test_one_row():
    Z = cure.linkage([[1, 2]])
    assert Z.shape == (0, 4)
    assert cure.cut(Z, 1).tolist() == cure.cut(Z, distance_threshold=0).tolist() == [0]


def test_identical_rows(X):
    assert cure.linkage(np.zeros((3, 2))).tolist() == [[0, 1, 0, 2], [3, 2, 0, 3]]
    assert hierarchy.is_valid_linkage(cure.linkage(X.round()))


CONTAINERS = {
    "lists": lambda X: X.tolist(),
    "int8": lambda X: X.astype(np.int8),
    "uint64": lambda X: X.astype(np.uint64),
    "bool": lambda X: X.astype(bool),
    "float32": lambda X: X.astype(np.float32),
    "object": lambda X: X.astype(object),
    "big-endian": lambda X: X.astype(">f8"),
    "strided": lambda X: X[::-1].repeat(2, axis=1)[::-1, ::2],
    "Fortran": np.asfortranarray,
    "read-only": lambda X: np.frombuffer(X.tobytes()).reshape(X.shape),
    "unaligned": lambda X: np.frombuffer(b"." + X.tobytes(), offset=1).reshape(X.shape),
    "nothing masked": np.ma.masked_invalid,
    "pandas": lambda X: pytest.importorskip("pandas").DataFrame(X).astype({0: bool, 1: "Int64"}),
    "Polars": lambda X: pytest.importorskip("polars").DataFrame(X).cast({"column_0": bool}),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_the_container_changes_nothing(rng, container):
    X = rng.integers(2, size=(60, 7)).astype(float)
    assert_array_equal(cure.linkage(CONTAINERS[container](X)), cure.linkage(X), strict=True)


def test_input_is_left_unchanged(X):
    rows, Z = X.copy(), cure.linkage(X)
    merges = Z.copy()
    cure.cut(Z, 3)
    assert_array_equal(X, rows)
    assert_array_equal(Z, merges)


@pytest.mark.parametrize("p", [1e4, 1e300])
@pytest.mark.parametrize("factor", [1e-200, 1, 1e200])
def test_a_large_exponent_tends_to_chebyshev(X, p, factor):
    options = {"shrink": 0, "n_representatives": len(X)}
    expected = cure.linkage(X * factor, metric="chebyshev", **options)
    assert_allclose(lp_linkage(X * factor, p, **options)[:, 2], expected[:, 2], rtol=2 / 1e4)


@each_exponent
def test_one_wild_value_does_not_flatten_the_rest(X, p):
    Z = lp_linkage(np.vstack([X, [0, 1e250, 0]]), p)
    assert_array_equal(Z[:-1, 2:], lp_linkage(X, p)[:, 2:])
    assert_allclose(Z[-1], [len(X), 2 * len(X) - 1, 1e250, len(X) + 1])


@pytest.mark.parametrize("X", [[[1e300], [1e-300], [2e-300]], [[-1.7e308], [1.7e308]]])
def test_a_range_too_wide_for_float64_is_refused(X):
    with pytest.raises(ValueError, match="too wide"):
        cure.linkage(X)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "haversine"])
@pytest.mark.parametrize(
    ("value", "name"), [(math.nan, "NaN"), (-math.inf, "infinity"), (np.ma.masked, ".*masked")]
)
def test_the_first_bad_row_is_named(rng, metric, value, name):
    X = np.ma.array(rng.random((50, 2)))
    X[[17, 40], 1] = value
    with pytest.raises(ValueError, match=f"Row 17 contains {name}"):
        cure.linkage(X if value is np.ma.masked else X.data, metric=metric)


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        ([], "no rows"),
        (np.empty((0, 2)), "no rows"),
        (np.empty((3, 0)), "0 feature"),
        ([1, 2, 3], "1-D"),
        (np.ones((2, 2, 2)), "3-D"),
        ([[1, 2], [3]], "ragged"),
        (sparse.csr_array(np.eye(3)), "Sparse"),
        ([[1j], [2]], "Complex"),
        ([["1"], ["2"]], "text"),
        (np.array([[1], ["2"]], object), "text"),
    ],
)
def test_input_that_is_no_matrix_of_numbers_is_refused(X, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        cure.linkage(X)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n_representatives", [0, 2.5, True, MAX_REPRESENTATIVES + 1, 2**64]),
        ("shrink", [-0.1, 1.1, math.nan, "auto"]),
        ("metric", ["precomputed", None]),
        ("p", [0.5, math.nan, 3]),
        ("scatter_from", ["all"]),
        ("n_jobs", [0, 1.5]),
    ],
)
def test_a_bad_parameter_is_named(X, name, values):
    for value in values:
        with pytest.raises((ValueError, TypeError), match=f"^{name}"):
            cure.linkage(X, **{name: value})


# Cutting


@pytest.fixture
def Z(X):
    Z = cure.linkage(X, shrink=0.9)
    assert not hierarchy.is_monotonic(Z)
    return Z


def test_cut_gives_exactly_k_clusters_despite_inversions(Z):
    merge_rank = np.arange(len(Z), dtype=float)
    for k in range(1, len(Z) + 2):
        labels = cure.cut(Z, k)
        assert labels.dtype == np.int32
        assert np.unique(labels).tolist() == list(range(k))
        assert (np.diff(np.bincount(labels)) <= 0).all()
        if k < len(Z):  # SciPy always makes the first merge.
            expected = hierarchy.fcluster(Z, k, "maxclust_monocrit", monocrit=merge_rank)
            assert groups(labels) == groups(expected)


def test_a_threshold_stops_at_the_first_merge_above_it(Z):
    for threshold in [0, math.inf, *Z[:, 2], *np.nextafter(Z[:, 2], 0)]:
        n_merges = next((i for i, height in enumerate(Z[:, 2]) if height > threshold), len(Z))
        expected = cure.cut(Z, len(Z) + 1 - n_merges)
        assert_array_equal(cure.cut(Z, distance_threshold=threshold), expected)


def test_small_clusters_are_outliers():
    Z = cure.linkage([[100], [0], [1], [10], [11], [12]])
    assert cure.cut(Z, 2).tolist() == [1, 0, 0, 0, 0, 0]
    assert cure.cut(Z, 2, min_cluster_size=2).tolist() == [-1, 1, 1, 0, 0, 0]
    assert cure.cut(Z, distance_threshold=5, min_cluster_size=3).tolist() == [-1, -1, -1, 0, 0, 0]


@pytest.mark.parametrize(
    ("Z", "cause"),
    [
        ([0, 1, 1, 2], "shape"),
        ([[0, 1, 1]], "shape"),
        ([["0", "1", "1", "2"]], "real numbers"),
        ([[0, 1, math.nan, 2]], "Row 0 .* NaN"),
        ([[0, 1, -1, 2]], "Row 0 .* negative height"),
        ([[-1, 1, 1, 2]], "Row 0 .* does not exist"),
        ([[0, 0.5, 1, 2]], "Row 0 .* does not exist"),
        ([[0, 1, 1, 2], [2, 4, 1, 3]], "Row 1 .* does not exist"),
        ([[0, 1e300, 1, 2]], "Row 0 .* does not exist"),
        ([[0, 0, 1, 2]], "merged twice"),
        ([[0, 1, 1, 2], [1, 2, 1, 2]], "merged twice"),
        ([[0, 1, 1, 2], [2, 3, 1, 4]], "Row 1 .* wrong size"),
    ],
)
def test_cut_refuses_a_malformed_matrix(Z, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        cure.cut(Z, 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "exactly one"),
        ({"n_clusters": 2, "distance_threshold": 1}, "exactly one"),
        ({"n_clusters": 0}, "n_clusters"),
        ({"n_clusters": 121}, "n_clusters.*120.*121"),
        ({"distance_threshold": math.nan}, "distance_threshold"),
        ({"n_clusters": 2, "min_cluster_size": 0}, "min_cluster_size"),
        ({"n_clusters": 2, "min_cluster_size": 61}, "never has"),
    ],
)
def test_cut_refuses_what_it_cannot_meet(Z, options, cause):
    with pytest.raises(ValueError, match=cause):
        cure.cut(Z, **options)
