"""Deciding the points on a border by a Gaussian fitted to each cluster."""

import numpy as np

from cure.auto.graph import NeighborGraph
from cure.support.types import Floats, Indices, Labels
from cure.tree.labels import gather_clusters, order_by_label

_LEAST_EVIDENCE = 3  # Times the departure from equal spheres that chance would give.
_SCORE_DIGITS = 6  # Linear algebra rounds differently from one CPU to the next.


def move_to_likeliest_gaussian(graph: NeighborGraph, labels: Labels) -> Labels:
    """Let each point choose among the clusters of its neighbours.

    Nothing moves if the clusters look like equal spheres, for which the means say all.
    """
    points = graph.points
    clusters = gather_clusters(points, labels)
    offsets = clusters.members - clusters.means.repeat(clusters.n_members, axis=0)
    if not (unit := abs(offsets).max()):
        return labels
    weights = points.weights[order_by_label(labels)]
    parts = np.split(offsets / unit * np.sqrt(weights)[:, None], np.cumsum(clusters.n_members[:-1]))
    covariances = _regularize(np.array([part.T @ part for part in parts]), clusters.sizes)
    if covariances is None:
        return labels

    roots = np.linalg.cholesky(covariances)
    whiteners, log_volumes = np.linalg.inv(roots), np.log(np.einsum("kii->ki", roots)).sum(axis=1)
    moved, best = labels.copy(), np.full(len(labels), -np.inf)
    for cluster, tried in enumerate(_points_near_each(labels, graph.neighbors, len(clusters))):
        with np.errstate(all="ignore"):  # A point too far to measure just does not come here.
            whitened = (points.coordinates[tried] - clusters.means[cluster]) / unit
            squares = np.square(whitened @ whiteners[cluster].T).sum(axis=1)
            scores = np.round(-log_volumes[cluster] - squares / 2, _SCORE_DIGITS)
        better = scores > best[tried]
        moved[tried[better]], best[tried[better]] = cluster, scores[better]
    return moved


def _regularize(scatters: Floats, sizes: Labels) -> Floats | None:
    """Move each covariance toward the common sphere by the share of the gap that is chance.

    Return None if chance could explain all the gaps.
    """
    covariances, n_features = scatters / sizes[:, None, None], scatters.shape[1]
    variances = np.einsum("kii->k", covariances)
    gaps = np.eye(n_features) * np.average(variances, weights=sizes) / n_features - covariances
    found = np.square(gaps).sum(axis=(1, 2))
    by_chance = (np.square(covariances).sum(axis=(1, 2)) + np.square(variances)) / sizes
    if found @ sizes <= _LEAST_EVIDENCE * by_chance @ sizes:
        return None
    # A trace of the sphere keeps a flat cluster's covariance invertible.
    shares = np.clip(by_chance / np.maximum(found, np.finfo(float).eps * found.max()), 1e-6, 1)
    regularized: Floats = covariances + shares[:, None, None] * gaps
    return regularized


def _points_near_each(labels: Labels, neighbors: Labels, count: int) -> list[Indices]:
    """List for each cluster the border points that are in it or have a neighbour in it."""
    around = labels.take(neighbors)
    across = np.flatnonzero(around != labels[:, None])
    points, others = across // neighbors.shape[1], around.take(across)
    pairs = np.sort(np.array([labels[points], others], np.int64) * len(labels) + points, axis=None)
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    starts = np.searchsorted(pairs, np.arange(count) * len(labels))
    return np.split(pairs % len(labels), starts)[1:]
