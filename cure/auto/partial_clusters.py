"""The default fit's first pass: CURE's merges, while the clusters are small.

A cluster of a few points has them all as representatives. Unshrunk, its gap to another is then that
of two points, which the neighbour lists hold already. So the merge loop needs no search here, and
is Kruskal's algorithm. A cap on the size keeps one cluster from snowballing in many dimensions.
"""

import math

import numpy as np

from cure import _core
from cure.auto import constants
from cure.auto.graph import NeighborGraph
from cure.settings import Settings
from cure.support.types import Labels, Mask
from cure.tree.labels import label_components
from cure.tree.partitions import deal_points

_CANDIDATES = 4  # Of each point's neighbours. Farther ones seldom come up before the pass ends.


def partly_cluster(graph: NeighborGraph, settings: Settings) -> Labels:
    """Return the edges along which each partition merges, down to 1/q of its points."""
    max_gap = graph.points.transform.to_gap(settings.partition_threshold)
    return _merge(
        graph, settings, 1 / settings.partition_reduction, max_gap, constants.LARGEST_PART
    )


def find_slow_mergers(graph: NeighborGraph, settings: Settings, prune_size: int) -> Mask:
    """Outlier phase 1: find the points whose cluster is still small at `prune_at`."""
    points = graph.points
    labels = label_components(_merge(graph, settings, settings.prune_at), len(points))
    sizes = np.bincount(labels, points.weights)
    is_slow: Mask = sizes[labels] <= prune_size * points.per_weight
    return is_slow


def _merge(
    graph: NeighborGraph,
    settings: Settings,
    share_left: float,
    max_gap: float = math.inf,
    max_size: float = math.inf,
) -> Labels:
    n_points, width = len(graph.points), _CANDIDATES * settings.n_partitions
    others, gaps = graph.neighbors[:, :width], graph.gaps[:, :width]
    regions = graph.groups.astype(np.int64) * settings.n_partitions
    if settings.n_partitions > 1:
        for partition, members in enumerate(deal_points(n_points, settings)):
            regions[members] += partition
    is_candidate = (regions[others] == regions[:, None]) & (gaps <= max_gap)
    ends = np.column_stack([np.nonzero(is_candidate)[0].astype(np.int32), others[is_candidate]])
    n_left = math.ceil(n_points * share_left)
    merges = _core.join(ends, np.ones(n_points), gaps[is_candidate], max_size, n_left)
    return ends.take(merges[:, 2].astype(np.intp), axis=0)
