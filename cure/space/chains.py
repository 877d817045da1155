"""Thresholds on rows: single linkage cut at one height, without its tree."""

import numpy as np

from cure import _core
from cure.space.neighbors import choose_search
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Labels


def connect_within(
    points: Floats, max_gap: float, p: float, execution: Execution = SERIAL
) -> Labels:
    """Give two points one label exactly if a chain of gaps of at most `max_gap` joins them.

    Labels are numbered by first point.
    """
    search = choose_search(points, p, 1)
    if isinstance(search, _core.KdTree):
        forests = np.empty((1, len(points)), np.int32)
        search.connect(max_gap, forests[0])
    else:
        n_shares = min(execution.n_threads, execution.count_shares(points.size))
        forests = np.empty((n_shares, len(points)), np.int32)
        execution.map(lambda i: search.connect(max_gap, forests[i], i, n_shares), range(n_shares))
    return _core.number_chains(forests)
