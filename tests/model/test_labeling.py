"""Labelling and measuring rows against representatives, beside SciPy's distances."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from cure.model.labeling import Labeler
from cure.space.metrics import metric_named
from cure.space.rows import Rows
from cure.space.transform import Transform
from cure.support.execution import SERIAL


def make_labeler(places, labels, metric, divisors=None):
    unscaled = Transform(metric_named(metric, 2), 1, divisors)
    embedded = unscaled.check(places)
    transform = unscaled.scaled_for(abs(embedded).max())
    return Labeler(transform, embedded * transform.factor, labels.astype(np.int32))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "chebyshev"])
@pytest.mark.parametrize(("n_places", "n_features"), [(30, 2), (30, 70), (4000, 5)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("is_scaled", [False, True])
def test_rows_go_by_the_nearest_place(rng, metric, n_places, n_features, dtype, is_scaled):
    places, labels = rng.normal(size=(n_places, n_features)), np.arange(n_places) % 4 - 1
    rows = rng.normal(size=(100, n_features)).astype(dtype)
    divisors = rng.uniform(1, 9, n_features) if is_scaled else np.ones(n_features)
    labeler = make_labeler(places, labels, metric, divisors if is_scaled else None)
    distances = cdist(rows / divisors, places / divisors, metric)

    assert_array_equal(labeler.label(Rows(rows), SERIAL), labels[distances.argmin(axis=1)])
    expected = np.column_stack([distances[:, labels == label].min(axis=1) for label in range(3)])
    assert_allclose(labeler.measure(Rows(rows), SERIAL), expected, atol=1e-14)


@pytest.mark.parametrize("method", [Labeler.label, Labeler.measure])
@pytest.mark.parametrize("n_features", [2, 70])
@pytest.mark.parametrize(
    ("metric", "value", "fault"),
    [
        ("cosine", 0, "zero vector"),
        ("cosine", math.inf, "infinity"),
        ("euclidean", math.nan, "NaN"),
    ],
)
def test_the_first_bad_row_is_named(rng, method, n_features, metric, value, fault):
    labeler = make_labeler(rng.normal(size=(9, n_features)), np.zeros(9), metric)
    rows = np.ones((99, n_features), np.float32)
    rows[[41, 77]] = value
    with pytest.raises(ValueError, match=f"Row 1041 .*{fault}"):
        method(labeler, Rows(rows, 1000), SERIAL)


def test_a_grid_is_reused_only_while_it_fits_the_rows(rng):
    places, labels = rng.normal(size=(30, 2)), np.arange(30) % 4
    labeler, grids = make_labeler(places, labels, "euclidean"), []
    for center, width in (0, 3), (0, 3), (2, 3), (2, 0.1):
        rows = center + rng.uniform(-width, width, (10_000, 2))
        expected = labels[cdist(rows, places).argmin(axis=1)]
        assert_array_equal(labeler.label(Rows(rows), SERIAL), expected)
        grids.append(labeler._last_grid[0][-1])
    assert [grids.index(grid) for grid in grids] == [0, 0, 2, 3]
