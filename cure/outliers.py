"""The paper's two outlier phases. Outliers merge slowly, so they show as small clusters."""

import numpy as np

from cure import _core
from cure.arrays import Floats, Labels
from cure.forest import Forest


def drop_small_clusters(forest: Forest, prune_size: int) -> Forest:
    """Phase 1: drop the clusters of at most `prune_size` rows."""
    return forest.select(forest.clusters.sizes > prune_size)


def last_moment_with(n_clusters: int, min_size: int, merges: Floats, weights: Labels) -> int | None:
    """Phase 2: count the merges up to the last moment with `n_clusters` large clusters.

    A merge changes the number of large clusters by one at most, and a finished tree has one at
    most, so at that moment there are exactly `n_clusters`.
    """
    is_large = (np.concatenate([weights, merges[:, 3]]) >= min_size).view(np.int8)
    older, younger = merges[:, :2].T.astype(np.intp)
    changes = is_large[len(weights) :] - is_large[older] - is_large[younger]
    n_large = np.cumsum(np.concatenate([[np.count_nonzero(is_large[: len(weights)])], changes]))
    moments = np.flatnonzero(n_large >= n_clusters)
    return int(moments[-1]) if len(moments) else None


def label_large_clusters(merges: Floats, weights: Labels, min_size: int) -> Labels:
    """Phase 2: label the leaves after the merges, with -1 for those in small clusters."""
    labels = _core.label_leaves(merges, len(weights))
    is_large = np.bincount(labels, weights) >= min_size
    return np.where(is_large, np.cumsum(is_large) - 1, -1).astype(np.int32)[labels]


def size_ranks(labels: Labels, weights: Labels) -> Labels:
    """Rank the clusters from the largest down, and equal ones by their first leaf."""
    sizes = np.bincount(labels + 1, weights)[1:]
    first_leaves = np.full(len(sizes) + 1, len(labels))
    np.minimum.at(first_leaves, labels, np.arange(len(labels)))
    return np.argsort(np.lexsort([first_leaves[:-1], -sizes])).astype(np.int32)


def rank_by_size(labels: Labels, weights: Labels) -> Labels:
    """Renumber the clusters by their size ranks. -1 stays."""
    return np.append(size_ranks(labels, weights), np.int32(-1))[labels]
