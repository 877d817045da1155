"""Flat clusters, given as a label for each point. -1 is no cluster."""

import numpy as np

from cure import _core
from cure.space.points import Points
from cure.support.types import Floats, Indices, Labels, Mask
from cure.tree.merging import Clusters


def measure_sides(merges: Floats, weights: Labels | Floats) -> Floats:
    """Return the sizes of the older clusters of all merges, and those of the younger."""
    sizes: Floats = np.concatenate([weights, merges[:, 3]])
    return sizes[merges[:, :2].T.astype(np.intp)]


def cluster_sizes(labels: Labels, weights: Labels | Floats, n_clusters: int = 0) -> Floats:
    """Add up the weights of each cluster, and of at least `n_clusters`."""
    sizes = np.zeros(max(n_clusters, labels.max() + 1) + 1, weights.dtype)  # The last is for -1.
    np.add.at(sizes, labels, weights)  # Unlike bincount, it makes no converted copies.
    return sizes[:-1].astype(np.float64)


def least_sizes(sizes: Floats, min_size: float) -> Floats:
    """Say how far moving borders may shrink clusters: by half, and not below `min_size`."""
    return np.maximum(sizes / 2, np.minimum(sizes, min_size))


def cluster_means(points: Points, labels: Labels) -> Floats:
    return _core.cluster_means(points.coordinates, points.weights, labels)


def drop_small(labels: Labels, weights: Labels, min_size: float) -> Labels:
    """Give -1 to the clusters below `min_size`, and number the others without holes."""
    is_large = np.bincount(labels, weights) >= min_size
    return np.where(is_large, np.cumsum(is_large) - 1, -1).astype(np.int32).take(labels)


def set_aside(labels: Labels, is_outlier: Mask) -> Labels:
    """Give -1 to outliers, but set no cluster aside whole."""
    members = np.where(is_outlier, np.int32(-1), labels)
    has_members = np.zeros(labels.max() + 2, bool)  # The last is for -1.
    has_members[members] = True
    return np.where(has_members[labels], members, labels)


def order_by_label(labels: Labels) -> Indices:
    """Return the points that have a cluster, cluster by cluster."""
    narrow = (labels + 1).astype(np.min_scalar_type(labels.max() + 1))  # Gets a radix sort.
    return np.argsort(narrow, kind="stable")[np.count_nonzero(labels < 0) :]


def gather_clusters(points: Points, labels: Labels) -> Clusters:
    return Clusters(
        sizes=cluster_sizes(labels, points.weights).astype(np.int32),
        means=cluster_means(points, labels),
        n_members=np.bincount(labels + 1)[1:].astype(np.int32),
        members=points.coordinates.take(order_by_label(labels), axis=0),
    )


def size_ranks(labels: Labels, weights: Labels) -> Labels:
    """Rank the clusters from the largest down, and equal ones by their first leaf."""
    sizes = cluster_sizes(labels, weights)
    first_leaves = np.full(len(sizes) + 1, len(labels))
    np.minimum.at(first_leaves, labels, np.arange(len(labels)))
    return np.argsort(np.lexsort([first_leaves[:-1], -sizes])).astype(np.int32)


def rank_by_size(labels: Labels, weights: Labels) -> Labels:
    """Renumber the clusters by their size ranks. -1 stays."""
    return np.append(size_ranks(labels, weights), np.int32(-1))[labels]
