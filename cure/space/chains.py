"""Thresholds on rows: single linkage cut at one height, without its tree."""

import math

import numpy as np

from cure import _core
from cure.space.searches import TREE_PENALTY, build_tree, can_scan, probe
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Labels


def connect_within(
    points: Floats, max_gap: float, p: float, execution: Execution = SERIAL
) -> Labels:
    """Give two points one label exactly if a chain of gaps of at most `max_gap` joins them.

    Labels are numbered by first point.
    """
    forest = np.empty(len(points), np.int32)
    if not can_scan(points, p):
        _core.KdTree(points, p).connect(max_gap, forest, math.inf)
        return _core.number_chains(forest[None])
    tree = build_tree(points, p)
    scan = _core.Scan(points, tree.order() if tree else None)
    n_shares = min(execution.n_threads, execution.count_shares(points.size))
    if tree:
        # How much a tree skips depends on the gap, so it is tried for as long as a scan would take.
        scan_work = probe(scan, points, 1) * len(points) / 2 / n_shares
        if tree.connect(max_gap, forest, scan_work / TREE_PENALTY):
            return _core.number_chains(forest[None])
    forests = np.empty((n_shares, len(points)), np.int32)
    execution.map(lambda i: scan.connect(max_gap, forests[i], i, n_shares), range(n_shares))
    return _core.number_chains(forests)
