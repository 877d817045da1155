"""One tree of the sample: partitions, their second pass, and outlier phase 1 on the way."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import repeat

import numpy as np

from cure.settings import Settings
from cure.space.points import Points
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Indices
from cure.tree.forest import Forest
from cure.tree.head_start import head_start
from cure.tree.outlier_phases import drop_small_clusters

# The paper's guard against a partition merging across clusters: never go below 3k.
_SPARE_FACTOR = 3


def grow_trees(
    points: Points,
    prune_sizes: Sequence[int],
    settings: Settings,
    execution: Execution = SERIAL,
) -> Iterator[Floats]:
    """Yield all merges of one tree for each of `prune_sizes`, sharing what comes before pruning."""
    rules, fewest = settings.rules, settings.n_clusters or 1
    max_gap = points.transform.to_gap(settings.distance_threshold)
    partition_gap = min(max_gap, points.transform.to_gap(settings.partition_threshold))

    def phase_one_count(n_points: int) -> int:
        return max(fewest, math.ceil(n_points * settings.prune_at))

    def prune(forest: Forest, count: int, prune_size: int) -> Forest:
        """A threshold may have stopped the merging before phase 1 was due."""
        is_due = len(forest) <= count
        return drop_small_clusters(forest, prune_size * points.per_weight) if is_due else forest

    def first_pass(prune_size: int, leaves: Indices) -> Forest:
        forest, count = Forest.of_some_points(points, leaves), phase_one_count(len(leaves))
        target = max(math.ceil(len(leaves) / settings.partition_reduction), _SPARE_FACTOR * fewest)
        if prune_size and count >= target:
            forest = prune(forest.grow(rules, count, partition_gap), count, prune_size)
        return forest.grow(rules, target, partition_gap)

    count = phase_one_count(len(points))
    forests: Iterator[Forest]  # One for each of `prune_sizes`.
    if settings.n_partitions > 1:
        partitions = deal_points(len(points), settings)
        forests = (
            Forest.join(execution.map_showing("partitions", partial(first_pass, size), partitions))
            for size in prune_sizes
        )
    elif any(prune_sizes):
        forests = repeat(Forest.of_points(points).grow(rules, count, max_gap, execution))
    else:
        forests = repeat(head_start(points, rules, max_gap, execution))
    for prune_size, forest in zip(prune_sizes, forests, strict=False):
        if prune_size:  # Partitions that stopped short of phase 1 still hold their small clusters.
            forest = prune(forest.grow(rules, count, max_gap, execution), count, prune_size)
        yield forest.finish(rules, max_gap, execution)


def deal_points(n_points: int, settings: Settings) -> list[Indices]:
    """Deal the points out at random, since the rows may be sorted by cluster."""
    rng = np.random.default_rng([settings.seed, settings.n_partitions])
    dealt = np.array_split(rng.permutation(n_points), settings.n_partitions)
    return [np.sort(leaves) for leaves in dealt]
