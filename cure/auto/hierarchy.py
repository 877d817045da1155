"""The default fit: one hierarchy for every k, and its cut.

Its steps are the paper's, but for the second pass, which links over the neighbour graph.
"""

import math
from dataclasses import replace

import numpy as np

from cure import _core
from cure.auto import constants
from cure.auto.borders import settle_borders
from cure.auto.choosing_k import suggest_n_clusters
from cure.auto.graph import NeighborGraph
from cure.auto.linking import Tree, link
from cure.auto.partial_clusters import find_slow_mergers, partly_cluster
from cure.settings import PAPER_SHRINK, Settings
from cure.space.neighbors import find_nearest
from cure.space.points import Points
from cure.support.execution import Execution
from cure.support.types import Floats, Mask
from cure.tree.clustering import Clustering, TooFewClustersError


def cluster_by_links(
    points: Points, settings: Settings, min_size: float | None, execution: Execution
) -> Clustering:
    """`min_size` is in the units of the points' weights, and None for "auto"."""
    if len(points) == 1:
        return Clustering(np.zeros(1, np.int32), np.empty((0, 4)), 1, suggestions=(1,))
    with execution.progress("clustering", 3, "steps") as add_progress:
        graph = NeighborGraph(points, execution)
        add_progress(1)

        # Outlier phase 1 is off unless it is asked for, since the links discount noise anyway.
        is_kept = np.ones(len(points), bool)
        if settings.prune_size:
            is_kept = ~find_slow_mergers(graph, settings, settings.prune_size)
            if np.count_nonzero(is_kept) < max(2, settings.n_clusters or 1):
                raise TooFewClustersError
            graph = NeighborGraph(points.select(is_kept), execution)

        # Partly cluster the partitions, and then link the partial clusters.
        tree = link(graph, partly_cluster(graph, settings))
        add_progress(1)

        # Outlier phase 2.
        tree, n_large, suggestions = _set_small_branches_aside(tree, graph, min_size)

        # Only the cut depends on k.
        n_clusters = settings.n_clusters or suggestions[0]
        if min_size and n_clusters > n_large:
            raise TooFewClustersError
        cut = tree.cut(n_clusters)
        labels, is_remote = np.full(len(points), -1, np.int32), ~is_kept
        labels[is_kept], means = settle_borders(graph, cut, min_size or 1)
        if settings.mark_outliers:
            is_remote[is_kept] = tree.find_islands(cut)
        add_progress(1)
    merges, pieces = _with_dropped_points(tree, points, is_kept, execution), None
    if graph.profile.has_many_columns and means is None:
        n_pieces = math.ceil(len(points) / constants.POINTS_PER_PIECE)
        pieces = _core.label_leaves(merges[: len(points) - n_pieces], len(points))
    return Clustering(
        labels,
        merges,
        # In many dimensions, scattered points are a cluster's oddest members, and means do better.
        shrink=PAPER_SHRINK if means is None and pieces is None else 1,
        prune_size=settings.prune_size or 0,
        suggestions=suggestions,
        means=means,
        pieces=pieces,
        is_remote=is_remote,
    )


def _set_small_branches_aside(
    tree: Tree, graph: NeighborGraph, min_size: float | None
) -> tuple[Tree, int, tuple[int, ...]]:
    """Move them below the splits between clusters. Also count the large ones, and suggest k."""

    def without(is_small: Mask) -> tuple[Tree, int, tuple[int, ...]]:
        sunk, n_large = tree.sink(is_small), 1 + int(np.count_nonzero(~is_small))
        return sunk, n_large, suggest_n_clusters(sunk, graph, n_large)

    if min_size:
        return without(tree.find_twigs(min_size))
    is_stray = tree.is_stray
    sunk, n_large, suggestions = without(is_stray)
    # A few sparse rows may rank among the clusters without being far from them.
    mean_size = tree.weights.sum() / suggestions[0]
    limit = min(constants.STRAY_ROWS * graph.points.unit, constants.STRAY_SHARE * mean_size)
    top = sunk.order[len(sunk.order) + 1 - suggestions[0] :]
    if len(twigs := top[sunk.find_twigs(limit)[top]]):
        is_stray = is_stray.copy()
        is_stray[twigs] = True
        _, n_large, suggestions = without(is_stray)
    # Strays still come before any split that the data does not suggest.
    return tree.raise_above(is_stray, suggestions[0]), n_large, suggestions


def _with_dropped_points(tree: Tree, points: Points, is_kept: Mask, execution: Execution) -> Floats:
    """Return the merges of all points, in which each dropped one joins its nearest kept one."""
    if is_kept.all():
        return tree.merges
    kept, dropped, coordinates = *map(np.flatnonzero, (is_kept, ~is_kept)), points.coordinates
    nearest, _ = find_nearest(
        coordinates[kept], coordinates[dropped], points.transform.p, execution
    )
    ends = np.concatenate([np.column_stack([dropped, kept[nearest]]), kept[tree.ends]])
    heights = np.append(np.full(len(dropped), tree.heights.min() / 2), tree.heights)
    weights = points.weights.astype(float)
    return replace(tree, weights=weights, ends=ends.astype(np.int32), heights=heights).merges
