"""Partitions, their second pass, and where outlier phase 1 falls in them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import cure
from cure.settings import SCATTER_SOURCES, Parameters, check_parameters
from cure.space.points import Points
from cure.support.execution import Execution
from cure.tree.partitions import grow_trees


def trees_of(X, parameters, prune_sizes=(0,), n_threads=1):
    settings = check_parameters(parameters)
    points = Points.from_rows(X, settings.metric)
    trees = grow_trees(points, prune_sizes, settings, Execution(n_threads))
    return [
        np.column_stack([Z[:, :2], points.transform.to_heights(Z[:, 2]), Z[:, 3]]) for Z in trees
    ]


def tree_of(X, *args, prune_size=0, **options):
    return trees_of(X, Parameters(*args, **options), [prune_size])[0]


def leaves_of_nodes(merges, n_leaves):
    leaves = [[leaf] for leaf in range(n_leaves)]
    for older, younger in merges[:, :2].astype(int):
        leaves.append(leaves[older] + leaves[younger])
    return leaves


@pytest.fixture
def X(rng):
    return rng.normal(size=(120, 2))


any_parameters = st.builds(
    lambda stop, **options: Parameters(**stop, **options),
    stop=st.sampled_from(
        [{"n_clusters": k} for k in (2, 1, 7)]
        + [{"n_clusters": None, "distance_threshold": height} for height in (0.3, 1)]
    ),
    n_representatives=st.sampled_from([3, 1, 10]),
    shrink=st.sampled_from([0.3, 0, 1]),
    metric=st.sampled_from(["euclidean", "manhattan", "chebyshev"]),
    scatter_from=st.sampled_from(SCATTER_SOURCES),
    n_partitions=st.sampled_from([2, 1, 3, 5]),
    partition_reduction=st.sampled_from([3, 1, 1.5, 8]),
    partition_threshold=st.sampled_from([None, 0, 0.5, 1]),
    prune_at=st.sampled_from([1 / 3, 0.1, 0.8]),
    random_state=st.integers(0, 9),
)


@hypothesis_settings(max_examples=80)
@given(any_parameters, st.integers(0, 2**32), st.sampled_from([15, 0]), st.sampled_from([1, 3]))
def test_the_core_equals_the_reference(on_reference, parameters, seed, decimals, n_threads):
    X = np.random.default_rng(seed).normal(0, 2, (70, 2)).round(decimals)
    expected = on_reference(trees_of, X, parameters, [0, 1, 2])
    for tree, wanted in zip(trees_of(X, parameters, [0, 1, 2], n_threads), expected, strict=True):
        assert_array_equal(tree, wanted, strict=True)


@given(any_parameters)
def test_trees_grown_together_equal_those_grown_alone(X, parameters):
    for prune_size, tree in enumerate(trees_of(X, parameters, [0, 1, 2])):
        assert_array_equal(tree, trees_of(X, parameters, [prune_size])[0])


@pytest.mark.parametrize("n_partitions", [1, 2, 5])
@pytest.mark.parametrize("prune_size", [0, 1, 2])
def test_nodes_keep_one_numbering_through_both_passes(X, n_partitions, prune_size):
    """With full shrink, a height is the distance between the means of the named nodes' rows."""
    tree = tree_of(X, shrink=1, n_partitions=n_partitions, prune_size=prune_size)
    leaves = leaves_of_nodes(tree, len(X))
    assert len(np.unique(tree[:, :2])) == 2 * len(tree) > len(X)
    for older, younger, height, size in tree:
        u, v = X[leaves[int(older)]], X[leaves[int(younger)]]
        assert height == pytest.approx(np.linalg.norm(u.mean(axis=0) - v.mean(axis=0)))
        assert size == len(u) + len(v)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_partitions": 4, "partition_reduction": 1},
        {"n_partitions": 4, "partition_threshold": 0},
        {"n_partitions": 40},
    ],
)
def test_without_a_first_pass_the_tree_is_that_of_linkage(X, options):
    tree = tree_of(X, **options)
    tree[:, :2].sort(axis=1)  # Dealing the points out changes which of two is older.
    assert_allclose(tree, cure.linkage(X))


@pytest.mark.parametrize(("n_clusters", "reduction", "n_left"), [(2, 3, 10), (1, 7, 5), (4, 9, 12)])
def test_each_partition_merges_alone_down_to_its_share_or_3k(X, n_clusters, reduction, n_left):
    tree = tree_of(X, n_clusters, n_partitions=4, partition_reduction=reduction)
    merged, n_merges, seen = leaves_of_nodes(tree, len(X))[len(X) :], 30 - n_left, set()
    for start in range(0, 4 * n_merges, n_merges):
        rows = set().union(*merged[start : start + n_merges])
        assert len(rows) <= 30
        assert seen.isdisjoint(rows)
        seen |= rows
        alone = cure.reference.linkage(X[sorted(rows)])
        assert_array_equal(tree[start : start + n_merges, 2:], alone[:n_merges, 2:])
    assert len(tree) == len(X) - 1


def test_a_partition_threshold_keeps_distant_groups_apart():
    X = (np.arange(120) // 4 * 100 + np.arange(120) % 4)[:, None].astype(float)

    def finds_the_groups(**options):
        tree = tree_of(X, 1, shrink=0, n_partitions=4, partition_reduction=10, **options)
        return np.array_equal(cure.cut(tree, 30), np.arange(120) // 4)

    assert finds_the_groups(partition_threshold=3)
    assert not finds_the_groups()


def test_a_height_copied_from_the_tree_is_an_exact_threshold(X):
    Z = cure.linkage(X, shrink=0)
    for height in Z[::10, 2]:
        for threshold in (height, np.nextafter(height, 0)):
            tree = tree_of(X, None, distance_threshold=threshold, shrink=0)
            assert_array_equal(tree, Z[: np.argmax(Z[:, 2] > threshold)])


def test_the_seed_deals_the_partitions(X):
    first, again, other = (tree_of(X, n_partitions=3, random_state=seed) for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(("prune_at", "prune_size"), [(1 / 3, 1), (1 / 3, 2), (0.5, 1)])
def test_phase_one_drops_the_clusters_that_are_small_at_its_moment(X, prune_at, prune_size):
    labels = cure.cut(cure.linkage(X), round(len(X) * prune_at))
    kept = np.flatnonzero(np.bincount(labels)[labels] > prune_size)
    assert len(kept) < len(X)
    tree = tree_of(X, prune_at=prune_at, prune_size=prune_size)
    assert sorted(leaves_of_nodes(tree, len(X))[-1]) == kept.tolist()


@pytest.mark.parametrize("options", [{}, {"partition_reduction": 1.5}, {"partition_threshold": 0}])
def test_phase_one_drops_an_outlier_however_early_the_partitions_stop(X, options):
    X[7] = 100
    for prune_size in (0, 1):
        tree = tree_of(X, n_partitions=3, prune_size=prune_size, **options)
        assert (7 in tree[:, :2]) == (prune_size == 0)
