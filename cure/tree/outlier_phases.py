"""The paper's two outlier phases. Outliers merge slowly, so they show as small clusters."""

import numpy as np

from cure import _core
from cure.support.types import Floats, Indices, Labels
from cure.tree.forest import Forest


def drop_small_clusters(forest: Forest, prune_size: int) -> Forest:
    """Phase 1: drop the clusters of at most `prune_size` rows."""
    return forest.select(forest.clusters.sizes > prune_size)


class Growth:
    """Phase 2: how the clusters of a tree grew. One is large if it has `min_size` rows."""

    def __init__(self, merges: Floats, weights: Labels) -> None:
        self._merges, self._weights = merges, weights
        self._sizes = merges[:, 3].astype(np.int32)
        older, younger = np.concatenate([weights, self._sizes])[merges[:, :2].T.astype(np.intp)]
        self._smaller, self._larger = np.minimum(older, younger), np.maximum(older, younger)

    def joins(self, min_size: int) -> Indices:
        """Return the merges of two large clusters."""
        return np.flatnonzero(self._smaller >= min_size)

    def last_moment_with(self, n_clusters: int, min_size: int) -> int | None:
        """Count the merges up to the last moment with `n_clusters` large clusters.

        A merge changes their number by one at most, and a finished tree has one at most, so at that
        moment there are exactly `n_clusters`, and a join or the end comes next.
        """
        births = np.flatnonzero((self._larger < min_size) & (self._sizes >= min_size))
        moments = np.append(self.joins(min_size), len(self._merges))
        n_born = np.count_nonzero(self._weights >= min_size) + np.searchsorted(births, moments)
        enough = moments[n_born - np.arange(len(moments)) >= n_clusters]
        return int(enough[-1]) if len(enough) else None

    def label(
        self, min_size: int, moment: int | None = None, undone: Indices | None = None
    ) -> Labels:
        """Label the leaves, with -1 for those in small clusters.

        Count the merges before `moment`, but none that builds on an `undone` one.
        """
        flags = None
        if undone is not None:
            flags = np.zeros(len(self._merges), bool)
            flags[undone] = True
        labels = _core.label_leaves(self._merges[:moment], len(self._weights), flags)
        is_large = np.bincount(labels, self._weights) >= min_size
        return np.where(is_large, np.cumsum(is_large) - 1, -1).astype(np.int32).take(labels)


def cluster_sizes(labels: Labels, weights: Labels | Floats, n_clusters: int = 0) -> Floats:
    """Count the rows of each cluster, and of at least `n_clusters`. -1 is no cluster."""
    return np.asarray(np.bincount(labels + 1, weights, n_clusters + 1)[1:], np.float64)


def size_ranks(labels: Labels, weights: Labels) -> Labels:
    """Rank the clusters from the largest down, and equal ones by their first leaf."""
    sizes = cluster_sizes(labels, weights)
    first_leaves = np.full(len(sizes) + 1, len(labels))
    np.minimum.at(first_leaves, labels, np.arange(len(labels)))
    return np.argsort(np.lexsort([first_leaves[:-1], -sizes])).astype(np.int32)


def rank_by_size(labels: Labels, weights: Labels) -> Labels:
    """Renumber the clusters by their size ranks. -1 stays."""
    return np.append(size_ranks(labels, weights), np.int32(-1))[labels]
