"""One tree of the sample: partitions, their second pass, and outlier phase 1 on the way."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cure.settings import Rules, Settings
from cure.space.points import Points
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Indices
from cure.tree.forest import Forest
from cure.tree.outlier_phases import drop_small_clusters
from cure.tree.parallel.head_start import head_start

# The paper's guard against a partition merging across clusters: never go below 3k.
_SPARE_FACTOR = 3


def grow_trees(
    points: Points,
    prune_sizes: Sequence[int],
    settings: Settings,
    execution: Execution = SERIAL,
) -> Iterator[Floats]:
    """Yield all merges of one tree for each of `prune_sizes`, sharing what comes before pruning."""
    plan = _Plan(points, settings.rules, settings)
    if settings.n_partitions == 1:
        whole = Forest.of_points(points)
        if any(prune_sizes):
            whole = plan.grow_to_phase_one(whole, execution)
        else:
            whole = head_start(points, settings.rules, plan.max_gap, execution) or whole
        for prune_size in prune_sizes:
            yield plan.second_pass(whole, prune_size, execution)
        return

    partitions = [
        Forest.of_some_points(points, leaves) for leaves in deal_points(len(points), settings)
    ]
    for prune_size in prune_sizes:
        survivors = plan.first_pass(partitions, prune_size, execution)
        yield plan.second_pass(Forest.join(survivors), prune_size, execution)


def deal_points(n_points: int, settings: Settings) -> list[Indices]:
    """Deal the points out at random, since the rows may be sorted by cluster."""
    rng = np.random.default_rng([settings.seed, settings.n_partitions])
    dealt = np.array_split(rng.permutation(n_points), settings.n_partitions)
    return [np.sort(leaves) for leaves in dealt]


@dataclass
class _Plan:
    points: Points
    rules: Rules
    settings: Settings

    def __post_init__(self) -> None:
        self.fewest = self.settings.n_clusters or 1
        self.max_gap = self.points.transform.to_gap(self.settings.distance_threshold)
        self.max_partition_gap = min(
            self.max_gap, self.points.transform.to_gap(self.settings.partition_threshold)
        )

    def phase_one_count(self, n_points: int) -> int:
        return max(self.fewest, math.ceil(n_points * self.settings.prune_at))

    def first_pass(
        self, partitions: list[Forest], prune_size: int, execution: Execution
    ) -> list[Forest]:
        def reduce(partition: Forest) -> Forest:
            reduced = math.ceil(len(partition) / self.settings.partition_reduction)
            target = max(reduced, _SPARE_FACTOR * self.fewest)
            if prune_size and (count := self.phase_one_count(len(partition))) >= target:
                partition = partition.grow(self.rules, count, self.max_partition_gap)
                if len(partition) <= count:
                    partition = drop_small_clusters(partition, prune_size * self.points.per_weight)
            return partition.grow(self.rules, target, self.max_partition_gap)

        return execution.map_showing("partitions", reduce, partitions)

    def grow_to_phase_one(self, forest: Forest, execution: Execution) -> Forest:
        count = self.phase_one_count(len(self.points))
        return forest.grow(self.rules, count, self.max_gap, execution)

    def second_pass(self, forest: Forest, prune_size: int, execution: Execution) -> Floats:
        # Partitions that stopped short of phase 1 still hold their small clusters.
        if prune_size:
            forest = self.grow_to_phase_one(forest, execution)
            if len(forest) <= self.phase_one_count(len(self.points)):
                forest = drop_small_clusters(forest, prune_size * self.points.per_weight)
        return forest.finish(self.rules, self.max_gap, execution)
