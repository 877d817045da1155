"""From a clustered sample to the few points that label everything else."""

import math
from dataclasses import replace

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


def choose_representatives(
    points: Points, clustering: Clustering, settings: Settings, execution: Execution
) -> tuple[Labeler, Labels]:
    """Return a labeler, with the clusters numbered from the largest down, and the points' labels."""
    labels = clustering.labels
    rejects = clustering.min_size > points.per_weight or settings.mark_outliers or labels.min() < 0
    if clustering.reach is not None and (rejects or settings.shrink is None):
        labeler = _keep_every_point(points, clustering, settings, rejects)
    else:
        start = _describe_clusters(points, clustering, settings)
        labeler, labels = _condense(points, labels, *start, execution)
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


def _condense(
    points: Points, wanted: Labels, places: Floats, owners: Labels, execution: Execution
) -> tuple[Labeler, Labels]:
    """Add mislabelled points as representatives until none is left (Hart's condensed rule, 1968).

    Ten points cannot outline a ring, but a few dozen can. Added points go first, to win ties.
    """
    coordinates, p = points.coordinates, points.transform.p
    nearest, distances = find_nearest(places, coordinates, p, execution)
    given, is_settled = owners[nearest], wanted < 0
    while len(wrong := np.flatnonzero((given != wanted) & ~is_settled)):
        # One point mends many neighbours, so at most double the set in each round. In many
        # dimensions it mends few, and each round has to read all the points.
        most = max(_FEWEST_ADDED, len(owners), coordinates.shape[1])
        added = wrong[:: math.ceil(len(wrong) / most)]
        is_settled[added] = True
        places = np.concatenate([coordinates[added], places])
        owners = np.concatenate([wanted[added], owners])
        nearest, offered = find_nearest(places[: len(added)], coordinates, p, execution)
        given = np.where(offered <= distances, owners[nearest], given)
        distances = np.minimum(distances, offered)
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
