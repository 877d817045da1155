"""Choosing the shrink factor and both outlier phases without labels."""

from dataclasses import dataclass

from cure.arrays import Labels
from cure.execution import Execution
from cure.outliers import label_large_clusters, last_moment_with
from cure.partitioning import grow_trees
from cure.points import Points
from cure.settings import Settings


@dataclass(frozen=True)
class Clustering:
    labels: Labels  # For each point; -1 for outliers.
    shrink: float
    prune_size: int
    min_size: int  # In sample rows.


def cluster_sample(
    points: Points, settings: Settings, min_size: int | None, execution: Execution
) -> Clustering:
    prune_size = settings.prune_size or 0
    (merges,) = grow_trees(points, settings.rules, [prune_size], settings, execution)
    if min_size is None:
        min_size = max(1, len(points.of_row) // (10 * (settings.n_clusters or 1)))
        while last_moment_with(settings.n_clusters or 1, min_size, merges, points.weights) is None:
            min_size //= 2
    least = max(min_size, prune_size + 1)
    moment: int | None = len(merges)
    if settings.n_clusters:
        moment = last_moment_with(settings.n_clusters, least, merges, points.weights)
    if moment is None:
        raise ValueError("min_cluster_size cannot be met.")
    labels = label_large_clusters(merges[:moment], points.weights, least)
    return Clustering(labels, settings.rules.shrink, prune_size, min_size)
