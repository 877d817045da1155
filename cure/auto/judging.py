"""Judging a clustering of the sample without labels, by how it cuts the neighbour graph."""

import math
from typing import NamedTuple

import numpy as np

from cure import _core
from cure.auto.density import Neighborhoods
from cure.support.types import Labels
from cure.tree.outlier_phases import cluster_sizes

# Counted as cut from every cluster, so that a handful of strays is no cluster for free.
_LEAST_CUT = 0.002
_LEAST_CONCLUSIVE_SHARE = 0.1  # Of the mean cluster size.


class Verdict(NamedTuple):
    cost: float  # Lower is better.
    is_conclusive: bool  # The clusters are the graph's components, and none is tiny.


class Judge:
    def __init__(self, neighborhoods: Neighborhoods) -> None:
        neighbors, distances = neighborhoods.lists.neighbors, neighborhoods.distances
        spacing = max(float(np.median(distances[:, -1])), math.ulp(0))
        # The graph numbers the points by place, which keeps its walks in the cache.
        self._order = neighborhoods.lists.order.astype(np.intp)
        self._places = np.empty_like(self._order)
        self._places[self._order] = np.arange(len(self._order))
        neighbors = self._places.astype(np.int32)[neighbors.take(self._order, axis=0)]
        self._graph = _core.Graph(neighbors, distances.take(self._order, axis=0), spacing)
        self._weights = neighborhoods.points.weights.astype(float)
        self._n_clusters = neighborhoods.n_clusters

    def flood(self, labels: Labels) -> Labels:
        """Let outliers join clusters along the heaviest edges, which follow any shape."""
        return self._graph.flood(labels[self._order])[self._places]

    def smooth(self, labels: Labels) -> Labels:
        return self._graph.smooth(labels[self._order], self._n_clusters)[self._places]

    def assess(self, labels: Labels, min_size: int = 1) -> Verdict:
        """The cost is the normalised cut over the squared effective number of clusters.

        The cut alone would rather split off a small pocket than part two overlapping classes.
        A cluster below `min_size` makes the cost infinite.
        """
        sizes = cluster_sizes(labels, self._weights, self._n_clusters)
        if sizes.min() < min_size:
            return Verdict(math.inf, False)
        cuts, volumes = self._graph.measure(labels[self._order], self._n_clusters)
        shares = sizes / sizes.sum()
        # Exact sums make the cost independent of how the clusters are numbered.
        entropy = -math.fsum(share * math.log(share) for share in shares.tolist())
        cost = math.fsum(cuts / volumes + _LEAST_CUT / sizes) * math.exp(-2 * entropy)
        is_sizable = shares.min() * len(shares) >= _LEAST_CONCLUSIVE_SHARE
        return Verdict(cost, bool(is_sizable and not cuts.any() and self._are_connected(labels)))

    def _are_connected(self, labels: Labels) -> bool:
        """Say whether one point of each cluster leads to all of its other points."""
        seeds = np.full_like(labels, -1)
        present, first_points = np.unique(labels, return_index=True)
        seeds[first_points] = present
        return np.array_equal(self.flood(seeds), labels)
