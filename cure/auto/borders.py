"""Straightening the borders between overlapping clusters, and steering them round islands.

Where clusters overlap, a tree and a graph both follow the accidents of the sample. A border from
the clusters' means and spreads is nearer the truth there, but ruins any other shape, so it is
kept only while the graph raises no strong objection.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from cure.auto.density import Neighborhoods
from cure.auto.gaussians import move_to_likeliest_gaussian
from cure.auto.judging import Judge
from cure.model.representatives import gather_clusters
from cure.space.neighbors import find_nearest
from cure.support.types import Floats, Indices, Labels, Mask
from cure.tree.outlier_phases import cluster_sizes

_MOST_ROUNDS = 10
_SETTLED_SHARE = 0.001  # Of the points, moving in one round.
_TOLERATED_COST = 2.7  # The border to beat was fitted to the very graph that judges.


class Borders(NamedTuple):
    labels: Labels
    means: Floats | None = None  # If the labels are exactly those of the nearest of these.


def straighten_borders(
    labels: Labels, is_kept: Mask, neighborhoods: Neighborhoods, judge: Judge, min_size: int
) -> Borders:
    """Move kept points to the nearest mean, and then to the likeliest Gaussian."""
    highest_cost = _TOLERATED_COST * judge.assess(labels).cost
    accepted, weights = Borders(np.where(is_kept, labels, -1)), neighborhoods.points.weights
    for rounds in (_toward_means, _toward_gaussians):
        for trial in islice(rounds(accepted.labels, neighborhoods), _MOST_ROUNDS):
            if cluster_sizes(trial.labels, weights, neighborhoods.n_clusters).min() < min_size:
                break
            cost = judge.assess(np.where(is_kept, trial.labels, labels)).cost
            if cost > _TOLERATED_COST * highest_cost:  # Beyond what further rounds could mend.
                break
            if cost <= highest_cost:
                accepted = trial
    return accepted


def _toward_means(labels: Labels, neighborhoods: Neighborhoods) -> Iterator[Borders]:
    points, execution = neighborhoods.points, neighborhoods.execution
    while True:
        means = gather_clusters(points, labels).means
        nearest, _ = find_nearest(means, points.coordinates, points.transform.p, execution)
        earlier, labels = labels, np.where(labels >= 0, nearest, -1)
        yield Borders(labels, means)
        if np.mean(labels != earlier) <= _SETTLED_SHARE:
            return


def _toward_gaussians(labels: Labels, neighborhoods: Neighborhoods) -> Iterator[Borders]:
    while True:
        earlier, labels = labels, move_to_likeliest_gaussian(labels, neighborhoods)
        if np.mean(labels != earlier) <= _SETTLED_SHARE:
            return
        yield Borders(labels)


def attach_islands(labels: Labels, is_cut_off: Mask, neighborhoods: Neighborhoods) -> Labels:
    """Give each island the label of the kept point nearest to it, so that no border crosses it.

    An island is a component of the neighbour graph that holds only outliers.
    """
    if not is_cut_off.any():
        return labels
    points, kept, cut_off = neighborhoods.points, labels >= 0, np.flatnonzero(is_cut_off)
    nearest, distances = find_nearest(
        points.coordinates[kept],
        points.coordinates[cut_off],
        points.transform.p,
        neighborhoods.execution,
    )
    order = np.argsort(distances, kind="stable")
    ranks = np.zeros(len(labels), np.intp)
    ranks[cut_off[order]] = np.arange(len(order))
    shores = _first_of_component(ranks[neighborhoods.lists.neighbors[cut_off[order]]])
    attached = labels.copy()
    attached[cut_off[order]] = labels[kept][nearest[order[shores]]]
    return attached


def _first_of_component(neighbors: Indices) -> Indices:
    """Return for each point the lowest one that it is connected to, by edges in either sense."""
    firsts = np.arange(len(neighbors))
    while True:
        here, there = firsts.repeat(neighbors.shape[1]), firsts[neighbors.ravel()]
        if np.array_equal(here, there):
            return firsts
        np.minimum.at(firsts, np.maximum(here, there), np.minimum(here, there))
        while not np.array_equal(firsts, firsts[firsts]):
            firsts = firsts[firsts]
