"""Settling the borders of a cut.

Links follow the accidents of the sample. A short random walk wears those away. Where clusters
overlap, a border from their means and spreads is nearer the truth still, but it ruins any other
shape, so it is kept only if it cuts little more of the graph.
"""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from cure.auto import constants
from cure.auto.gaussians import move_to_likeliest_gaussian
from cure.auto.graph import NeighborGraph
from cure.space.neighbors import find_nearest
from cure.support.types import Floats, Labels
from cure.tree.labels import cluster_means, cluster_sizes

_MOST_ROUNDS = 10
_SETTLED_SHARE = 0.001  # Of the points, moving in one round.


class Borders(NamedTuple):
    labels: Labels
    means: Floats | None = None  # If the labels are exactly those of the nearest of these.


def settle_borders(graph: NeighborGraph, labels: Labels, min_size: float) -> Borders:
    """No cluster loses over half of its weight or falls below `min_size`."""
    weights, n_clusters = graph.points.weights, int(labels.max()) + 1
    sizes = cluster_sizes(labels, weights)
    least_sizes = np.maximum(sizes / 2, np.minimum(sizes, min_size))
    labels = graph.core.smooth(labels, weights, sizes - least_sizes, constants.SMOOTHING_ROUNDS)
    accepted = Borders(labels)
    tolerance = max(
        graph.profile.tolerated_cut, constants.TOLERATED_PER_DIMENSION * graph.dimension
    )
    highest_cut = tolerance * _measure_cut(graph, labels)
    if not highest_cut:
        return accepted
    is_spatial = not graph.profile.has_many_columns
    for iterate in (_iterate_lloyd, _iterate_gaussians):
        earlier = accepted.labels
        for trial in islice(iterate(graph, earlier), _MOST_ROUNDS):
            if (
                cluster_sizes(trial.labels, weights, n_clusters)
                < (least_sizes if is_spatial else min_size)
            ).any():
                break
            # The graph has no edge across a wide gap, so it cannot object to a move across one.
            if not _keeps_groups(graph.groups, labels, trial.labels):
                break
            cut = _measure_cut(graph, trial.labels)
            if cut <= highest_cut:
                accepted = trial
            is_hopeless = cut > tolerance * highest_cut
            if is_hopeless or np.mean(trial.labels != earlier) <= _SETTLED_SHARE:
                break
            earlier = trial.labels
    return accepted


def _measure_cut(graph: NeighborGraph, labels: Labels) -> float:
    """Return the cut relative to that of random labels, so that lopsided sizes gain nothing."""
    sizes = cluster_sizes(labels, graph.points.weights)
    chance = math.fsum((sizes * (sizes.sum() - sizes)).tolist())
    return chance and graph.core.cut(labels) / chance


def _keeps_groups(groups: Labels, before: Labels, after: Labels) -> bool:
    """Say whether each point's new cluster already had a part of its group."""
    had_part = np.zeros((groups.max() + 1, before.max() + 1), bool)
    had_part[groups, before] = True
    return bool(had_part[groups, after].all())


def _iterate_lloyd(graph: NeighborGraph, labels: Labels) -> Iterator[Borders]:
    """Lloyd's algorithm, as in k-means: move each point to the nearest mean."""
    points = graph.points
    while True:
        means = cluster_means(points, labels)
        labels, _ = find_nearest(means, points.coordinates, points.transform.p, graph.execution)
        yield Borders(labels, means)


def _iterate_gaussians(graph: NeighborGraph, labels: Labels) -> Iterator[Borders]:
    if graph.points.coordinates.shape[1] > constants.MOST_GAUSSIAN_FEATURES:
        return
    while (moved := move_to_likeliest_gaussian(graph, labels)) is not labels:
        yield Borders(labels := moved)
