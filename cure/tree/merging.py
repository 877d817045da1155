"""Clusters in flat arrays, and the call that has the core merge them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from cure import _core
from cure.settings import Rules
from cure.space.neighbors import list_neighbors
from cure.space.points import Points
from cure.support.execution import SERIAL, Execution
from cure.support.machine import measure_free_memory
from cure.support.types import Floats, Indices, Labels

_PROGRESS_STEPS = 100
_LIST_LENGTH = 8
_FEWEST_VALUES_TO_ASK = 1 << 17  # Asking how much memory is free would slow smaller runs down.
_ASSUMED_SPARE_BYTES = 64 << 20


@dataclass(frozen=True)
class Clusters:
    """Clusters, oldest first. Those read from the core list their scattered points first."""

    sizes: Labels
    means: Floats
    n_members: Labels  # How many distinct points each one still remembers.
    members: Floats  # Each cluster's in turn.

    @classmethod
    def of_points(cls, coordinates: Floats, weights: Labels) -> Self:
        return cls(weights, coordinates, np.ones(len(weights), np.int32), coordinates)

    @classmethod
    def of_some_points(cls, points: Points, leaves: Indices) -> Self:
        return cls.of_points(points.coordinates.take(leaves, axis=0), points.weights[leaves])

    @classmethod
    def concatenate(cls, groups: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([group.sizes for group in groups]),
            np.concatenate([group.means for group in groups]),
            np.concatenate([group.n_members for group in groups]),
            np.concatenate([group.members for group in groups]),
        )

    def __len__(self) -> int:
        return len(self.sizes)

    def take(self, order: Indices) -> "Clusters":
        n_members = self.n_members[order]
        moves = np.cumsum(self.n_members)[order] - np.cumsum(n_members)
        sources = moves.repeat(n_members)
        sources += np.arange(len(sources), dtype=np.int32)
        members = self.members.take(sources, axis=0)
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
    n_merges = max(0, len(clusters) - n_clusters)
    merges = np.empty((0, 4))
    with execution.progress("merging", n_merges, "merges") as add_progress:
        merger = _start(clusters, rules, execution)
        n_steps = _PROGRESS_STEPS if execution.verbose else 1
        for step in range(1, n_steps + 1):
            n_done = len(merges)
            merges = merger.advance(len(clusters) - n_merges * step // n_steps, max_gap)
            add_progress(len(merges) - n_done)
    return merges, lambda: Clusters(*merger.read())


def shrunk_representatives(clusters: Clusters, rules: Rules) -> tuple[Floats, Labels]:
    """Return the distinct representatives, and the first cluster that has each."""
    points, counts = _core.represent(clusters, rules)
    owners = np.arange(len(clusters), dtype=np.int32).repeat(counts)
    distinct = _core.group_rows(points)[1]
    return points[distinct], owners[distinct]


def _start(clusters: Clusters, rules: Rules, execution: Execution) -> _core.Merger:
    """Give each cluster its closest one, which unlike merging can use several threads."""
    merger = _core.Merger(clusters, rules, _find_spare_bytes(clusters))
    if merger.wants_lists:
        merger.borrow(list_neighbors(clusters.means, _LIST_LENGTH, rules.p, execution))
        return merger
    n_shares = execution.count_shares(clusters.members.size)
    for stage in range(merger.n_stages):
        execution.map(partial(merger.prepare, stage, n_shares), range(n_shares))
    return merger


def _find_spare_bytes(clusters: Clusters) -> int:
    """In many dimensions, a matrix of all gaps saves most of the time, if there is room for it."""
    if clusters.members.size < _FEWEST_VALUES_TO_ASK:
        return _ASSUMED_SPARE_BYTES
    return max(_ASSUMED_SPARE_BYTES, measure_free_memory() // 4)
