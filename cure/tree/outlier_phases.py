"""The paper's two outlier phases. Outliers merge slowly, so they show as small clusters."""

from dataclasses import replace

import numpy as np

from cure import _core
from cure.support.types import Floats, Labels
from cure.tree.forest import Forest
from cure.tree.labels import drop_small, measure_sides


def drop_small_clusters(forest: Forest, prune_size: float) -> Forest:
    """Phase 1: drop the clusters of at most `prune_size` rows."""
    kept = np.flatnonzero(forest.clusters.sizes > prune_size)
    return replace(forest, clusters=forest.clusters.take(kept), roots=forest.roots[kept])


class Growth:
    """Phase 2: how the clusters of a tree grew. One is large if it has `min_size` rows."""

    def __init__(self, merges: Floats, weights: Labels) -> None:
        self._merges, self._weights = merges, weights
        self._sizes = merges[:, 3]
        older, younger = measure_sides(merges, weights)
        self._smaller, self._larger = np.minimum(older, younger), np.maximum(older, younger)

    def last_moment_with(self, n_clusters: int, min_size: float) -> int | None:
        """Count the merges up to the last moment with `n_clusters` large clusters.

        A merge changes their number by one at most, and a finished tree has one at most, so at that
        moment there are exactly `n_clusters`, and a merge of two or the end comes next.
        """
        births = np.flatnonzero((self._larger < min_size) & (self._sizes >= min_size))
        moments = np.append(np.flatnonzero(self._smaller >= min_size), len(self._merges))
        n_born = np.count_nonzero(self._weights >= min_size) + np.searchsorted(births, moments)
        enough = moments[n_born - np.arange(len(moments)) >= n_clusters]
        return int(enough[-1]) if len(enough) else None

    def label(self, min_size: float, moment: int | None = None) -> Labels:
        """Label the leaves after the merges before `moment`, with -1 for small clusters."""
        labels = _core.label_leaves(self._merges[:moment], len(self._weights))
        return drop_small(labels, self._weights, min_size)
