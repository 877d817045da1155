"""Clusters within a distance, in place of a number of them.

Shrunk representatives lie nearer each other than any rows do in many dimensions, and cannot cover a
solid region in few. So by default a threshold means rows: CURE with no shrinking and every member a
representative, which is DBSCAN with `min_samples=1`.
"""

import numpy as np

from cure import _core
from cure.settings import Settings
from cure.space.chains import connect_within
from cure.space.gaps import distance_of
from cure.space.points import Points
from cure.support.execution import Execution
from cure.support.types import Floats, Labels
from cure.tree.clustering import (
    Clustering,
    TooFewClustersError,
    complete_tree,
    order_for_balance,
    tell_phases_apart,
)
from cure.tree.labels import drop_small, order_by_label
from cure.tree.partitions import grow_trees


def cluster_within(
    points: Points, settings: Settings, min_size: float | None, execution: Execution
) -> Clustering:
    """`min_size` is in the units of the points' weights, and None for no minimum."""
    transform, prune_size = points.transform, settings.prune_size or 0
    max_gap = transform.to_gap(settings.distance_threshold)
    if settings.shrink is None:
        groups = connect_within(points.coordinates, max_gap, transform.p, execution)
        merges = _merge_groups(groups, points, max_gap)
    else:
        merges = next(grow_trees(points, [prune_size], settings, execution))
        groups = _core.label_leaves(merges, len(points))

    unpruned = np.floor(prune_size * points.per_weight) + 1
    two_rows = 2 * points.unit if settings.mark_outliers else 0
    min_size = max(min_size or 1, unpruned, two_rows)
    labels = drop_small(groups, points.weights, min_size)
    if labels.max() < 0:
        raise TooFewClustersError
    return Clustering(
        labels,
        tell_phases_apart(points, labels, groups, prune_size),
        complete_tree(points, merges, max_gap, is_balanced=settings.shrink is None),
        shrink=settings.shrink or 0,
        prune_size=prune_size,
        min_size=min_size,
        threshold=distance_of(max_gap, transform.p),
    )


def _merge_groups(groups: Labels, points: Points, max_gap: float) -> Floats:
    """Only the partition is known, so each group's points join at the threshold."""
    sequence = order_by_label(groups).astype(np.int32)
    turns = order_for_balance(len(sequence) - 1)
    turns = turns[(np.diff(groups[sequence]) == 0)[turns]]
    ends = np.column_stack([sequence[turns], sequence[turns + 1]])
    merges = _core.join(ends, points.weights.astype(float))
    merges[:, 2] = max_gap
    return merges
