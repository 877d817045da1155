"""The paper's clustering of the sample: partitions, merging and both outlier phases."""

from collections.abc import Iterator, Sequence

import numpy as np

from cure import _core
from cure.settings import Settings
from cure.space.points import Points
from cure.support.execution import Execution
from cure.tree.clustering import Clustering, tell_phases_apart
from cure.tree.outlier_phases import Growth
from cure.tree.partitions import grow_trees


def cut_trees(
    points: Points,
    settings: Settings,
    prune_sizes: Sequence[int],
    min_sizes: Sequence[float],
    execution: Execution,
) -> Iterator[Clustering]:
    """Yield the distinct clusterings that some sizes for phase 1 and for phase 2 give.

    Their merges still have gaps for heights, and leave out what phase 1 dropped.
    """
    trees = grow_trees(points, prune_sizes, settings, execution)
    for prune_size, merges in zip(prune_sizes, trees, strict=True):
        growth = Growth(merges, points.weights)
        roots = _core.label_leaves(merges, len(points))
        moments: set[int | None] = {None}
        for size in min_sizes:
            # What phase 1 dropped never merges, and must not count as a cluster.
            least = max(size, np.floor(prune_size * points.per_weight) + 1)
            if (moment := growth.last_moment_with(settings.n_clusters or 1, least)) not in moments:
                moments.add(moment)
                labels = growth.label(least, moment)
                phases = tell_phases_apart(points, labels, roots, prune_size)
                shrink = settings.rules.shrink
                yield Clustering(labels, phases, merges, shrink, prune_size, size)
