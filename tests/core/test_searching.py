"""The core's searches and row functions, against brute force."""

import math

import numpy as np
import pytest
from core_inputs import exponents, on_every_path, rows_of, seeds
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from cure import _core
from cure.space.neighbors import find_nearest, list_neighbors
from cure.space.searches import query
from cure.support.execution import Execution


def searches_of(points, p):
    yield from on_every_path(_core.KdTree, points, p)
    if p == 2:
        yield from on_every_path(_core.Scan, points)
        yield from on_every_path(_core.Scan, points, _core.KdTree(points, p).order())


def queries_around(points, rng):
    """Return the points themselves, exact ties between them, and rows near and far."""
    a, b = rng.choice(points, (2, 12))
    return np.concatenate([a, (a + b) / 2, a + rng.normal(size=a.shape), 100 * a - 99 * b])


def nearest_by_force(oracle, points, queries, k):
    gaps = oracle.gaps(queries, points)
    nearest = np.argsort(gaps, axis=1, kind="stable")[:, :k]
    return nearest, np.take_along_axis(gaps, nearest, axis=1)


@settings(max_examples=80)
@given(
    points=rows_of([70, 600, 64, 9, 8, 1], st.integers(1, 4)) | rows_of([70], st.integers(5, 70)),
    p=st.just(2) | exponents,
    k=st.sampled_from([1, 2, 20, 32]),
    seed=seeds,
)
def test_nearest(brute_force, points, p, k, seed):
    queries = queries_around(points, np.random.default_rng(seed))[seed % 8 :]
    k = min(k, len(points))
    expected = nearest_by_force(brute_force(p), points, queries, k)
    for search in searches_of(points, p):
        for found, wanted in zip(query(search, queries, k), expected, strict=True):
            assert_array_equal(found, wanted)


@pytest.mark.parametrize("n_features", [2, 64])
def test_the_first_of_identical_points_is_the_nearest(vector_path, n_features):
    nearest, distances = find_nearest(np.ones((5000, n_features)), np.ones((1, n_features)), 2)
    assert (nearest.tolist(), distances.tolist()) == ([0], [0])


def assert_lists_are_exact(oracle, points, length, n_threads=1):
    gaps = oracle.gaps(points, points)
    np.fill_diagonal(gaps, math.inf)
    expected = np.argsort(gaps, axis=1, kind="stable")[:, : min(length, len(points) - 1)]
    for lists in on_every_path(list_neighbors, points, length, oracle.p, Execution(n_threads)):
        assert_array_equal(lists.neighbors, expected)
        assert_array_equal(lists.gaps, np.take_along_axis(gaps, expected, axis=1))


@settings(max_examples=60)
@given(
    points=rows_of([2, 9, 33, 257, 300], st.sampled_from([1, 2, 3, 5, 8, 17, 40])),
    p=st.just(2) | st.sampled_from([1, math.inf]),
    length=st.sampled_from([1, 10, 11, 24, 32]),
)
def test_lists(brute_force, points, p, length):
    assert_lists_are_exact(brute_force(p), points, length)


@pytest.mark.parametrize("p", [1.5, 3, 16, 16.5])
@pytest.mark.parametrize("scale", [2.0**470, 1.0, 2.0**-1000])
def test_a_general_p_rules_out_no_tie(rng, brute_force, p, scale):
    assert_lists_are_exact(brute_force(p), scale * rng.integers(3, size=(90, 6)), 5)


@pytest.mark.parametrize("n_threads", [1, 2, 3])
def test_lists_with_many_ties_on_threads(rng, brute_force, n_threads):
    points = 1.0 * (rng.random((1600, 70)) < 0.03)
    points[::20] = points[0]
    assert_lists_are_exact(brute_force(2), points, 32, n_threads)


@pytest.mark.parametrize("n_spread", [1, 3, 12])
def test_lists_whichever_way_the_points_spread(rng, brute_force, n_spread):
    points = rng.integers(2000 ** (1 / n_spread) + 2, size=(2500, n_spread)) @ rng.normal(
        size=(n_spread, 12)
    )
    assert_lists_are_exact(brute_force(2), points, 4, n_threads=2)


def test_lists_in_groups_that_lie_far_apart(rng, brute_force):
    centers = 1e5 * rng.normal(size=(5, 70))
    points = rng.normal(size=(700, 70)) + rng.choice(centers, 700, p=[0.3, 0.3, 0.28, 0.1, 0.02])
    assert_lists_are_exact(brute_force(2), points, 24, n_threads=2)


@pytest.mark.parametrize("offset", [0, 1e2, 1e4, 1e12, 1e40])
@pytest.mark.parametrize("scale", [2.0**340, 1, 2.0**-520])
@pytest.mark.parametrize("n_moved", [1, 150])
def test_estimates_rule_out_nothing_that_they_cannot_tell(rng, brute_force, offset, scale, n_moved):
    points = rng.integers(2, size=(300, 21)) + rng.normal(0, 1e-8, (300, 21))
    points[:n_moved, 0] += offset
    points = rng.permutation(points) * scale
    assert_lists_are_exact(brute_force(2), points, 5)
    expected, _ = nearest_by_force(brute_force(2), points[:200], points[200:], 3)
    for search in searches_of(points[:200], 2):
        assert_array_equal(query(search, points[200:], 3).neighbors, expected)


@pytest.mark.parametrize("n_features", [2, 64])
def test_lists_that_are_too_long_are_refused(rng, n_features):
    with pytest.raises(ValueError, match="1 to 32 neighbours, not 33"):
        list_neighbors(rng.normal(size=(50, n_features)), 33, 2)


def label(search, labeling, rows, *options):
    labels = np.full(len(rows), 99, np.int32)
    return labels[: search.label(labeling, rows, labels, *options)]


@settings(max_examples=120)
@given(
    points=rows_of([40, 150, 400, 9, 1], st.integers(1, 3)) | rows_of([40, 60], st.integers(4, 70)),
    p=st.just(2) | exponents,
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

    labeling = _core.Labeling(scale, labels, reaches)
    for search in searches_of(points, p):
        assert_array_equal(label(search, labeling, rows / scale), expected)
        if isinstance(search, _core.KdTree) and n_features <= _core.MAX_GRID_FEATURES:
            grid = search.survey(labeling, origin, width, cells_per_side)
            assert_array_equal(label(search, labeling, rows / scale, grid), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("are_directions", [False, True])
def test_a_scan_labels_rows_as_it_would_their_points(rng, vector_path, dtype, are_directions):
    embed = _core.normalize_rows if are_directions else np.asarray
    points = embed(1.0 * rng.integers(1, 3, (90, 13))) * 2.0**400
    sizes = rng.choice([1, 1, 1, 3, np.finfo(dtype).tiny, np.finfo(dtype).max / 4], (500, 1))
    rows = (rng.integers(1, 4, (500, 13)) * sizes).astype(dtype)
    rows[-2] = 0 if are_directions else math.nan
    labeling = _core.Labeling(2.0**400, np.arange(90, dtype=np.int32) % 7, None)
    expected = label(_core.KdTree(points, 2), labeling, embed(rows.astype(float)))
    assert len(expected) == 498
    assert_array_equal(label(_core.Scan(points), labeling, rows, are_directions), expected)


LEFT_AND_RIGHT = np.array([[-1.0, 0], [1, 0]]) * 2.0**479
SIDES = _core.Labeling(2.0**479, np.array([0, 1], np.int32), None)


def test_remote_rows_are_labelled_by_their_direction():
    rows = np.array([[1e308, 0], [-1e308, 1e308], [1e20, -1e21], [-1e200, 1]])
    for search in searches_of(LEFT_AND_RIGHT, 2):
        assert label(search, SIDES, rows).tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf])
def test_labeling_stops_at_the_first_row_that_is_not_finite(value):
    rows = np.array([[1, 0], [-1, 0], [1, value], [1, 0], [value, 0]])
    for search in searches_of(LEFT_AND_RIGHT, 2):
        assert label(search, SIDES, rows).tolist() == [1, 0]
        if isinstance(search, _core.KdTree):
            grid = search.survey(SIDES, np.full(2, -(2.0**480)), 2.0**481, 8)
            assert label(search, SIDES, rows, grid).tolist() == [1, 0]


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
