"""The compiled core equals the reference, or brute force, bit for bit and ties included."""

import math
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import asdict
from threading import Event
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

import cure
from cure import _core, reference
from cure.clusters import SCATTER_SOURCES, Clusters, Rules, agglomerate
from cure.execution import Execution
from cure.neighbors import list_neighbors

LAYOUTS = {
    "normal": lambda rng, n, d: rng.normal(size=(n, d)),
    "heavy tails": lambda rng, n, d: rng.standard_cauchy((n, d)),
    "blobs": lambda rng, n, d: rng.normal(size=(n, d)) + 9 * rng.integers(4, size=(n, 1)),
    "repeats": lambda rng, n, d: rng.choice(rng.normal(size=(1 + n // 2, d)), n),
    "grid": lambda rng, n, d: 1.0 * rng.integers(2 + (1.5 * n) ** (1 / d), size=(n, d)),
    "far grid": lambda rng, n, d: 1e15 + rng.integers(2 + n ** (1 / d), size=(n, d)) / 8,
    "line": lambda rng, n, d: np.outer(rng.permutation(n), rng.integers(1, 4, d)) * 1.0,
    # Gaps widen, so that one cluster swallows the points one at a time.
    "chain": lambda rng, n, d: np.arange(n)[:, None] ** 1.5 + rng.normal(0, 0.001, (n, d)),
}
EXPONENTS = [2, 1, math.inf, 3, 1.5, 200]

seeds = st.integers(0, 2**32)
layouts = st.sampled_from(list(LAYOUTS))
exponents = st.sampled_from(EXPONENTS)
any_rules = st.builds(
    Rules,
    n_representatives=st.sampled_from([1, 2, 3, 5, 8, 9, 10, 16, 17, 25, 1000]),
    shrink=st.sampled_from([0.3, 0.0, 0.5, 1.0]) | st.floats(0, 1),
    scatter_from=st.sampled_from(SCATTER_SOURCES),
    p=exponents,
)


def make_rows(layout, n_rows, n_features, seed=0):
    return LAYOUTS[layout](np.random.default_rng(seed), n_rows, n_features)


def rows_of(n_rows, n_features):
    return st.builds(make_rows, layouts, st.sampled_from(n_rows), n_features, seeds)


def as_points(X):
    return Clusters.of_points(X, np.ones(len(X), np.int32))


def weighted_points(X):
    distinct, first_rows, counts = np.unique(X, axis=0, return_index=True, return_counts=True)
    order = np.argsort(first_rows)
    return Clusters.of_points(distinct[order], counts[order].astype(np.int32))


def on_every_path(function, *args, **options):
    """Unlike the `vector_path` fixture, this lets the paths share one run of a slow oracle."""
    try:
        for path in _core.VECTOR_PATHS:
            _core.use_vector_path(path)
            yield function(*args, **options)
    finally:
        _core.use_vector_path(_core.VECTOR_PATHS[-1])


def assert_linkage_is_exact(X, **options):
    expected = reference.linkage(X, **options)
    for Z in on_every_path(cure.linkage, X, **options):
        assert_array_equal(Z, expected, strict=True)


def describe(clusters, rules):
    """Return all that the definition fixes: members have no order, but the scattered lead."""
    c = rules.n_representatives
    members = np.split(clusters.members, np.cumsum(clusters.n_members)[:-1])
    split = [(sorted(each[:c].tolist()), sorted(each[c:].tolist())) for each in members]
    return clusters.sizes.tolist(), clusters.means.tolist(), split


def assert_agglomeration_is_exact(start, rules, *stop):
    expected, read_expected = reference.agglomerate(start, rules, *stop)
    for merges, read in on_every_path(agglomerate, start, rules, *stop):
        assert_array_equal(merges, expected, strict=True)
        assert describe(read(), rules) == describe(read_expected(), rules)


@settings(max_examples=250)
@given(rows_of([40, 70, 25, 9, 8, 3, 2, 1], st.integers(1, 4)), any_rules)
def test_linkage_in_few_dimensions(X, rules):
    assert_linkage_is_exact(X, metric="minkowski", **asdict(rules))


@settings(max_examples=60)
@given(rows_of([24, 12, 2], st.integers(5, 70)), any_rules)
def test_linkage_in_many_dimensions(X, rules):
    assert_linkage_is_exact(X, metric="minkowski", **asdict(rules))


@settings(max_examples=150)
@given(
    arrays(
        np.float64,
        st.tuples(st.integers(1, 24), st.integers(1, 3)),
        elements=st.sampled_from([0.0, -0.0, 1, -1, 2, 3, 0.1, 1 + 2**-52, 1e-100, -1e100]),
        fill=st.nothing(),
    ),
    any_rules,
)
def test_linkage_of_awkward_values(X, rules):
    assert_linkage_is_exact(X, metric="minkowski", **asdict(rules))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine", "haversine"])
@pytest.mark.parametrize("scatter_from", SCATTER_SOURCES)
def test_linkage_in_each_named_metric(rng, metric, scatter_from):
    X = rng.choice([-1.5, -0.75, -0.25, 0.125, 0.5, 0.7, 1, 1.5], (80, 2))
    assert_linkage_is_exact(X, metric=metric, scatter_from=scatter_from, n_representatives=4)


@settings(max_examples=100)
@given(rows_of([50, 20, 2], st.integers(1, 4)), any_rules, st.integers(1, 30), st.data())
def test_stopping_at_a_count_or_a_gap(X, rules, n_clusters, data):
    start = weighted_points(X)
    gap = data.draw(st.sampled_from([math.inf, 0, *agglomerate(start, rules)[0][:, 2]]))
    max_gap = data.draw(st.sampled_from([gap, math.nextafter(gap, 0)]))
    assert_agglomeration_is_exact(start, rules, n_clusters, max_gap)


@settings(max_examples=100)
@given(rows_of([120, 30], st.integers(1, 5)), any_rules, any_rules, st.integers(2, 20), seeds)
def test_starting_from_clusters(X, earlier_rules, rules, n_clusters, seed):
    start = agglomerate(weighted_points(X), earlier_rules, n_clusters)[1]()
    kept = np.random.default_rng(seed).permutation(len(start)) % 4 < 3
    assert_agglomeration_is_exact(start.take(np.flatnonzero(kept)), rules, 1 + seed % 2)


@pytest.mark.parametrize(
    ("layout", "n_rows", "n_features", "rules"),
    [
        ("normal", 600, 2, Rules(10, 0.3, "members", 2)),
        ("grid", 400, 3, Rules(4, 0.5, "representatives", 1)),
        ("chain", 250, 2, Rules(9, 0, "members", 2)),
        ("blobs", 200, 3, Rules(3, 0.1, "members", 3)),
    ],
)
def test_linkage_of_hundreds_of_rows(layout, n_rows, n_features, rules):
    X = make_rows(layout, n_rows, n_features)
    assert_linkage_is_exact(X, metric="minkowski", **asdict(rules))


@pytest.mark.parametrize(
    ("layout", "n_rows", "n_features", "rules"),
    [
        ("normal", 2000, 2, Rules(10, 0.3, "members", 2)),
        ("heavy tails", 1000, 3, Rules(5, 0.7, "representatives", 2)),
        ("grid", 1200, 2, Rules(10, 0, "members", 1)),
        ("grid", 1000, 3, Rules(17, 0.25, "members", math.inf)),
        ("far grid", 1000, 2, Rules(4, 0.3, "members", 2)),
        ("line", 700, 1, Rules(10, 0, "members", 2)),
        ("chain", 700, 2, Rules(3, 0.001, "members", 2)),
        ("blobs", 700, 12, Rules(10, 0.05, "members", 2)),
        ("normal", 600, 40, Rules(10, 0.3, "members", 2)),
        ("far grid", 500, 13, Rules(10, 0.3, "members", 2)),
        ("heavy tails", 500, 14, Rules(9, 0.6, "members", 2)),
        ("grid", 600, 15, Rules(3, 0.5, "members", 2)),
        ("normal", 600, 16, Rules(10, 0.5, "members", 1)),
        ("normal", 600, 33, Rules(4, 0.7, "representatives", 2)),
        ("grid", 300, 70, Rules(5, 0.5, "representatives", 2)),
    ],
)
def test_each_merge_of_a_deep_tree_was_a_minimum(brute_force, layout, n_rows, n_features, rules):
    X = weighted_points(make_rows(layout, n_rows, n_features)).means
    Z, *others = on_every_path(cure.linkage, X, metric="minkowski", **asdict(rules))
    brute_force(rules.p).replay(X, Z, rules.n_representatives, rules.shrink, rules.scatter_from)
    assert all(np.array_equal(other, Z) for other in others)


@pytest.mark.parametrize("layout", ["normal", "grid"])
@pytest.mark.parametrize("scatter_from", SCATTER_SOURCES)
def test_a_large_run_equals_one_that_restarts_and_ends_in_the_reference(layout, scatter_from):
    """A restart builds the k-d tree, the queue and the scattered points afresh."""
    rules, left = Rules(6, 0.2, scatter_from, 2), weighted_points(make_rows(layout, 20_000, 2))
    whole = agglomerate(left, rules)[0]
    legs = []
    for n_clusters in (9000, 5000, 700, 100, 8):
        merges, read = agglomerate(left, rules, n_clusters)
        legs.append(merges)
        left = read()
    legs.append(reference.agglomerate(left, rules)[0])
    assert_array_equal(np.concatenate(legs)[:, 2:], whole[:, 2:])


@pytest.mark.parametrize(("layout", "shape"), [("grid", (15_000, 2)), ("blobs", (600, 64))])
def test_threads_and_vector_paths_change_nothing(layout, shape):
    X = make_rows(layout, *shape)
    assert Execution(2).count_shares(weighted_points(X).members.size) > 1
    expected = cure.linkage(X, n_jobs=1)
    for n_jobs in (1, 2, 3, 16):
        for Z in on_every_path(cure.linkage, X, n_jobs=n_jobs):
            assert_array_equal(Z, expected)


@settings(max_examples=25)
@given(rows_of([30, 5], st.integers(1, 9)), any_rules, st.integers(1, 40), st.integers(1, 7))
def test_any_shares_and_steps_give_the_same_merges(vector_path, X, rules, n_shares, step):
    start = weighted_points(X)
    merger = _core.Merger(start, rules)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda share: merger.prepare(share, n_shares), reversed(range(n_shares))))
    for n_clusters in range(len(start), 1, -step):
        merger.advance(1, -1.0)  # Stopping at a height must lose no pair.
        merger.advance(n_clusters, math.inf)
    assert_array_equal(merger.advance(1, math.inf), reference.agglomerate(start, rules)[0])


def test_clusters_may_coincide():
    """Means and representatives can meet, though the rows are distinct."""
    assert_agglomeration_is_exact(as_points(make_rows("repeats", 60, 2)), Rules(3, 1, "members", 2))


def test_a_stop_event_ends_only_its_own_thread(rng):
    X, stop = rng.normal(size=(50, 2)), Event()
    with ThreadPoolExecutor(1, initializer=_core.stop_this_thread_on, initargs=(stop,)) as pool:
        before = pool.submit(cure.linkage, X).result()
        stop.set()
        assert isinstance(pool.submit(cure.linkage, X).exception(), CancelledError)
    assert_array_equal(cure.linkage(X), before)


def test_a_pass_over_a_big_cluster_under_a_general_p_can_be_stopped(rng):
    members, size = rng.normal(size=(40_000, 100)), np.array([40_000], np.int32)
    cluster, stop = Clusters(size, members.mean(axis=0)[None], size, members), Mock(Event)
    stop.is_set.return_value = False
    with ThreadPoolExecutor(1, initializer=_core.stop_this_thread_on, initargs=(stop,)) as pool:
        pool.submit(_core.Merger, cluster, Rules(1, 0.3, "members", 3)).result()
    assert stop.is_set.call_count > 3  # Two of the looks come before and after the pass.


# Searches among fixed points


def queries_around(points, rng):
    """Return the points themselves, exact ties between them, and rows near and far."""
    a, b = rng.choice(points, (2, 12))
    return np.concatenate([a, (a + b) / 2, a + rng.normal(size=a.shape), 100 * a - 99 * b])


@settings(max_examples=60)
@given(
    points=rows_of([70, 600, 64, 9, 8, 1], st.integers(1, 4)) | rows_of([70], st.integers(5, 70)),
    p=exponents,
    seed=seeds,
)
def test_nearest(brute_force, points, p, seed):
    queries = queries_around(points, np.random.default_rng(seed))[seed % 8 :]
    expected = brute_force(p).neighbors(points, queries, 1)
    for index in on_every_path(_core.Index, points, p):
        assert sorted(index.order()) == list(range(len(points)))
        for found, wanted in zip(index.nearest(queries), expected, strict=True):
            assert_array_equal(found, wanted[:, 0])


def test_the_first_of_identical_points_is_the_nearest(vector_path):
    nearest, distances = _core.Index(np.ones((5000, 2)), 2).nearest(np.array([[4.0, 5]]))
    assert (nearest.tolist(), distances.tolist()) == ([0], [5])


@pytest.mark.parametrize("offset", [0, 1e2, 1e4, 1e7, 1e12])
@pytest.mark.parametrize("scale", [2.0**430, 2.0**400, 2.0**370, 1])
def test_sketches_rule_out_nothing_that_float32_cannot_tell(rng, brute_force, offset, scale):
    points = (offset + rng.integers(2, size=(300, 21)) + rng.normal(0, 1e-8, (300, 21))) * scale
    expected, _ = brute_force(2).neighbors(points, points, 6)
    for lists in on_every_path(list_neighbors, points, 5, 2):
        assert_array_equal(lists.neighbors, expected[:, 1:])
    expected, _ = brute_force(2).neighbors(points[:200], points[200:], 1)
    for index in on_every_path(_core.Index, points[:200], 2):
        assert_array_equal(index.nearest(points[200:])[0], expected[:, 0])


def label(labeling, rows, grid=None):
    labels = np.full(len(rows), 99, np.int32)
    return labels[: labeling.label(rows, labels, grid)]


@settings(max_examples=120)
@given(
    points=rows_of([40, 150, 9, 1], st.integers(1, 3)) | rows_of([40, 60], st.integers(4, 70)),
    p=exponents,
    scale=st.sampled_from([1, 2.0**400, 2.0**-300]),
    has_reaches=st.booleans(),
    cells_per_side=st.sampled_from([16, 1, 2, 32]),
    seed=seeds,
)
def test_labeling(brute_force, points, p, scale, has_reaches, cells_per_side, seed):
    rng, n_features = np.random.default_rng(seed), points.shape[1]
    origin, width = points.min(axis=0), 2.0 ** math.ceil(math.log2(1 + np.ptp(points)))
    corners = origin + width / 32 * rng.integers(-1, 34, (60, n_features))
    inside = origin + width * rng.random((60, n_features))
    rows = np.concatenate([queries_around(points, rng), corners, np.nextafter(corners, 0), inside])
    # Labels in bands leave whole cells to one label, so that the grid has something to decide.
    labels = (3 * (points[:, 0] - origin[0]) // width).astype(np.int32)

    nearest, distances = (each[:, 0] for each in brute_force(p).neighbors(points, rows, 1))
    expected, reaches = labels[nearest], None
    if has_reaches:
        reaches = rng.choice(distances, len(points))  # Some rows lie exactly at a reach.
        expected = np.where(distances > reaches[nearest], -1, expected)

    for index in on_every_path(_core.Index, points, p):
        labeling = _core.Labeling(index, scale, labels, reaches)
        assert_array_equal(label(labeling, rows / scale), expected)
        if n_features <= _core.MAX_GRID_FEATURES:
            grid = labeling.survey(origin, width, cells_per_side)
            assert_array_equal(label(labeling, rows / scale, grid), expected)


@pytest.fixture
def left_and_right(vector_path):
    index = _core.Index(np.array([[-1.0, 0], [1, 0]]) * 2.0**479, 2)
    return _core.Labeling(index, 2.0**479, np.array([0, 1], np.int32), None)


def test_remote_rows_are_labelled_by_their_direction(left_and_right):
    rows = np.array([[1e308, 0], [-1e308, 1e308], [1e20, -1e21], [-1e200, 1]])
    assert label(left_and_right, rows).tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf])
@pytest.mark.parametrize("has_grid", [False, True])
def test_labeling_stops_at_the_first_row_that_is_not_finite(left_and_right, value, has_grid):
    grid = left_and_right.survey(np.full(2, -(2.0**480)), 2.0**481, 8) if has_grid else None
    rows = np.array([[1, 0], [-1, 0], [1, value], [1, 0], [value, 0]])
    assert label(left_and_right, rows, grid).tolist() == [1, 0]


# Rows


@given(
    arrays(
        np.float64,
        st.tuples(st.integers(1, 50), st.integers(1, 3)),
        elements=st.sampled_from([0.0, -0.0, 1, -1, 5e-324, 1.7e308]),
        fill=st.nothing(),
    )
    | rows_of([3000, 17], st.integers(1, 9))
)
def test_group_rows(rows):
    first_row_of = {}
    firsts = [first_row_of.setdefault(tuple(row), i) for i, row in enumerate(rows.tolist())]
    groups, first_rows = _core.group_rows(rows)
    assert first_rows.tolist() == list(first_row_of.values())
    assert first_rows[groups].tolist() == firsts


@pytest.mark.parametrize("size", [5e-324, 1.0, 1e307])
@pytest.mark.parametrize("bad_value", [0, math.nan, math.inf])
def test_normalize_rows(size, bad_value):
    rows = np.array([[3 * size, -4 * size], [0, size], [bad_value, 0], [1, 1]])
    assert_allclose(_core.normalize_rows(rows), [[0.6, -0.8], [0, 1]], rtol=1e-15)
