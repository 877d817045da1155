"""Clusters in flat arrays, and the call that has the core merge them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cure import _core
from cure.settings import Rules
from cure.space.neighbors import NeighborLists, list_neighbors
from cure.space.points import Points
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Indices, Labels

_PROGRESS_STEPS = 100
_FEWEST_FEATURES_FOR_LISTS = 4  # In fewer, searching again costs less than keeping lists.
_LONGEST_LIST = 8


@dataclass(frozen=True)
class Clusters:
    """Clusters, oldest first. Those read from the core list their scattered points first."""

    sizes: Labels
    means: Floats
    n_members: Labels  # How many distinct points each one still remembers.
    members: Floats  # Each cluster's in turn.
    lists: NeighborLists | None = None  # If the clusters are points, and these are known.

    @classmethod
    def of_points(
        cls, coordinates: Floats, weights: Labels, lists: NeighborLists | None = None
    ) -> Self:
        return cls(weights, coordinates, np.ones(len(weights), np.int32), coordinates, lists)

    @classmethod
    def of_some_points(cls, points: Points, leaves: Indices) -> Self:
        return cls.of_points(points.coordinates.take(leaves, axis=0), points.weights[leaves])

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([part.sizes for part in parts]),
            np.concatenate([part.means for part in parts]),
            np.concatenate([part.n_members for part in parts]),
            np.concatenate([part.members for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.sizes)

    def take(self, order: Indices) -> "Clusters":
        n_members = self.n_members[order]
        moves = np.cumsum(self.n_members)[order] - np.cumsum(n_members)
        members = self.members.take(np.arange(n_members.sum()) + moves.repeat(n_members), axis=0)
        return Clusters(self.sizes[order], self.means.take(order, axis=0), n_members, members)


def agglomerate(
    clusters: Clusters,
    rules: Rules,
    n_clusters: int = 1,
    max_gap: float = math.inf,
    execution: Execution = SERIAL,
) -> tuple[Floats, Callable[[], Clusters]]:
    """Merge until `n_clusters` are left or the closest pair's gap is above `max_gap`.

    Return the merges, as rows of a linkage matrix over `clusters` with gaps for heights, and a
    function that gives the clusters that are left.
    """
    merger = _core.Merger(clusters, rules)
    n_merges = max(0, len(clusters) - n_clusters)
    merges = np.empty((0, 4))
    with execution.progress("merging", n_merges, "merges") as add_progress:
        _prepare(merger, clusters, rules.p, execution)
        n_steps = _PROGRESS_STEPS if execution.verbose else 1
        for step in range(1, n_steps + 1):
            n_done = len(merges)
            merges = merger.advance(len(clusters) - n_merges * step // n_steps, max_gap)
            add_progress(len(merges) - n_done)
    return merges, lambda: Clusters(*merger.read())


def agglomerate_in_stages(
    clusters: Clusters, rules: Rules, max_gaps: Sequence[float]
) -> list[tuple[Floats, Clusters]]:
    """Give the merges so far and the clusters that are left at each of some rising gaps."""
    merger = _core.Merger(clusters, rules)
    _prepare(merger, clusters, rules.p, SERIAL)
    del clusters  # The core has its own copy.
    return [(merger.advance(1, max_gap), Clusters(*merger.read())) for max_gap in max_gaps]


def _prepare(merger: _core.Merger, clusters: Clusters, p: float, execution: Execution) -> None:
    """Give each cluster its closest one, which unlike merging can use several threads."""
    n_features = clusters.means.shape[1]
    is_wide = len(clusters) > 1 and n_features >= _FEWEST_FEATURES_FOR_LISTS
    if clusters.lists:
        merger.borrow(clusters.lists)
    elif is_wide and np.array_equal(clusters.members, clusters.means):
        length = min(_LONGEST_LIST, n_features // 2)
        merger.borrow(list_neighbors(clusters.means, length, p, execution))
    else:
        n_shares = execution.count_shares(clusters.members.size)
        execution.map(lambda share: merger.prepare(share, n_shares), range(n_shares))
