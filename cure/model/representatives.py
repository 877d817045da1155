"""From a clustered sample to the few points that label everything else."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cure import _core
from cure.model.labeling import Labeler
from cure.settings import Settings
from cure.space.metrics import Metric
from cure.space.neighbors import find_nearest
from cure.space.points import Points
from cure.space.rows import Rows
from cure.space.transform import Transform
from cure.support.execution import Execution
from cure.support.types import Floats, Labels
from cure.tree.clustering import Clustering
from cure.tree.labels import cluster_means, cluster_sizes, gather_clusters, least_sizes, size_ranks
from cure.tree.merging import shrunk_representatives

_FEWEST_ADDED = 32
_POINTS_PER_PIECE = 8
_BUDGET, _BUDGET_RANGE = 8192, (256, 2048)  # Labelling then takes about as long as clustering.
_FEW_MISLABELLED = 0.01  # Of the points. So few are mended faster than pieces could be searched.


class _Trial(NamedTuple):
    """Some representatives, and what they make of the sample."""

    places: Floats
    owners: Labels
    labels: Labels  # For each point, the owner of the nearest place,
    distances: Floats  # and how far that is.


def choose_representatives(
    points: Points,
    clustering: Clustering,
    fraction: float,
    settings: Settings,
    execution: Execution,
) -> tuple[Labeler, Labels]:
    """Return a labeler and the points' labels, with clusters numbered from the largest down.

    `fraction` is the sample's part of the data.
    """
    labels = clustering.labels
    rejects = clustering.min_size > points.per_weight or settings.mark_outliers or labels.min() < 0
    if clustering.threshold is not None and (rejects or settings.shrink is None):
        labeler = _keep_every_point(points, clustering, settings, rejects)
    else:
        trial = _try(points, *_describe_clusters(points, clustering, settings), execution)
        most = len(trial.places) + len(points)
        if (graph_fit := clustering.graph_fit) and not graph_fit.has_few_dimensions:
            # In many dimensions, every row is compared with every representative.
            most = len(trial.places) + int(np.clip(fraction * _BUDGET, *_BUDGET_RANGE))
            n_pieces = min(most, math.ceil(len(graph_fit.lists.gaps) / _POINTS_PER_PIECE))
            is_wrong = (trial.labels != labels) & (labels >= 0)
            if n_pieces > 2 * len(trial.places) and is_wrong.mean() > _FEW_MISLABELLED:
                pieces = graph_fit.cut(n_pieces)[graph_fit.leaf_of_point]
                trial = _try(points, *_describe_pieces(points, labels, pieces), execution)
        labeler, labels = _condense(points, clustering, trial, most, execution)
    ranks = np.append(size_ranks(labels, points.weights), np.int32(-1))
    return replace(labeler, labels=ranks[labeler.labels]), ranks[labels]


def _describe_clusters(
    points: Points, clustering: Clustering, settings: Settings
) -> tuple[Floats, Labels]:
    """Return the paper's representatives, and the cluster of each."""
    if clustering.shrink == 1:
        means = clustering.means
        means = cluster_means(points, clustering.labels) if means is None else means
        return means, np.arange(len(means), dtype=np.int32)
    rules = replace(settings.rules, shrink=clustering.shrink)
    return shrunk_representatives(gather_clusters(points, clustering.labels), rules)


def _describe_pieces(points: Points, labels: Labels, pieces: Labels) -> tuple[Floats, Labels]:
    """Return the mean of each piece's part in each cluster. Those are less noisy than rows."""
    width, parts = pieces.max() + 1, np.full_like(labels, -1)
    keys, parts[labels >= 0], counts = np.unique(
        (labels * np.int64(width) + pieces)[labels >= 0], return_inverse=True, return_counts=True
    )
    owners = (keys // width).astype(np.int32)
    # The few points that a border takes from a piece would double the number of means.
    is_kept = counts >= np.bincount(pieces)[keys % width] / 4
    is_kept |= np.bincount(owners, is_kept)[owners] == 0
    return cluster_means(points, parts)[is_kept], owners[is_kept]


def _try(points: Points, places: Floats, owners: Labels, execution: Execution) -> _Trial:
    nearest, distances = find_nearest(places, points.coordinates, points.transform.p, execution)
    return _Trial(places, owners, owners[nearest], distances)


def _condense(
    points: Points, clustering: Clustering, start: _Trial, most: int, execution: Execution
) -> tuple[Labeler, Labels]:
    """Add mislabelled points as representatives until none is left (Hart's condensed rule, 1968).

    Ten points cannot outline a ring, but a few dozen can. Added points go first, to win ties.
    Beyond `most` representatives, only a cluster that would be too small gets more.
    """
    places, owners, given, distances = start
    wanted, weights = clustering.labels, points.weights
    least = least_sizes(cluster_sizes(wanted, weights), clustering.min_size)
    is_settled, quiet = wanted < 0, replace(execution, verbose=False)
    while True:
        wrong = np.flatnonzero((given != wanted) & ~is_settled)
        if len(owners) >= most:
            is_small = cluster_sizes(given, weights, len(least)) < least
            wrong = wrong[is_small[wanted[wrong]]]
        if not len(wrong):
            n_added = len(places) - len(start.places)
            return Labeler(points.transform, places, owners, n_added=n_added), given
        # One point mends many neighbours, so at most double the set in each round.
        count = max(_FEWEST_ADDED, places.shape[1], min(len(owners), most - len(owners)))
        added = wrong[:: math.ceil(len(wrong) / count)]
        is_settled[added] = True
        places = np.concatenate([points.coordinates[added], places])
        owners = np.append(wanted[added], owners)
        if places.shape[1] <= _core.MAX_GRID_FEATURES:  # A grid spares most points a search.
            unscaled = Transform(Metric("minkowski", points.transform.p))
            given = Labeler(unscaled, places, owners).label(Rows(points.coordinates), quiet)
            continue
        trial = _try(points, places[: len(added)], wanted[added], execution)
        given = np.where(trial.distances <= distances, trial.labels, given)
        distances = np.minimum(distances, trial.distances)


def _keep_every_point(
    points: Points, clustering: Clustering, settings: Settings, rejects: bool
) -> Labeler:
    """A threshold is a distance to rows, so only all of them can say what lies within it."""
    coordinates, labels = points.coordinates, clustering.labels
    if not rejects:
        return Labeler(points.transform, coordinates, labels)
    # With a given shrink, an outlier may lie within the threshold, and must stand for itself.
    kept = (labels >= 0) | (settings.shrink is not None)
    reaches = np.where(labels[kept] >= 0, clustering.threshold or 0, 0.0)
    return Labeler(points.transform, coordinates[kept], labels[kept], reaches)
