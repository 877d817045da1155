"""The reference is the oracle of other tests, so here it faces worked examples and brute force."""

import inspect
import math

import numpy as np
import pytest
import reference_steps
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.cluster import hierarchy

import cure
from cure import reference
from cure.settings import SCATTER_SOURCES, Rules
from cure.tree import merging
from cure.tree.merging import Clusters


def clusters_of(rows):
    return Clusters.of_points(np.array(rows, float), np.ones(len(rows), np.int32))


def test_signatures_are_those_of_the_core():
    assert inspect.signature(reference.linkage) == inspect.signature(cure.linkage)
    assert list(inspect.signature(reference_steps.agglomerate).parameters) == list(
        inspect.signature(merging.agglomerate).parameters
    )


def test_representatives_move_toward_the_mean():
    # {0, 4} has representatives 1 and 3. With 11 its mean is 5, and 11 shrinks to 8.
    Z = reference.linkage([[0], [4], [11], [30]], shrink=0.5)
    assert Z.tolist() == [[0, 1, 4, 2], [2, 4, 8, 3], [3, 5, 22, 4]]


def test_a_height_may_fall():
    Z = reference.linkage([[0, 0], [8, 0], [4, 7]], shrink=1)
    assert Z.tolist() == [[0, 1, 8, 2], [2, 3, 7, 3]]


@pytest.mark.parametrize(("p", "height"), [(1, 7), (2, 5), (3, 91 ** (1 / 3)), (math.inf, 4)])
def test_heights_are_lp_distances(p, height):
    Z = reference.linkage([[1, 1], [4, -3]], metric="minkowski", p=p)
    assert Z[0, 2] == pytest.approx(height, rel=1e-15)


def test_of_equally_close_pairs_the_one_that_formed_first_merges():
    Z = reference.linkage([[1], [10], [11], [2], [0]], shrink=0)
    assert Z[:, :3].tolist() == [[1, 2, 1], [0, 3, 1], [4, 6, 1], [5, 7, 8]]


def test_of_equally_far_members_the_lowest_is_picked():
    diamond = clusters_of([[0, 1], [1, 0], [0, -1], [-1, 0]])
    whole = Clusters(np.array([4]), np.zeros((1, 2)), np.array([4]), diamond.members)
    left = reference_steps.agglomerate(whole, Rules(3, 0.3, "representatives", 2))[1]()
    assert left.members.tolist() == [[-1, 0], [1, 0], [0, -1]]


def test_identical_rows_merge_first_point_by_point():
    Z = reference.linkage([[8], [0.0], [-0.0], [8], [0], [2]], shrink=1)
    assert Z[:3].tolist() == [[0, 3, 0, 2], [1, 2, 0, 2], [7, 4, 0, 3]]
    # The three zeros are older than the 2, and pull their common mean to 0.5.
    assert Z[3:].tolist() == [[8, 5, 2, 4], [6, 9, 7.5, 6]]


def test_one_row_has_no_merges():
    assert reference.linkage([[1, 2]]).shape == (0, 4)


@pytest.mark.parametrize(("scatter_from", "n_members"), [("members", 20), ("representatives", 3)])
def test_what_a_cluster_remembers(rng, scatter_from, n_members):
    X = rng.normal(size=(20, 2))
    left = reference_steps.agglomerate(clusters_of(X), Rules(3, 0.3, scatter_from, 2))[1]()
    assert (left.sizes.tolist(), left.n_members.tolist()) == ([20], [n_members])
    assert_allclose(left.means[0], X.mean(axis=0))
    assert set(map(tuple, left.members)) <= set(map(tuple, X))


@pytest.mark.parametrize(
    ("n_clusters", "max_gap", "sizes"),
    [(9, math.inf, [1, 1, 1, 1]), (3, math.inf, [1, 1, 2]), (1, 4, [1, 3]), (1, 3.99, [1, 1, 2])],
)
def test_stopping(n_clusters, max_gap, sizes):
    start, rules = clusters_of([[0], [1], [3], [7]]), Rules(10, 0, "members", 2)
    merges, read = reference_steps.agglomerate(start, rules, n_clusters, max_gap)
    assert read().sizes.tolist() == sizes
    assert merges.shape == (4 - len(sizes), 4)


@pytest.mark.parametrize(("method", "shrink"), [("centroid", 1), ("single", 0)])
def test_extremes_are_scipy_linkages(rng, method, shrink):
    X = rng.normal(size=(60, 3))
    Z = reference.linkage(X, n_representatives=len(X), shrink=shrink)
    assert_allclose(Z, hierarchy.linkage(X, method), rtol=1e-12)


@settings(max_examples=120)
@given(
    seed=st.integers(0, 2**32),
    shape=st.tuples(st.sampled_from([2, 5, 20, 40]), st.integers(1, 4)),
    decimals=st.sampled_from([0, 1, 15]),
    p=st.sampled_from([1, 2, 3, math.inf]),
    n_representatives=st.integers(1, 6),
    shrink=st.sampled_from([0, 0.3, 0.5, 1]),
    scatter_from=st.sampled_from(SCATTER_SOURCES),
)
def test_each_merge_was_a_minimum(
    brute_force, seed, shape, decimals, p, n_representatives, shrink, scatter_from
):
    rng = np.random.default_rng(seed)
    X = rng.permutation(np.unique(rng.uniform(0, 5, shape).round(decimals), axis=0))
    rules = {"n_representatives": n_representatives, "shrink": shrink, "scatter_from": scatter_from}
    brute_force(p).replay(X, reference.linkage(X, metric="minkowski", p=p, **rules), **rules)


def test_the_replay_notices_a_wrong_tree(brute_force, rng):
    X = rng.normal(size=(30, 2))
    with pytest.raises(AssertionError):
        brute_force(2).replay(X, reference.linkage(X, n_representatives=3), 4, 0.3, "members")


@pytest.mark.parametrize(
    ("X", "options", "cause"),
    [
        ([[0], [math.nan]], {}, "Row 1 contains NaN"),
        ([[0], [1]], {"shrink": 2}, "shrink"),
        ([[-1e308], [1e308]], {}, "too wide"),
    ],
)
def test_bad_input_is_refused(X, options, cause):
    with pytest.raises(ValueError, match=cause):
        reference.linkage(X, **options)
