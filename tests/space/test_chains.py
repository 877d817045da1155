"""Chains of gaps within a threshold, against single linkage and DBSCAN."""

import math

import numpy as np
import pytest
from core_inputs import exponents, on_every_path, rows_of
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.cluster.hierarchy import fcluster
from sklearn.cluster import DBSCAN

from cure import reference
from cure.space.chains import connect_within
from cure.support.execution import Execution


def by_first_point(labels):
    numbers = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels]


@settings(max_examples=100)
@given(
    points=rows_of([1, 8, 9, 65, 150, 600], st.sampled_from([1, 2, 3, 6, 15, 40])),
    p=st.just(2) | exponents,
    quantile=st.floats(0, 1),
    is_just_below=st.booleans(),
    n_threads=st.integers(1, 3),
)
def test_chains_are_those_of_dbscan(brute_force, points, p, quantile, is_just_below, n_threads):
    if p not in (1, 2, math.inf):
        points = points[:70]  # Powers are slow.
    gaps = brute_force(p).gaps(points, points)
    # The threshold is some point's own gap to a near one, so that pairs lie exactly on it.
    max_gap = np.quantile(np.sort(gaps)[:, :3], quantile, method="nearest")
    max_gap = np.nextafter(max_gap, 0) if is_just_below else max_gap
    expected = DBSCAN(0.5, min_samples=1, metric="precomputed").fit_predict(1.0 * (gaps > max_gap))
    for labels in on_every_path(connect_within, points, max_gap, p, Execution(n_threads)):
        assert_array_equal(labels, expected)


@pytest.mark.parametrize(("n_features", "side", "threshold"), [(2, 12, 1), (2, 20, 2), (16, 2, 2)])
def test_chains_are_cure_without_shrinking(rng, n_features, side, threshold):
    points = 1.0 * rng.integers(side, size=(50, n_features))
    tree = reference.linkage(points, n_representatives=len(points), shrink=0)
    expected = by_first_point(fcluster(tree, threshold, "distance"))
    assert 1 < max(expected) < 49
    assert connect_within(points, threshold**2, 2).tolist() == expected


@pytest.mark.parametrize(("n_features", "threshold"), [(5, 0.6), (40, 5.5), (100, 11)])
def test_chains_among_thousands_of_points(rng, n_features, threshold):
    points = rng.normal(size=(3000, n_features))
    expected = DBSCAN(threshold, min_samples=1).fit_predict(points)
    assert 100 < expected.max() < 2900
    assert_array_equal(connect_within(points, threshold**2, 2, Execution(3)), expected)


@pytest.mark.parametrize("n_features", [2, 40])
def test_an_infinite_gap_joins_everything(rng, n_features):
    assert not connect_within(rng.normal(size=(1001, n_features)), math.inf, 2).any()


@pytest.mark.parametrize("step", [2, 1e4])
def test_chains_in_groups_that_one_column_holds_apart(rng, step):
    points = rng.normal(size=(4500, 12))
    points[:, 5] = step * rng.integers(3, size=len(points))
    expected = DBSCAN(2.1, min_samples=1, algorithm="kd_tree").fit_predict(points)
    assert 100 < expected.max() < 4000
    assert_array_equal(connect_within(points, 2.1**2, 2, Execution(2)), expected)
