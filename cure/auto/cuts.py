"""The cuts of the trees for one shrink factor: just one, unless something else is "auto"."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from cure.settings import Settings
from cure.space.neighbors import NeighborLists
from cure.space.points import Points
from cure.support.execution import Execution
from cure.support.types import Floats, Labels
from cure.tree.outlier_phases import Growth
from cure.tree.partitions import grow_trees

PRUNE_SIZES = (0, 1)
MIN_SIZE_SHARES = (0.01, 0.03, 0.1, 0.25, 0.5)  # Of the mean cluster size.


@dataclass(frozen=True)
class Cut:
    labels: Labels  # For each point; -1 for outliers.
    shrink: float
    prune_size: int
    min_size: int  # In sample rows.
    is_level: bool = True  # All its clusters existed at one moment, as in the paper.
    means: Floats | None = None  # If the labels are exactly those of the nearest of these.
    with_islands: Labels | None = None  # The labels once islands of outliers have joined, whole.


@dataclass(frozen=True)
class Cutter:
    points: Points
    settings: Settings
    min_size: int | None  # In sample rows; None for "auto".
    lists: NeighborLists | None = None

    def cuts(self, shrink: float, execution: Execution) -> Iterator[Cut]:
        settings = self.settings
        prune_sizes = PRUNE_SIZES if settings.prune_size is None else [settings.prune_size]
        rules = replace(settings.rules, shrink=shrink)
        trees = grow_trees(self.points, rules, prune_sizes, settings, execution, self.lists)
        for prune_size, merges in zip(prune_sizes, trees, strict=True):
            growth = Growth(merges, self.points.weights)
            for labels, min_size, is_level in self._cut_tree(growth, prune_size):
                yield Cut(labels, shrink, prune_size, min_size, is_level)

    def _cut_tree(self, growth: Growth, prune_size: int) -> Iterator[tuple[Labels, int, bool]]:
        """Pruned clusters are roots too, so no minimum is below `prune_size` + 1."""
        n_clusters = self.settings.n_clusters
        if n_clusters is None:
            labels = growth.label(max(self.min_size or 1, prune_size + 1))
            if labels.max() >= 0:
                yield labels, self.min_size or 1, True
            return

        mean_size = len(self.points.of_row) / n_clusters
        sizes = [self.min_size or max(1, int(share * mean_size)) for share in MIN_SIZE_SHARES]
        tried_sizes, tried_moments = set(), set()
        for size in sizes:
            # An automatic minimum that leaves too few clusters is halved until it does not.
            while size and size not in tried_sizes:
                tried_sizes.add(size)
                least = max(size, prune_size + 1)
                moment = growth.last_moment_with(n_clusters, least)
                if moment is not None and moment not in tried_moments:
                    tried_moments.add(moment)
                    yield growth.label(least, moment), size, True
                # An uneven cut undoes the last k - 1 joins of large clusters, whenever they came.
                if self.settings.shrink is None and size in sizes and n_clusters > 1:
                    joins = growth.joins(least)[1 - n_clusters :]
                    if len(joins) == n_clusters - 1 and joins[0] != moment:
                        yield growth.label(least, undone=joins), size, False
                if moment is None and not self.min_size:
                    size //= 2
