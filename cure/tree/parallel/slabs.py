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

_FRACTIONS_LEFT = (0.01, 0.03, 0.1, 0.25)  # To merge down to. The last is also the fallback.
_FEWEST_PILOT_CLUSTERS = 24  # Fewer say too little about how wide clusters get.
_OVERLAP = 3  # How far a slab's edge may change merges, in widths of the widest cluster.
_MOST_HELD = 1.5  # By all slabs together, as a multiple of the points. It bounds the memory.
_SMALLEST_SLAB = 1 << 14
_MOST_TO_HALVE = 1 << 19  # Beyond this, quarters are as fast as halves and take less memory.
_GROWTH = 1.15  # As points outgrow the caches, time grows with this power of their number.
_WORTHWHILE = 0.75  # Slabs must be expected to take this fraction of the time of one run.


class Slab(NamedTuple):
    """It owns the clusters whose lowest position is in [start, end)."""

    leaves: Indices  # Its points, rising, so that ties fall as they do among all points.
    start: float
    end: float


class Division(NamedTuple):
    slabs: list[Slab]
    positions: Floats  # Each point's coordinate on the axis along which slabs start and end.
    heights: list[float]  # The distances to merge up to, in rising stages.


class _Plan(NamedTuple):
    time: float  # As a fraction of that of one run.
    seams: Floats
    overlap: float
    fraction_left: float


def cut_slabs(points: Floats, pilot: Pilot, n_threads: int) -> Division | None:
    # On a grid, ties go by age, so a slab's edge can change merges at any distance.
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
    heights = {pilot.height(_FRACTIONS_LEFT[-1]), pilot.height(plan.fraction_left)}
    return Division(slabs, positions, sorted(heights))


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
    for fraction_left in _FRACTIONS_LEFT:
        if fraction_left * size < _FEWEST_PILOT_CLUSTERS:
            continue
        lows, highs = find_extents(positions, pilot.label(fraction_left))
        overlap = _OVERLAP * ((highs - lows).max() * pilot.scale + pilot.height(fraction_left))
        afterwards = math.sqrt(fraction_left)  # The last merges are of the largest clusters.
        for n_slabs in counts:
            seams = ascending[np.arange(1, n_slabs) * size // n_slabs]
            firsts, lasts = ascending.searchsorted([seams - overlap, seams + overlap])
            held = 1 + (lasts - firsts).sum() / size
            if held <= _MOST_HELD:
                in_slabs = math.ceil(n_slabs / n_threads) * (held / n_slabs) ** _GROWTH
                yield _Plan(in_slabs * (1 - afterwards) + afterwards, seams, overlap, fraction_left)
