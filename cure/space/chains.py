"""Thresholds on rows: single linkage cut at one height, without its tree."""

import math
from contextlib import suppress

import numpy as np

from cure import _core
from cure.space.searches import can_scan, may_suit_a_tree, probe
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Labels

_SHARE_FOR_A_TREE = 0.5


def connect_within(
    points: Floats, max_gap: float, p: float, execution: Execution = SERIAL
) -> Labels:
    """Give two points one label exactly if a chain of gaps of at most `max_gap` joins them.

    Labels are numbered by first point.
    """
    if not can_scan(points, p):
        return _connect_by_tree(_core.KdTree(points, p), len(points), max_gap, math.inf)
    tree = _core.KdTree(points, p) if may_suit_a_tree(points) else None
    scan = _core.Scan(points, tree.order() if tree else None)
    n_shares = min(execution.n_threads, execution.count_shares(points.size))
    if tree:
        # How much a tree skips depends on the gap, so it gets a part of the time that a scan needs.
        budget = probe(scan, points, 1) * len(points) / 2 / n_shares * _SHARE_FOR_A_TREE
        with suppress(TimeoutError):
            return _connect_by_tree(tree, len(points), max_gap, budget)
    forests = np.empty((n_shares, len(points)), np.int32)
    execution.map(lambda i: scan.connect(max_gap, forests[i], i, n_shares), range(n_shares))
    return _core.number_chains(forests)


def _connect_by_tree(tree: _core.KdTree, n_points: int, max_gap: float, budget: float) -> Labels:
    forests = np.empty((1, n_points), np.int32)
    tree.connect(max_gap, forests[0], budget)
    return _core.number_chains(forests)
