"""The neighbour lists, and the graph that the core builds from them."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import connected_components

from cure import _core
from cure.space.neighbors import list_neighbors
from cure.support.execution import Execution


@pytest.mark.parametrize("p", [1, 2, 3, math.inf])
@pytest.mark.parametrize(("n_points", "n_features"), [(2, 1), (9, 2), (700, 2), (203, 3), (90, 19)])
@pytest.mark.parametrize("has_ties", [False, True])
def test_lists_equal_brute_force(rng, brute_force, vector_path, p, n_points, n_features, has_ties):
    points = rng.standard_cauchy((n_points if p != 3 else min(n_points, 90), n_features))
    points = points.round() if has_ties else points
    gaps = brute_force(p).gaps(points, points)
    np.fill_diagonal(gaps, math.inf)
    for length in (1, 10, 16):
        expected = np.argsort(gaps, axis=1, kind="stable")[:, : min(length, len(points) - 1)]
        lists = list_neighbors(points, length, p, Execution(n_threads=3))
        assert_array_equal(lists.neighbors, expected)
        assert_array_equal(lists.gaps, np.take_along_axis(gaps, expected, axis=1))


def build(points, k=6, spacing=0.5):
    """Return the core's graph, and its weights as a matrix built from the definition."""
    neighbors, gaps, _ = list_neighbors(points, k, 2)
    ranks = np.full((len(points), len(points)), 2.0 * k)
    np.put_along_axis(ranks, neighbors, np.arange(1.0, k + 1), axis=1)
    squares = np.square(points[:, None] - points).sum(axis=2)
    one_way = (ranks <= k) / np.sqrt(ranks * ranks.T) / (1 + squares / spacing**2)
    return _core.Graph(neighbors, np.sqrt(gaps), spacing), one_way + one_way.T


def normalised_cut(graph, labels, n_clusters):
    return np.divide(*graph.measure(labels, n_clusters)).sum()


def test_cuts_and_volumes(rng):
    graph, weights = build(rng.normal(size=(200, 2)))
    labels = rng.integers(-1, 4, 200, np.int32)
    cuts, volumes = graph.measure(labels, 4)
    assert_allclose(cuts, [weights[labels == c][:, labels != c].sum() for c in range(4)], 1e-6)
    assert_allclose(volumes, [weights[labels == c].sum() for c in range(4)], 1e-6)


def test_flooding_follows_the_heaviest_edge_and_no_other_way(rng):
    graph, weights = build(np.vstack([rng.normal(size=(150, 2)), rng.normal(50, 1, (20, 2))]))
    seeds = np.full(170, -1, np.int32)
    seeds[:3] = range(3)
    expected = seeds.copy()
    while (front := weights * np.outer(expected >= 0, expected < 0)).any():
        source, target = np.unravel_index(front.argmax(), front.shape)
        expected[target] = expected[source]
    assert_array_equal(graph.flood(seeds), expected)
    assert_array_equal(expected < 0, connected_components(weights > 0)[1] == 1)


def test_smoothing_mends_stray_labels_and_lowers_the_cut(rng):
    truth = np.arange(600, dtype=np.int32) % 3
    graph, _ = build(rng.normal(size=(600, 2)) + 5 * truth[:, None], k=10)
    noisy = np.where(rng.random(600) < 0.1, rng.integers(3, size=600, dtype=np.int32), truth)
    smoothed = graph.smooth(noisy, 3)
    assert np.mean(smoothed == truth) > 0.99 > np.mean(noisy == truth)
    assert normalised_cut(graph, smoothed, 3) < normalised_cut(graph, noisy, 3) / 10
