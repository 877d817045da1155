"""The paper's algorithm, for a given `shrink`, with whatever else is "auto" filled in.

Both outlier phases need a size. Several are tried, and the one whose clusters agree best with the
default fit wins. The clusters themselves stay as the paper's algorithm made them.
"""

import math
from dataclasses import replace
from typing import cast

import numpy as np

from cure.auto.hierarchy import cluster_by_levels
from cure.settings import Settings
from cure.space.points import Points
from cure.support.execution import Execution
from cure.support.types import Floats, Labels
from cure.tree.clustering import Clustering, TooFewClustersError, complete_tree
from cure.tree.paper import cut_trees

_PRUNE_SIZES = (0, 1)
_MIN_SIZE_FRACTIONS = (0, 0.01, 0.03, 0.1, 0.25, 0.5)  # Of the mean cluster size.


def cluster_as_in_the_paper(
    points: Points, settings: Settings, min_size: float | None, execution: Execution
) -> Clustering:
    """`min_size` is in the units of the points' weights, and None for "auto"."""
    guide = None
    if not (settings.n_clusters and min_size and settings.prune_size is not None):
        # Any size that the paper's tree can meet will do, so the guide is given none.
        free = replace(settings, prune_size=0, n_partitions=1)
        guide = cluster_by_levels(
            points, free, None if settings.n_clusters else min_size, execution
        )
        settings = replace(settings, n_clusters=settings.n_clusters or guide.suggestions[0])
    prune_sizes = _PRUNE_SIZES if settings.prune_size is None else [settings.prune_size]
    mean_size = points.weights.sum() / (settings.n_clusters or 1)
    sizes = {min_size or max(1, int(each * mean_size)) for each in _MIN_SIZE_FRACTIONS}
    cuts = list(cut_trees(points, settings, prune_sizes, sorted(sizes), execution))
    if not cuts:
        raise TooFewClustersError
    best = cuts[0]
    if guide:
        best = max(cuts, key=lambda cut: _measure_agreement(cut.labels, guide.labels, points))
        best = replace(best, suggestions=guide.suggestions)
    return replace(best, merges=complete_tree(points, cast(Floats, best.merges)))


def _measure_agreement(labels: Labels, guide: Labels, points: Points) -> float:
    """Return how purely the guide's clusters and these hold each other, with outliers left out."""
    kept, width = (labels >= 0) & (guide >= 0), int(guide.max()) + 1
    pairs, of_point = np.unique(labels[kept] * np.int64(width) + guide[kept], return_inverse=True)
    shared = np.bincount(of_point, points.weights[kept])
    own, other = np.divmod(pairs, width)
    overlaps = shared * shared / (np.bincount(own, shared)[own] * np.bincount(other, shared)[other])
    return math.fsum(overlaps.tolist())
