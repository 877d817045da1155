"""Slabs that overlap by several times the width of a cluster, as guessed from the tree of a sample.

A bad guess costs time, when the slabs then disagree, and changes no result.
"""

import math
import sys
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cure import _core
from cure.settings import Rules
from cure.space.gaps import distance_of, gap_of
from cure.support.types import Floats, Indices, Labels
from cure.tree.merging import Clusters, agglomerate

_SMALLEST_SLAB = 1 << 14  # Fewer points cost as much to divide as they save.
_MOST_SLABS = 8
_MOST_TO_HALVE = 1 << 19  # Beyond this, quarters are as fast as halves and take less memory.
_POINTS_PER_SAMPLED = 128
_MOST_VARYING = 4  # In more dimensions, clusters are too wide for slabs to overlap by several.
_FRACTION_LEFT = 0.1  # Of the clusters, to merge down to. Merging further needs a wider overlap.
_FRACTION_LEFT_UNSHRUNK = 0.25  # With no shrink, clusters soon grow into long chains.
_OVERLAP = 3  # How far a slab's edge may change merges, in widths of the widest cluster.
_MOST_HELD = 1.4  # By all slabs together, as a multiple of the points.


class Slab(NamedTuple):
    """It owns the clusters whose lowest position is in [start, end)."""

    leaves: Indices  # Its points, rising, so that ties fall as they do among all points.
    start: float
    end: float


class Division(NamedTuple):
    slabs: list[Slab]
    positions: Floats  # Each point's coordinate on the axis along which slabs start and end.
    height: float  # The distance to merge up to.


def cut_slabs(points: Floats, rules: Rules, n_threads: int) -> Division | None:
    """Return slabs that are likely to save time, if there are any."""
    wanted = 2 * n_threads if len(points) > _MOST_TO_HALVE else n_threads
    most_slabs = min(wanted, len(points) // _SMALLEST_SLAB, _MOST_SLABS)
    if min(n_threads, most_slabs) < 2:
        return None
    size = len(points) // _POINTS_PER_SAMPLED
    sample = points[np.random.default_rng(0).choice(len(points), size, replace=False)]
    if (n_varying := np.count_nonzero(np.ptp(sample, axis=0))) > _MOST_VARYING:
        return None
    merges = agglomerate(Clusters.of_points(sample, np.ones(size, np.int32)), rules)[0]
    if _mostly_tie(merges[: size // 2, 2]):  # Then a slab's edge changes merges at any distance.
        return None

    axis = np.ptp(np.quantile(sample, [0.25, 0.75], axis=0), axis=0).argmax()
    scale = (size / len(points)) ** (1 / n_varying)  # From the sample's distances to the points'.
    fraction_left = _FRACTION_LEFT if rules.shrink else _FRACTION_LEFT_UNSHRUNK
    early = merges[: int(size * (1 - fraction_left))]
    gap = float(early[:, 2].max()) * gap_of(scale, rules.p)
    height = distance_of(max(gap, sys.float_info.min), rules.p)  # A smaller gap loses digits.
    lows, highs = find_extents(sample[:, axis], _core.label_leaves(early, size))
    overlap = _OVERLAP * (float((highs - lows).max()) * scale + height)

    positions = points[:, axis]
    for n_slabs in range(most_slabs, 1, -1):
        seams, slabs = np.quantile(sample[:, axis], np.arange(1, n_slabs) / n_slabs), []
        for start, end in pairwise([-math.inf, *seams, math.inf]):
            is_inside = (positions >= start - overlap) & (positions <= end + overlap)
            slabs.append(Slab(np.flatnonzero(is_inside), start, end))
        if sum(len(slab.leaves) for slab in slabs) <= _MOST_HELD * len(points):
            return Division(slabs, positions, height)
    return None


def find_extents(values: Floats, labels: Labels) -> tuple[Floats, Floats]:
    """Return the lowest and the highest of each label's values."""
    lows = np.full(labels.max() + 1, math.inf)
    highs = -lows
    np.minimum.at(lows, labels, values)
    np.maximum.at(highs, labels, values)
    return lows, highs


def _mostly_tie(gaps: Floats) -> bool:
    """Compare seven digits only, since the step of a grid may round."""
    return 2 * len(np.unique(np.frexp(gaps)[0].astype(np.float32))) < len(gaps)
