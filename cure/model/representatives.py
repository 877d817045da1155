"""From a clustered sample to the few points that label everything else."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cure.model.labeling import Labeler
from cure.settings import Settings
from cure.space.neighbors import find_nearest
from cure.space.points import Points
from cure.support.execution import Execution
from cure.support.types import Floats, Labels
from cure.tree.clustering import Clustering
from cure.tree.labels import cluster_means, gather_clusters, size_ranks
from cure.tree.merging import shrunk_representatives

_FEWEST_ADDED = 32
_FEW_MISLABELLED = 0.01  # Of the points. So few are mended faster than pieces could be searched.


class _Trial(NamedTuple):
    """Some representatives, and what they make of the sample."""

    places: Floats
    owners: Labels
    labels: Labels  # For each point, the owner of the nearest place,
    distances: Floats  # and how far that is.


def choose_representatives(
    points: Points, clustering: Clustering, settings: Settings, execution: Execution
) -> tuple[Labeler, Labels]:
    """Return a labeler and the points' labels, with clusters numbered from the largest down."""
    labels = clustering.labels
    rejects = clustering.min_size > points.per_weight or settings.mark_outliers or labels.min() < 0
    if clustering.reach is not None and (rejects or settings.shrink is None):
        labeler = _keep_every_point(points, clustering, settings, rejects)
    else:
        trial = _try(points, *_describe_clusters(points, clustering, settings), execution)
        is_wrong = (trial.labels != labels) & (labels >= 0)
        if clustering.pieces is not None and is_wrong.mean() > _FEW_MISLABELLED:
            trial = _try(points, *_describe_pieces(points, labels, clustering.pieces), execution)
        labeler, labels = _condense(points, labels, trial, execution)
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
    """Return the means of each cluster's part of each piece. They are less noisy than rows."""
    width, parts = pieces.max() + 1, np.full_like(labels, -1)
    keys, parts[labels >= 0] = np.unique(
        (labels * np.int64(width) + pieces)[labels >= 0], return_inverse=True
    )
    return cluster_means(points, parts), (keys // width).astype(np.int32)


def _try(points: Points, places: Floats, owners: Labels, execution: Execution) -> _Trial:
    nearest, distances = find_nearest(places, points.coordinates, points.transform.p, execution)
    return _Trial(places, owners, owners[nearest], distances)


def _condense(
    points: Points, wanted: Labels, start: _Trial, execution: Execution
) -> tuple[Labeler, Labels]:
    """Add mislabelled points as representatives until none is left (Hart's condensed rule, 1968).

    Ten points cannot outline a ring, but a few dozen can. Added points go first, to win ties.
    """
    places, owners, given, distances = start
    is_settled = wanted < 0
    while len(wrong := np.flatnonzero((given != wanted) & ~is_settled)):
        # One point mends many neighbours, so at most double the set in each round. In many
        # dimensions it mends few, and each round has to read all the points.
        most = max(_FEWEST_ADDED, len(owners), places.shape[1])
        added = wrong[:: math.ceil(len(wrong) / most)]
        is_settled[added] = True
        trial = _try(points, points.coordinates[added], wanted[added], execution)
        places, owners = np.concatenate([trial.places, places]), np.append(trial.owners, owners)
        given = np.where(trial.distances <= distances, trial.labels, given)
        distances = np.minimum(distances, trial.distances)
    return Labeler(points.transform, places, owners), given


def _keep_every_point(
    points: Points, clustering: Clustering, settings: Settings, rejects: bool
) -> Labeler:
    """A threshold is a distance to rows, so only all of them can say what lies within it."""
    coordinates, labels = points.coordinates, clustering.labels
    if not rejects:
        return Labeler(points.transform, coordinates, labels)
    # With a given shrink, an outlier may lie within the threshold, and must stand for itself.
    kept = (labels >= 0) | (settings.shrink is not None)
    reaches = np.where(labels[kept] >= 0, clustering.reach or 0, 0.0)
    return Labeler(points.transform, coordinates[kept], labels[kept], reaches)
