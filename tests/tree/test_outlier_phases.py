"""Both outlier phases, against the reference and against a replay with sets."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from cure.settings import SCATTER_SOURCES, Rules
from cure.space.metrics import metric_named
from cure.space.points import Points
from cure.tree.forest import Forest
from cure.tree.labels import rank_by_size
from cure.tree.outlier_phases import Growth, drop_small_clusters


def forest_of(rows):
    return Forest.of_points(Points.from_rows(np.array(rows, float), metric_named("euclidean", 2)))


def test_phase_one_counts_rows_and_not_distinct_points():
    forest = forest_of([[0], [1], [10], [20], [20], [20], [30], [30]])
    forest = forest.grow(Rules(10, 0.3, "members", 2), 4, math.inf)
    survivors = [drop_small_clusters(forest, size).roots.tolist() for size in range(4)]
    assert survivors == [[2, 3, 4, 5], [3, 4, 5], [3], []]


@settings(max_examples=40)
@given(
    seed=st.integers(0, 2**32),
    decimals=st.sampled_from([15, 0]),
    rules=st.builds(
        Rules,
        n_representatives=st.sampled_from([4, 1, 10]),
        shrink=st.sampled_from([0.3, 0, 1]),
        scatter_from=st.sampled_from(SCATTER_SOURCES),
        p=st.sampled_from([2, 1, math.inf]),
    ),
    prune_size=st.integers(1, 3),
)
def test_both_phases_equal_the_reference(on_reference, seed, decimals, rules, prune_size):
    forest = forest_of(np.random.default_rng(seed).standard_t(3, (80, 2)).round(decimals))

    def run_both_phases():
        pruned = drop_small_clusters(forest.grow(rules, len(forest) // 3, math.inf), prune_size)
        merges, weights = pruned.finish(rules), forest.clusters.sizes
        moment = Growth(merges, weights).last_moment_with(2, 4)
        return merges, Growth(merges, weights).label(4, moment)

    for found, expected in zip(run_both_phases(), on_reference(run_both_phases), strict=True):
        assert_array_equal(found, expected, strict=True)


@st.composite
def histories(draw):
    """Draw weights and any merges of them, with the clusters at each moment, oldest first."""
    weights = np.array(draw(st.lists(st.integers(1, 4), min_size=1, max_size=16)), np.int32)
    live = {leaf: [leaf] for leaf in range(len(weights))}
    merges, moments = [], [list(live.values())]
    for step in range(len(weights) - draw(st.integers(1, len(weights)))):
        older, younger = sorted(draw(st.permutations(list(live)))[:2])
        merged = live[len(weights) + step] = live.pop(older) + live.pop(younger)
        merges.append([older, younger, 1, weights[merged].sum()])
        moments.append(list(live.values()))
    return weights, np.array(merges, float).reshape(-1, 4), moments


@settings(max_examples=200)
@given(histories(), st.integers(1, 10))
def test_phase_two_equals_a_replay(history, min_size):
    weights, merges, moments = history
    large = [[each for each in live if weights[each].sum() >= min_size] for live in moments]

    for moment, clusters in enumerate(large):
        expected = np.full(len(weights), -1, np.int32)
        for label, leaves in enumerate(clusters):
            expected[leaves] = label
        labels = Growth(merges, weights).label(min_size, moment)
        assert_array_equal(labels, expected, strict=True)

    for k in range(1, len(weights) + 2):
        last = max((moment for moment, each in enumerate(large) if len(each) >= k), default=None)
        assert Growth(merges, weights).last_moment_with(k, min_size) == last
        if last is not None and len(moments[-1]) == 1:
            assert len(large[last]) == k


@pytest.mark.parametrize(
    ("labels", "weights", "ranked"),
    [
        ([0, 1, 1], [1, 1, 1], [1, 0, 0]),
        ([0, 1, 1], [3, 1, 1], [0, 1, 1]),
        ([2, 0, 1, 0], [2, 1, 2, 1], [0, 1, 2, 1]),
        ([-1, 1, -1, 0], [9, 1, 9, 1], [-1, 0, -1, 1]),
        ([-1, -1], [1, 1], [-1, -1]),
    ],
)
def test_ranks_go_by_weight_and_then_by_first_leaf(labels, weights, ranked):
    assert rank_by_size(np.array(labels, np.int32), np.array(weights, np.int32)).tolist() == ranked
