"""Lists from partitions by place: well formed, nearly exact, and the same however they are made."""

import math

import numpy as np
import pytest
from core_inputs import LAYOUTS, make_rows, on_every_path
from numpy.testing import assert_allclose, assert_array_equal

from cure.space import leaders, partitioned
from cure.space.neighbors import list_neighbors
from cure.space.partitioned import list_by_partitions, list_near_neighbors
from cure.support.execution import SERIAL, Execution


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    """Let a few thousand points reach partitions, their size limit and several tiers of leaders."""
    monkeypatch.setattr(partitioned, "_MOST_POINTS_FOR_EXACT_LISTS", 500)
    monkeypatch.setattr(partitioned, "_POINTS_PER_LEADER", 32)
    monkeypatch.setattr(partitioned, "_LARGEST_PARTITION", 300)
    monkeypatch.setattr(leaders, "_MOST_LEADERS_WITHOUT_CENTERS", 16)
    monkeypatch.setattr(leaders, "_LEADERS_PER_GROUP", 4)


def embed(rng, n_points, n_factors, n_features):
    return rng.normal(size=(n_points, n_factors)) @ rng.normal(size=(n_factors, n_features))


def assert_same(a, b):
    assert_array_equal(a.neighbors, b.neighbors)
    assert_array_equal(a.gaps, b.gaps)


def assert_well_formed(points, lists, length, p):
    neighbors, gaps = lists
    assert neighbors.shape == gaps.shape == (len(points), length)
    with_self = np.column_stack([np.arange(len(points)), neighbors])
    assert (np.diff(np.sort(with_self)) > 0).all()
    assert (np.diff(gaps) >= 0).all()
    distances = np.linalg.norm(points[neighbors] - points[:, None], p, axis=2)
    assert_allclose(gaps, distances**2 if p == 2 else distances, rtol=1e-12)


@pytest.mark.parametrize("p", [2, 1, math.inf, 3])
def test_most_true_neighbors_are_found(rng, p):
    points = embed(rng, 2500, 4, 20)
    found, exact = list_near_neighbors(points, 8, p), list_neighbors(points, 8, p)
    assert_well_formed(points, found, 8, p)
    assert 0.9 < (found.gaps <= exact.gaps[:, -1:]).mean() < 1


@pytest.mark.parametrize("length", [1, 16, 32])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_awkward_points_get_full_lists(layout, length):
    points = make_rows(layout, 1200, 18)
    assert_well_formed(points, list_by_partitions(points, length, 2, SERIAL), length, 2)


@pytest.mark.parametrize("points", [np.eye(700), np.ones((700, 20))], ids=["one-hot", "equal"])
def test_ties_make_no_large_partition(points):
    assert max(map(len, partitioned._partition(points, 17, SERIAL))) <= 300
    assert_well_formed(points, list_near_neighbors(points, 16, 2), 16, 2)


@pytest.mark.parametrize("p", [2, 1])
@pytest.mark.parametrize("layout", ["normal", "grid", "heavy tails"])
def test_threads_and_instruction_sets_change_nothing(layout, p):
    points = make_rows(layout, 2000, 24)
    expected = list_near_neighbors(points, 16, p)
    for lists in on_every_path(list_near_neighbors, points, 16, p, Execution(3)):
        assert_same(lists, expected)


@pytest.mark.parametrize("layout", ["normal", "grid"])
def test_the_order_of_the_partitions_changes_nothing(monkeypatch, layout):
    points = make_rows(layout, 2000, 24)
    expected, partition = list_near_neighbors(points, 16, 2), partitioned._partition
    monkeypatch.setattr(partitioned, "_partition", lambda *args: partition(*args)[::-1])
    assert_same(list_near_neighbors(points, 16, 2), expected)


@pytest.mark.parametrize("n_features", [3, 6, 16, 17])
def test_constant_columns_change_nothing(rng, n_features):
    points = rng.normal(size=(3000, n_features))
    padded = np.insert(points, [0, 2] * 20, 1e9 / 3, axis=1)
    assert_same(list_near_neighbors(padded, 16, 2), list_near_neighbors(points, 16, 2))


@pytest.mark.parametrize(
    "shape", [(500, 30, 30), (3000, 4, 4), (3000, 2, 12), (2, 30, 30)], ids=str
)
def test_lists_are_exact_where_that_is_cheap(rng, shape):
    points = embed(rng, *shape)
    assert_same(list_near_neighbors(points, 16, 2), list_neighbors(points, 16, 2))


def test_lists_that_are_too_long_are_refused(rng):
    with pytest.raises(ValueError, match="1 to 32 neighbours, not 33"):
        list_near_neighbors(rng.normal(size=(600, 20)), 33, 2)
