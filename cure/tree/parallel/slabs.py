"""Slabs that overlap by many times the width of a cluster. Only few dimensions leave room for that.

All of this is a guess. A bad one costs time, when the slabs then disagree, and changes no result.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cure.support.types import Floats, Indices, Labels
from cure.tree.parallel.pilot import Pilot

_SHARES_LEFT = (0.01, 0.03, 0.1, 0.25)  # To merge down to. The last is also the fallback.
_FEWEST_PILOT_CLUSTERS = 24  # Fewer say too little about how wide clusters get.
_OVERLAP = 3  # How far a cut edge may be felt, in widths of the widest cluster with its gap.
_MOST_HELD = 1.5  # By all slabs together, as a multiple of the points. It bounds the memory.
_SMALLEST_SLAB = 1 << 14
_MOST_TO_HALVE = 1 << 19  # Beyond this, quarters are as fast as halves and take less memory.
_GROWTH = 1.15  # As points outgrow the caches, time grows with this power of their number.
_WORTHWHILE = 0.75  # Slabs must promise this share of the time of one run.


class Slab(NamedTuple):
    """It answers for the clusters whose lowest position is in [start, end)."""

    leaves: Indices  # Its points, rising, so that ties fall as they do among all points.
    start: float
    end: float


class Division(NamedTuple):
    slabs: list[Slab]
    positions: Floats  # Each point's coordinate on the axis along which slabs start and end.
    reaches: list[float]  # The distances to merge up to, in rising stages.


class _Plan(NamedTuple):
    time: float  # As a share of that of one run.
    seams: Floats
    overlap: float
    share_left: float


def cut_slabs(points: Floats, pilot: Pilot, n_threads: int) -> Division | None:
    # On a grid, ties go by age, which can carry a cut edge's effect any distance.
    if pilot.is_on_a_grid():
        return None
    axis = np.ptp(np.quantile(pilot.points, [0.25, 0.75], axis=0), axis=0).argmax()
    plans = _plans(pilot, pilot.points[:, axis], _slab_counts(len(points), n_threads), n_threads)
    plan = min(plans, key=lambda each: each.time, default=None)
    if plan is None or plan.time > _WORTHWHILE:
        return None
    positions, slabs = points[:, axis], []
    for start, end in pairwise([-math.inf, *plan.seams, math.inf]):
        is_inside = (positions >= start - plan.overlap) & (positions <= end + plan.overlap)
        slabs.append(Slab(np.flatnonzero(is_inside), start, end))
    reaches = {pilot.reach(_SHARES_LEFT[-1]), pilot.reach(plan.share_left)}
    return Division(slabs, positions, sorted(reaches))


def find_extents(values: Floats, labels: Labels) -> tuple[Floats, Floats]:
    """Return the lowest and the highest of each label's values."""
    lows = np.full(labels.max() + 1, math.inf)
    highs = -lows
    np.minimum.at(lows, labels, values)
    np.maximum.at(highs, labels, values)
    return lows, highs


def _slab_counts(n_points: int, n_threads: int) -> list[int]:
    """Powers of two, and multiples of the threads."""
    fewest = 4 if n_points > _MOST_TO_HALVE else 2
    most = max(2, n_points // _SMALLEST_SLAB)
    counts = {base << doublings for base in (2, n_threads) for doublings in range(6)}
    return [count for count in counts if fewest <= count <= most]


def _plans(pilot: Pilot, positions: Floats, counts: list[int], n_threads: int) -> Iterator[_Plan]:
    """Merging further leaves less for one thread afterwards, but needs a wider overlap."""
    ascending, size = np.sort(positions), len(positions)
    for share_left in _SHARES_LEFT:
        if share_left * size < _FEWEST_PILOT_CLUSTERS:
            continue
        lows, highs = find_extents(positions, pilot.label(share_left))
        overlap = _OVERLAP * ((highs - lows).max() * pilot.scale + pilot.reach(share_left))
        afterwards = math.sqrt(share_left)  # The last merges are of the largest clusters.
        for n_slabs in counts:
            seams = ascending[np.arange(1, n_slabs) * size // n_slabs]
            firsts, lasts = ascending.searchsorted([seams - overlap, seams + overlap])
            held = 1 + (lasts - firsts).sum() / size
            if held <= _MOST_HELD:
                in_slabs = math.ceil(n_slabs / n_threads) * (held / n_slabs) ** _GROWTH
                yield _Plan(in_slabs * (1 - afterwards) + afterwards, seams, overlap, share_left)
