"""Thresholds on rows: single linkage cut at one height, without its tree."""

import math

import numpy as np

from cure import _core
from cure.space.gaps import distance_of
from cure.space.searches import TREE_PENALTY, build_searches, probe
from cure.space.split_search import find_split
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Labels

_FEWEST_POINTS_TO_SPLIT = 2000


def connect_within(
    points: Floats, max_gap: float, p: float, execution: Execution = SERIAL
) -> Labels:
    """Give two points one label exactly if a chain of gaps of at most `max_gap` joins them.

    Labels are numbered by first point.
    """
    parents = np.empty(len(points), np.int32)
    is_large = len(points) >= _FEWEST_POINTS_TO_SPLIT
    if is_large and (split := find_split(points, p, distance_of(max_gap, p))):
        # No chain crosses the split, and each side's scan has finer codes.
        is_low = points[:, split[0]] <= split[1]
        for side in (np.flatnonzero(is_low), np.flatnonzero(~is_low)):
            labels = connect_within(points[side], max_gap, p, execution)
            firsts = side[np.unique(labels, return_index=True)[1]]
            parents[side] = firsts[labels]
        return _core.number_chains(parents[None])
    tree, scan = build_searches(points, p)
    n_shares = min(execution.n_threads, execution.count_shares(points.size))
    if tree:
        # How much a tree skips depends on the gap, so it is tried for as long as a scan would take.
        scan_work = probe(scan, points, 0) * len(points) / 2 / n_shares if scan else math.inf
        if tree.connect(max_gap, parents, scan_work / TREE_PENALTY):
            return _core.number_chains(parents[None])
    assert scan
    by_share = np.empty((n_shares, len(points)), np.int32)
    execution.map(lambda i: scan.connect(max_gap, by_share[i], i, n_shares), range(n_shares))
    return _core.number_chains(by_share)
