"""Thresholds on rows: single linkage cut at one height, without its tree."""

import math

import numpy as np

from cure import _core
from cure.space.gaps import distance_of
from cure.space.searches import TREE_PENALTY, build_tree, can_scan, probe
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Labels, Mask

_FEWEST_POINTS_TO_SPLIT = 2000
_N_SAMPLED = 64
_WIDE = 30  # An empty interval of this many thresholds starts to make a scan's codes too coarse.


def connect_within(
    points: Floats, max_gap: float, p: float, execution: Execution = SERIAL
) -> Labels:
    """Give two points one label exactly if a chain of gaps of at most `max_gap` joins them.

    Labels are numbered by first point.
    """
    parents = np.empty(len(points), np.int32)
    if not can_scan(points, p):
        _core.KdTree(points, p).connect(max_gap, parents, math.inf)
        return _core.number_chains(parents[None])
    # A gap that underflows to 0 is within any threshold.
    if (is_low := _split(points, distance_of(max_gap, p) + 2.0**-510)) is not None:
        for side in (np.flatnonzero(is_low), np.flatnonzero(~is_low)):
            labels = connect_within(points[side], max_gap, p, execution)
            firsts = side[np.unique(labels, return_index=True)[1]]
            parents[side] = firsts[labels]
        return _core.number_chains(parents[None])
    tree = build_tree(points, p)
    scan = _core.Scan(points, tree.order() if tree else None)
    n_shares = min(execution.n_threads, execution.count_shares(points.size))
    if tree:
        # How much a tree skips depends on the gap, so it is tried for as long as a scan would take.
        scan_work = probe(scan, points, 0) * len(points) / 2 / n_shares
        if tree.connect(max_gap, parents, scan_work / TREE_PENALTY):
            return _core.number_chains(parents[None])
    by_share = np.empty((n_shares, len(points)), np.int32)
    execution.map(lambda i: scan.connect(max_gap, by_share[i], i, n_shares), range(n_shares))
    return _core.number_chains(by_share)


def _split(points: Floats, distance: float) -> Mask | None:
    """Find the points below an empty interval of the widest column, if one is far above `distance`.

    Each side has at least a tenth of the points, so that splitting again and again soon ends.
    """
    if len(points) < _FEWEST_POINTS_TO_SPLIT:
        return None
    column = points[:, np.ptp(points[:: len(points) // _N_SAMPLED], axis=0).argmax()]
    middle = np.sort(column)[len(points) // 10 : -len(points) // 10]
    steps = np.diff(middle)
    return column <= middle[steps.argmax()] if steps.max() > _WIDE * distance else None
