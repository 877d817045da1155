"""Settling the borders of a cut.

Links leave ragged borders, which a few rounds of neighbours' votes smooth. Where clusters overlap,
borders from their means are nearer the truth still, but they ruin any other shape, so they are kept
only if they cut little more of the graph.
"""

import math
from typing import NamedTuple

import numpy as np

from cure import _core
from cure.auto import constants
from cure.auto.graph import PointGraph
from cure.space.neighbors import find_nearest
from cure.support.types import Floats, Labels, Mask
from cure.tree.labels import cluster_sizes, least_sizes, set_aside

_MOST_ROUNDS = 30
_SETTLED = 0.002  # The fraction of the points that move in a round.
_MOST_POINTS_FOR_MEANS = 20_000


class Borders(NamedTuple):
    labels: Labels
    means: Floats | None = None  # If the labels are exactly those of the nearest of these.
    cut_weight: float = math.inf
    inertia: float = math.inf  # The weighted sum of squared distances to the means.


def settle_borders(
    graph: PointGraph, labels: Labels, positions: Labels, is_outlier: Mask, min_size: float
) -> Borders:
    """No cluster falls below `min_size`. Outliers take no part in the means.

    `positions` are those in the tree's order of leaves.
    """
    labels = smooth_borders(graph, labels, min_size)
    tolerance = constants.TOLERATED_CUT_IN_MANY
    if graph.has_few_dimensions:
        tolerance = constants.TOLERATED_CUT
    own_weight = _weigh_cut(graph, labels)
    own = Borders(labels, None, own_weight)
    if not own_weight:
        return own

    def try_means(start: Labels, n_rounds: int) -> Borders:
        return _run_lloyd(graph, set_aside(start, is_outlier), n_rounds, min_size)

    # One round shows if more are worth their time. In few dimensions, borders move more slowly.
    first_tolerance = tolerance**2 if graph.has_few_dimensions else tolerance
    if try_means(labels, 1).cut_weight > first_tolerance * own_weight:
        return own
    best = try_means(labels, _MOST_ROUNDS)
    if best.cut_weight < own_weight and not graph.has_few_dimensions:
        # Noise has misled the graph, so its cut may be a poor start too. Equal runs are another.
        equal_runs = positions * np.int64(labels.max() + 1) // (positions.max() + 1)
        other = try_means(equal_runs.astype(np.int32), _MOST_ROUNDS)
        if other.inertia < best.inertia and other.cut_weight <= tolerance * own_weight:
            best = other
    return best if best.cut_weight <= tolerance * own_weight else own


def find_strays(graph: PointGraph, labels: Labels) -> Mask:
    """Find the points that have an edge of weight 0, and most neighbours in other clusters."""
    is_stray: Mask = graph.edges.weights[:, -1] == 0
    neighbors = graph.lists.neighbors[is_stray, : graph.edges.weights.shape[1]]
    is_stray[is_stray] = np.mean(labels[neighbors] == labels[is_stray, None], axis=1) < 1 / 2
    return is_stray


def smooth_borders(graph: PointGraph, labels: Labels, min_size: float) -> Labels:
    sizes = cluster_sizes(labels, graph.points.weights)
    spare = sizes - least_sizes(sizes, min_size)
    return graph.edges.smooth(labels, graph.points.weights, spare, constants.SMOOTHING_ROUNDS)


def _weigh_cut(graph: PointGraph, labels: Labels) -> float:
    """Return the cut weight over that of random labels, so that lopsided sizes gain nothing."""
    sizes = cluster_sizes(labels, graph.points.weights)
    chance = math.fsum((sizes * (sizes.sum() - sizes)).tolist()) * len(labels) / sizes.sum() ** 2
    cut = math.fsum(graph.measure_borders(labels)[0].tolist())
    return float(chance and cut / chance)


def _run_lloyd(graph: PointGraph, labels: Labels, n_rounds: int, min_size: float) -> Borders:
    """Lloyd's algorithm, as in k-means, moves each point to the nearest mean. -1 stays out."""
    points, n_clusters = graph.points, int(labels.max()) + 1
    means = _core.cluster_means(points.coordinates, points.weights, labels)
    some = np.flatnonzero(labels >= 0)
    some = some[:: 1 + len(some) // max(_MOST_POINTS_FOR_MEANS, 50 * n_clusters)]
    coordinates, weights, before = points.coordinates, points.weights[some], labels[some]
    if n_rounds > 1 and len(some) < len(points):
        coordinates = coordinates[some]
    for _ in range(n_rounds - 1):
        after = find_nearest(means, coordinates, graph.p, graph.execution)[0]
        if not np.bincount(after, minlength=n_clusters).all():
            break
        means = _core.cluster_means(coordinates, weights, after)
        if np.mean(after != before) <= _SETTLED:
            break
        before = after
    is_counted = labels >= 0
    labels, distances = find_nearest(means, points.coordinates, graph.p, graph.execution)
    if cluster_sizes(labels, points.weights, n_clusters).min() < min_size:
        return Borders(labels)
    inertia = float(np.sum(np.square(distances) * (points.weights * is_counted)))
    # In few dimensions smoothing lowers a cut weight much, so smooth before comparing.
    judged = smooth_borders(graph, labels, min_size) if graph.has_few_dimensions else labels
    return Borders(labels, means, _weigh_cut(graph, judged), inertia)
