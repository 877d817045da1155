"""The core's searches and row functions, against brute force."""

import math

import numpy as np
import pytest
from core_inputs import (
    exponents,
    on_every_path,
    rows_of,
    seeds,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from cure import _core
from cure.space.neighbors import list_neighbors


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
