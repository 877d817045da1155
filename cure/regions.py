"""Dividing points into regions whose early merges can be made apart, for `cure.head_start`.

A pilot tree of a few points tells how wide most merges are. In few dimensions the regions are slabs
that overlap by many times that width. In more, the overlap would hold every point, so only groups
that are too far apart to meet will do.
"""

import math
import sys
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cure import _core
from cure.arrays import Floats, Indices, Labels
from cure.clusters import Clusters, Rules, agglomerate
from cure.execution import Execution
from cure.neighbors import find_nearest

# With fewer points or coordinates, dividing them costs as much as it saves.
_FEWEST_POINTS = 1 << 12
_FEWEST_VALUES = 1 << 16

_POINTS_PER_PILOT_POINT = 128
_FEWEST_PILOT_POINTS = 256

_SHARES_LEFT = (0.01, 0.03, 0.1, 0.25)  # Of their points, for slabs to merge down to.
_FEWEST_PILOT_CLUSTERS = 24  # Fewer say too little about how wide clusters get.
_OVERLAP = 3  # How far a cut edge may be felt, in widths of the widest cluster with its gap.
_SMALLEST_SLAB = 1 << 14
_MOST_TO_HALVE = 1 << 19  # Beyond this, quarters are as fast as halves and take less memory.
_GROWTH = 1.15  # As points outgrow the caches, time grows with this power of their number.
_WORTHWHILE = 0.75  # Slabs must promise this share of the time of one run.

_GROUP_SHARE_LEFT = 0.1  # Groups must be far enough apart to merge down to this.
_N_CELLS = 32  # Groups are unions of the cells around this many points.
_LARGEST_GROUP = 0.7  # As a share of the points. Beyond it, one thread would do most of the work.


class Region(NamedTuple):
    """Some of the points. It answers for the clusters whose lowest position is in [start, end)."""

    leaves: Indices
    start: float = -math.inf
    end: float = math.inf


class Division(NamedTuple):
    regions: list[Region]
    positions: Floats  # Each point's coordinate along the axis on which slabs follow each other.
    reaches: list[float]  # Distances to merge up to, rising. The last is the boldest.


class _Pilot(NamedTuple):
    points: Floats
    merges: Floats
    scale: float  # Distances among all the points should be this share of the pilot's.

    def label(self, share_left: float) -> Labels:
        size = len(self.points)
        return _core.label_nodes(self._down_to(share_left), size)[:size]

    def reach(self, share_left: float, rules: Rules) -> float:
        """Guess the widest merge of all points. Its gap is never so small as to lose digits."""
        gap = self._down_to(share_left)[:, 2].max(initial=0) * rules.gap_of(self.scale)
        return rules.distance_of(max(gap, sys.float_info.min))

    def is_on_a_grid(self) -> bool:
        """There gaps tie and age decides, which can carry a cut edge's effect any distance."""
        gaps = self._down_to(0.5)[:, 2]
        digits = np.frexp(gaps)[0].astype(np.float32)
        return 2 * len(np.unique(digits)) < len(gaps)

    def _down_to(self, share_left: float) -> Floats:
        return self.merges[: int(len(self.points) * (1 - share_left))]


class _SlabPlan(NamedTuple):
    time: float  # As a share of that of one run.
    seams: Floats
    overlap: float
    reaches: list[float]


def divide(points: Floats, rules: Rules, execution: Execution) -> Division | None:
    """Return regions that are likely to save time, if there are any."""
    if execution.n_threads == 1 or len(points) < _FEWEST_POINTS or points.size < _FEWEST_VALUES:
        return None
    pilot = _run_pilot(points, rules)
    axis = np.ptp(np.quantile(pilot.points, [0.25, 0.75], axis=0), axis=0).argmax()
    plans = _plan_slabs(len(points), pilot, pilot.points[:, axis], rules, execution.n_threads)
    plan = min(plans, key=lambda each: each.time, default=None)
    if plan and plan.time <= _WORTHWHILE and not pilot.is_on_a_grid():
        return _cut_slabs(points[:, axis], plan)
    # Most data has no groups, and the pilot's own points show that cheaply.
    if _find_groups(pilot.points, pilot, rules, execution):
        return _find_groups(points, pilot, rules, execution)
    return None


def find_extents(values: Floats, labels: Labels) -> tuple[Floats, Floats]:
    """Return the lowest and the highest of each label's values."""
    lows = np.full(labels.max() + 1, math.inf)
    highs = -lows
    np.minimum.at(lows, labels, values)
    np.maximum.at(highs, labels, values)
    return lows, highs


def _run_pilot(points: Floats, rules: Rules) -> _Pilot:
    n_points, n_features = points.shape
    size = min(n_points, max(_FEWEST_PILOT_POINTS, n_points // _POINTS_PER_PILOT_POINT))
    sample = points[np.random.default_rng(0).choice(n_points, size, replace=False)]
    merges, _ = agglomerate(Clusters.of_points(sample, np.ones(size, np.int32)), rules)
    return _Pilot(sample, merges, (size / n_points) ** (1 / n_features))


def _plan_slabs(
    n_points: int, pilot: _Pilot, sampled: Floats, rules: Rules, n_threads: int
) -> Iterator[_SlabPlan]:
    """`sampled` holds the positions of the pilot's points."""
    fewest, most = 4 if n_points > _MOST_TO_HALVE else 2, max(2, n_points // _SMALLEST_SLAB)
    counts = {base << doublings for base in (2, n_threads) for doublings in range(6)}
    ascending = np.sort(sampled)
    for share_left in _SHARES_LEFT:
        if share_left * len(sampled) < _FEWEST_PILOT_CLUSTERS:
            continue
        reach = pilot.reach(share_left, rules)
        reaches = sorted({pilot.reach(_SHARES_LEFT[-1], rules), reach})
        lows, highs = find_extents(sampled, pilot.label(share_left))
        overlap = _OVERLAP * ((highs - lows).max() * pilot.scale + reach)
        afterwards = math.sqrt(share_left)  # The last merges are of the largest clusters.
        for n_slabs in (count for count in counts if fewest <= count <= most):
            seams = ascending[np.arange(1, n_slabs) * len(sampled) // n_slabs]
            firsts, lasts = ascending.searchsorted([seams - overlap, seams + overlap])
            share_each = (1 + (lasts - firsts).sum() / len(sampled)) / n_slabs
            in_slabs = math.ceil(n_slabs / n_threads) * share_each**_GROWTH
            yield _SlabPlan(in_slabs * (1 - afterwards) + afterwards, seams, overlap, reaches)


def _cut_slabs(positions: Floats, plan: _SlabPlan) -> Division:
    slabs = []
    for start, end in pairwise([-math.inf, *plan.seams, math.inf]):
        is_inside = (positions >= start - plan.overlap) & (positions <= end + plan.overlap)
        slabs.append(Region(np.flatnonzero(is_inside), start, end))
    return Division(slabs, positions, plan.reaches)


def _find_groups(
    points: Floats, pilot: _Pilot, rules: Rules, execution: Execution
) -> Division | None:
    """Pool cells until their boxes are out of each other's reach."""
    reach = pilot.reach(_GROUP_SHARE_LEFT, rules)
    _, firsts = np.unique(pilot.label(_N_CELLS / len(pilot.points)), return_index=True)
    seeds = pilot.points[firsts]
    cells = find_nearest(seeds, points, rules.p, execution)[0]
    groups = [np.flatnonzero(cells == cell) for cell in np.flatnonzero(np.bincount(cells))]
    boxes = [(rows.min(axis=0), rows.max(axis=0)) for rows in (points[each] for each in groups)]
    lows, highs = map(np.array, zip(*boxes, strict=True))
    while max(map(len, groups)) <= _LARGEST_GROUP * len(points):
        offsets = np.maximum(0, np.maximum(lows[:, None] - highs, lows - highs[:, None]))
        origin = np.zeros_like(points[:1])
        distances = find_nearest(origin, np.concatenate(offsets), rules.p)[1]
        is_near = distances.reshape(len(groups), -1) <= reach
        if is_near.sum() == len(groups):
            regions = [Region(np.sort(each)) for each in sorted(groups, key=len, reverse=True)]
            return Division(regions, points[:, 0], [distances[distances > reach].min()])
        first_near = is_near.argmax(axis=1)
        pools = [np.flatnonzero(first_near == first) for first in np.unique(first_near)]
        groups = [np.concatenate([groups[i] for i in pool]) for pool in pools]
        lows = np.array([lows[pool].min(axis=0) for pool in pools])
        highs = np.array([highs[pool].max(axis=0) for pool in pools])
    return None
