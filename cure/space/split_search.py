"""An exact search among points that lie in far groups.

A scan rules points out by 16-bit codes, which are too coarse if they must span all the groups.
So the points are split at wide empty intervals, and each group gets its own scan.
"""

import numpy as np

from cure.space.gaps import distance_of
from cure.space.searches import NeighborLists, allocate_lists, can_scan, choose_search, query
from cure.support.types import Floats

_WIDE = 20  # An empty interval of this many usual distances starts to make the codes too coarse.
_SMALLEST_SIDE = 64  # More than a list holds.
_N_SAMPLED = 64


def find_split(points: Floats, p: float, distance: float) -> tuple[int, float] | None:
    """Return a column, and a value in an empty interval of it that is far wider than `distance`.

    Each side has at least a tenth of the points, so that splitting again and again soon ends.
    """
    fewest = max(_SMALLEST_SIDE, len(points) // 10)
    if not can_scan(points, p) or len(points) < 3 * fewest:
        return None
    column = int(np.ptp(points[:: len(points) // _N_SAMPLED], axis=0).argmax())
    values = np.sort(points[:, column])[fewest:-fewest]
    widest = np.diff(values).argmax()
    low, high = values[widest : widest + 2].tolist()
    is_wide = high - low > _WIDE * (distance + 2.0**-510)  # A smaller distance's gap underflows.
    return (column, low + (high - low) / 3) if is_wide else None  # The middle might round up.


class SplitSearch:
    """`distance` is the usual one from a query to the farthest point that it wants."""

    def __init__(self, points: Floats, p: float, distance: float) -> None:
        self._whole, self.split = choose_search(points, p), find_split(points, p, distance)
        if self.split:
            is_low = points[:, self.split[0]] <= self.split[1]
            self._sides = [
                (members, SplitSearch(points[members], p, distance))
                for members in (np.flatnonzero(is_low), np.flatnonzero(~is_low))
            ]

    def query(self, queries: Floats, k: int = 1) -> NeighborLists:
        if not self.split:
            return query(self._whole, queries, k)
        neighbors, gaps = found = allocate_lists(len(queries), k)
        offsets = queries[:, self.split[0]] - self.split[1]
        for (members, side), is_in in zip(self._sides, (offsets <= 0, offsets > 0), strict=True):
            if is_in.any():
                positions, gaps[is_in] = side.query(queries[is_in], k)
                neighbors[is_in] = members[positions]
        is_open = distance_of(gaps[:, -1], 2) >= abs(offsets)  # The other side may be as near.
        if is_open.any():
            neighbors[is_open], gaps[is_open] = query(self._whole, queries[is_open], k)
        return found
