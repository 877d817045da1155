"""The compiled core equals the reference, or brute force, bit for bit and ties included."""

import math
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import partial
from threading import Event
from unittest.mock import Mock

import numpy as np
import pytest
import reference_steps
from core_inputs import (
    any_rules,
    make_rows,
    on_every_path,
    rows_of,
    seeds,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

import cure
from cure import _core, reference
from cure.settings import SCATTER_SOURCES, Rules
from cure.support.execution import Execution
from cure.tree.merging import Clusters, agglomerate, shrunk_representatives


def as_points(X):
    return Clusters.of_points(X, np.ones(len(X), np.int32))


def weighted_points(X):
    distinct, first_rows, counts = np.unique(X, axis=0, return_index=True, return_counts=True)
    order = np.argsort(first_rows)
    return Clusters.of_points(distinct[order], counts[order].astype(np.int32))


def in_every_way(function, *args, **options):
    """Give the results of every strategy on every vector path."""
    try:
        for strategy in _core.STRATEGIES:
            _core.use_strategy(strategy)
            yield from on_every_path(function, *args, **options)
    finally:
        _core.use_strategy(_core.STRATEGIES[0])


def assert_linkage_is_exact(X, **options):
    expected = reference.linkage(X, **options)
    for Z in in_every_way(cure.linkage, X, **options):
        assert_array_equal(Z, expected, strict=True)


def describe(clusters, rules):
    """Return all that the definition fixes: members have no order, but the scattered lead."""
    c = rules.n_representatives
    members = np.split(clusters.members, np.cumsum(clusters.n_members)[:-1])
    split = [(sorted(each[:c].tolist()), sorted(each[c:].tolist())) for each in members]
    return clusters.sizes.tolist(), clusters.means.tolist(), split


def assert_agglomeration_is_exact(start, rules, *stop):
    expected, read_expected = reference_steps.agglomerate(start, rules, *stop)
    for merges, read in in_every_way(agglomerate, start, rules, *stop):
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
@given(
    rows_of([120, 30], st.sampled_from([1, 2, 3, 5, 9])),
    any_rules,
    any_rules,
    st.integers(2, 20),
    seeds,
)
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
    Z, *others = in_every_way(cure.linkage, X, metric="minkowski", **asdict(rules))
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
    legs.append(reference_steps.agglomerate(left, rules)[0])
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
@given(rows_of([30, 5], st.integers(1, 24)), any_rules, st.integers(1, 40), st.integers(1, 7))
def test_any_shares_and_steps_give_the_same_merges(vector_path, X, rules, n_shares, step):
    start = weighted_points(X)
    merger = _core.Merger(start, rules, 1 << 20)
    with ThreadPoolExecutor(3) as pool:
        for stage in range(merger.n_stages):
            list(pool.map(partial(merger.prepare, stage, n_shares), reversed(range(n_shares))))
    for n_clusters in range(len(start), 1, -step):
        merger.advance(1, -1.0)  # Stopping at a height must lose no pair.
        merger.advance(n_clusters, math.inf)
    assert_array_equal(merger.advance(1, math.inf), reference_steps.agglomerate(start, rules)[0])


@pytest.mark.parametrize("shrink", [0, 0.3, 1])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda X, rng: X + 1e7 * rng.integers(2, size=(len(X), 1)),
        lambda X, rng: np.vstack([X, X[:150] + rng.normal(0, 1e-7, X[:150].shape)]),
        lambda X, rng: np.vstack([X, 1e9 * X[:3]]),
        lambda X, rng: np.vstack([X, 1e60 * X[:3]]),
        lambda X, rng: X / np.linalg.norm(X, axis=1, keepdims=True) + 1e13,
        lambda X, rng: 1.0 * (X > 1.5),
    ],
    ids=["far groups", "near copies", "outliers", "wild outliers", "far offset", "sparse bits"],
)
def test_estimates_that_are_too_coarse_change_nothing(rng, spoil, shrink):
    """Descents use no estimates, and the tests above hold them to the reference."""
    X = spoil(rng.normal(size=(300, 20)), rng)
    Z, *others = in_every_way(cure.linkage, X, shrink=shrink)
    assert all(np.array_equal(other, Z) for other in others)


@pytest.mark.parametrize("scatter_from", SCATTER_SOURCES)
def test_wide_clusters_may_restart(rng, scatter_from):
    rules, points = Rules(5, 0.3, scatter_from, 2), as_points(rng.normal(size=(500, 30)))
    whole, start = agglomerate(points, rules)[0], agglomerate(points, rules, 250)[1]()
    for merges, _ in in_every_way(agglomerate, start, rules):
        assert_array_equal(merges[:, 2:], whole[250:, 2:])


@given(rows_of([60, 9], st.integers(1, 12)), any_rules, any_rules, st.integers(1, 9))
def test_shrunk_representatives_are_those_of_the_reference(X, earlier_rules, rules, n_clusters):
    clusters = agglomerate(weighted_points(X), earlier_rules, n_clusters)[1]()
    only_scattered = replace(rules, scatter_from="representatives")
    left = reference_steps.agglomerate(clusters, only_scattered, len(clusters))[1]()
    expected = {}
    for point, owner in zip(left.members, np.arange(len(left)).repeat(left.n_members), strict=True):
        expected.setdefault(tuple(point + rules.shrink * (left.means[owner] - point)), owner)
    for points, owners in on_every_path(shrunk_representatives, clusters, rules):
        assert list(zip(map(tuple, points), owners, strict=True)) == list(expected.items())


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
        pool.submit(_core.Merger, cluster, Rules(1, 0.3, "members", 3), 0).result()
    assert stop.is_set.call_count > 3  # Two of the looks come before and after the pass.
