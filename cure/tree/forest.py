"""A clustering under way: the merges so far, and the clusters that may still merge.

Partitions and outlier phases stop the merge loop, drop or gather clusters, and start it again.
A Forest keeps one numbering through all of that, SciPy's: leaves first, then one node a merge.
A dropped cluster remains as a root that never merges.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cure.settings import Rules
from cure.space.points import Points
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Indices
from cure.tree.merging import Clusters, agglomerate


@dataclass(frozen=True)
class Forest:
    n_leaves: int
    merges: Floats  # With gaps for heights.
    clusters: Clusters
    roots: Indices  # The node of each of `clusters`.

    @classmethod
    def of_points(cls, points: Points) -> Self:
        clusters = Clusters.of_points(points.coordinates, points.weights)
        return cls(len(points), np.empty((0, 4)), clusters, np.arange(len(points)))

    @classmethod
    def of_some_points(cls, points: Points, leaves: Indices) -> Self:
        return cls(len(points), np.empty((0, 4)), Clusters.of_some_points(points, leaves), leaves)

    @classmethod
    def join(cls, forests: Sequence[Self]) -> Self:
        """Gather forests that grew from disjoint leaves of one numbering."""
        n_leaves = forests[0].n_leaves
        merges = np.concatenate([forest.merges for forest in forests])
        roots, start = [], 0
        for forest in forests:
            children = merges[start : start + len(forest.merges), :2]
            children += start * (children >= n_leaves)
            roots.append(forest.roots + start * (forest.roots >= n_leaves))
            start += len(forest.merges)
        clusters = Clusters.concatenate([forest.clusters for forest in forests])
        return cls(n_leaves, merges, clusters, np.concatenate(roots))

    def __len__(self) -> int:
        return len(self.roots)

    def grow(
        self, rules: Rules, n_clusters: int, max_gap: float, execution: Execution = SERIAL
    ) -> Self:
        """Merge until `n_clusters` are left or the closest pair's gap is above `max_gap`."""
        if len(self) <= n_clusters:
            return self
        merges, read = agglomerate(self.clusters, rules, n_clusters, max_gap, execution)
        roots = self._nodes(len(merges))[find_roots(len(self), merges)]
        return replace(self, merges=self._followed_by(merges), clusters=read(), roots=roots)

    def finish(
        self, rules: Rules, max_gap: float = math.inf, execution: Execution = SERIAL
    ) -> Floats:
        """Merge to the end, or up to `max_gap`, and return all merges."""
        if len(self) <= 1:
            return self.merges
        return self._followed_by(agglomerate(self.clusters, rules, 1, max_gap, execution)[0])

    def _nodes(self, n_merges: int) -> Indices:
        """Translate the core's numbering, which starts afresh on each run, to ours."""
        first_new = self.n_leaves + len(self.merges)
        return np.concatenate([self.roots, np.arange(first_new, first_new + n_merges)])

    def _followed_by(self, merges: Floats) -> Floats:
        """Return all merges, given later ones that number the clusters from 0."""
        if len(self) == self.n_leaves and np.array_equal(self.roots, np.arange(len(self))):
            return merges
        merges[:, :2] = self._nodes(len(merges))[merges[:, :2].astype(np.intp)]
        return np.concatenate([self.merges, merges])


def find_roots(n_leaves: int, merges: Floats) -> Indices:
    """Return the nodes that never merged, oldest first."""
    is_root = np.ones(n_leaves + len(merges), bool)
    is_root[merges[:, :2].astype(np.intp)] = False
    return np.flatnonzero(is_root)
