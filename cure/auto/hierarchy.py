"""The default fit: the paper's steps, with levels of links in place of its two passes."""

import math
from functools import partial

import numpy as np

from cure import _core
from cure.auto import constants
from cure.auto.borders import Borders, find_strays, settle_borders
from cure.auto.choosing_k import suggest_n_clusters
from cure.auto.dendrogram import build_merges
from cure.auto.graph import PointGraph
from cure.auto.levels import Groups, link_afresh, link_levels, order_by_place
from cure.auto.splits import Splits
from cure.settings import PAPER_SHRINK, Settings
from cure.space.gaps import distance_of
from cure.space.neighbors import find_nearest
from cure.space.partitioned import list_near_neighbors
from cure.space.points import Points
from cure.support.execution import Execution
from cure.support.types import Labels, Mask
from cure.tree.clustering import Clustering, GraphFit, TooFewClustersError
from cure.tree.labels import cluster_sizes

_CLEAR_CUT_WEIGHT = 0.001  # As a fraction of that of random labels.
_GROUPS_PER_CLUSTER = 10


def cluster_by_levels(
    points: Points, settings: Settings, min_size: float | None, execution: Execution
) -> Clustering:
    """`min_size` is in the units of the points' weights, and None for "auto"."""
    if len(points) == 1:
        nothing = np.zeros(1, np.int32)
        return Clustering(nothing, nothing, np.empty((0, 4)), shrink=1, suggestions=(1,))
    with execution.progress("clustering", 3, "steps") as add_progress:
        # Outlier phase 1 and the partitions decide which points are the leaves, and in what order.
        leaves = _choose_leaves(points, settings, execution)

        # Cluster them partly, then the partial clusters, and so on.
        max_gap = points.transform.to_gap(settings.partition_threshold)
        longest = distance_of(max_gap, points.transform.p)
        graph = PointGraph(points if leaves is None else points.take(leaves), longest, execution)
        add_progress(1)
        splits, suggestions, groups = _grow_tree(graph, settings, min_size)
        add_progress(1)

        # Cut the tree, with outlier phase 2.
        n_clusters, least_size = settings.n_clusters or suggestions[0], min_size or 1
        if min_size and n_clusters > len(splits.splits) + 1:
            raise TooFewClustersError
        is_outlier = splits.find_outliers(n_clusters)
        labels = splits.cut(n_clusters)
        if groups and not min_size and _has_many_groups_each(labels, groups):
            borders = _settle_groups(groups, labels, splits.positions, is_outlier)
        else:
            borders = settle_borders(graph, labels, splits.positions, is_outlier, least_size)
        labels, means = borders.labels, borders.means
        is_outlier |= find_strays(graph, labels)
        can_spare = cluster_sizes(labels, graph.points.weights * ~is_outlier) >= least_size
        is_outlier &= can_spare[labels]
        add_progress(1)

    leaf_of_point, phases = _find_leaves(points, leaves, execution)
    phases[is_outlier[leaf_of_point] & (phases == 0)] = 2
    return Clustering(
        labels=np.where(phases > 0, np.int32(-1), labels[leaf_of_point]),
        phases=phases,
        merges=partial(build_merges, splits, graph.lists.neighbors, leaf_of_point, points.weights),
        shrink=PAPER_SHRINK if means is None and graph.has_few_dimensions else 1,
        prune_size=settings.prune_size or 0,
        min_size=least_size,
        suggestions=suggestions,
        means=means,
        is_clear=n_clusters > 1 and borders.cut_weight < _CLEAR_CUT_WEIGHT,
        graph_fit=GraphFit(graph.lists, leaf_of_point, splits.cut, graph.has_few_dimensions),
    )


def _choose_leaves(points: Points, settings: Settings, execution: Execution) -> Labels | None:
    """None stands for all points, as they are."""
    leaves = order_by_place(points, settings, execution)
    if not settings.prune_size:  # The links discount noise anyway, so phase 1 is off by default.
        return leaves
    if leaves is None:
        leaves = np.arange(len(points), dtype=np.int32)
    kept: Labels = leaves[~_find_slow_mergers(points, settings, execution)[leaves]]
    if len(kept) < max(2, settings.n_clusters or 1):
        raise TooFewClustersError
    return kept


def _grow_tree(
    graph: PointGraph, settings: Settings, min_size: float | None
) -> tuple[Splits, tuple[int, ...], Groups | None]:
    """Return the tree, which does not depend on k, its best values of k, and any tight groups."""
    links, groups = link_levels(graph, settings), None
    splits = Splits(graph, links, min_size)
    suggestions = suggest_n_clusters(splits, graph)
    if suggestions[0] > constants.MANY_TIGHT_GROUPS and not graph.has_few_dimensions:
        undone = splits.order[: suggestions[0] - 1]
        links, groups = link_afresh(graph, links, undone, settings)
        splits = Splits(graph, links, min_size)
        suggestions = suggest_n_clusters(splits, graph)
        if suggestions[0] > constants.MOST_TIGHT_GROUPS:
            coarser = suggest_n_clusters(Splits(groups.graph, groups.links, None), groups.graph)[0]
            if coarser > 1:
                suggestions = tuple(dict.fromkeys([coarser, *suggestions[:3]]))
    if not min_size:
        splits.order_far_branches(suggestions[0], graph.nearest_distance)
    return splits, suggestions, groups


def _has_many_groups_each(labels: Labels, groups: Groups) -> bool:
    """Say whether clusters have many groups on average, and none lies within a single group."""
    counts = np.bincount(labels[groups.members], minlength=labels.max() + 1)
    return bool(counts.all() and counts.mean() >= _GROUPS_PER_CLUSTER)


def _settle_groups(groups: Groups, labels: Labels, positions: Labels, is_outlier: Mask) -> Borders:
    """Hardly any of the points' edges lead out of a group, so borders move by whole groups."""
    start = labels[groups.members], positions[groups.members], is_outlier[groups.members]
    settled = settle_borders(groups.graph, *start, 1)
    return settled._replace(labels=settled.labels[groups.of_point])


def _find_slow_mergers(points: Points, settings: Settings, execution: Execution) -> Mask:
    """Find the points whose cluster is still small at `prune_at`, if the closest pairs merge.

    This is single linkage over 4 neighbours, so it is approximate for a `prune_size` above 4.
    """
    neighbors, gaps = list_near_neighbors(points.coordinates, 4, points.transform.p, execution)
    owners = np.arange(len(points), dtype=np.int32).repeat(neighbors.shape[1])
    ends = np.column_stack([owners, neighbors.ravel()])
    merges = _core.join(ends[gaps.argsort(axis=None, kind="stable")], np.ones(len(points)))
    n_merges = len(points) - math.ceil(len(points) * settings.prune_at)
    labels = _core.label_leaves(merges[:n_merges], len(points))
    sizes = cluster_sizes(labels, points.weights)
    is_slow: Mask = sizes[labels] <= (settings.prune_size or 0) * points.per_weight
    return is_slow


def _find_leaves(
    points: Points, leaves: Labels | None, execution: Execution
) -> tuple[Labels, Labels]:
    """Return each point's leaf, or the nearest if phase 1 dropped it; and 1 if so, or else 0."""
    leaf_of_point = np.arange(len(points), dtype=np.int32)
    if leaves is None:
        return leaf_of_point, np.zeros_like(leaf_of_point)
    is_dropped = np.ones(len(points), bool)
    leaf_of_point[leaves], is_dropped[leaves] = np.arange(len(leaves)), False
    if is_dropped.any():
        kept, dropped = points.coordinates[leaves], points.coordinates[is_dropped]
        leaf_of_point[is_dropped] = find_nearest(kept, dropped, points.transform.p, execution)[0]
    return leaf_of_point, is_dropped.astype(np.int32)
