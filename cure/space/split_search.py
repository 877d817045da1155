"""An exact search among points that lie in far groups along one column.

A scan rules points out by 16-bit codes, which are too coarse if they must span all the groups.
So each group gets its own scan.
"""

import numpy as np

from cure.space.searches import can_scan, choose_search, query_nearest
from cure.support.types import Floats, Labels

_WIDE = 10  # An empty interval of this many usual distances starts to make the codes too coarse.
_MOST_CUTS = 63


class SplitSearch:
    """`distance` is the usual one from a query to its nearest point."""

    def __init__(self, points: Floats, p: float, distance: float) -> None:
        self._p, self._whole = p, choose_search(points, p)
        self._column = np.ptp(points, axis=0).argmax()
        values = np.sort(points[:, self._column])
        steps = np.diff(values)
        widest = np.argsort(-steps, kind="stable")[:_MOST_CUTS]
        wide = np.sort(widest[steps[widest] > _WIDE * distance])
        self._cuts = values[wide] + steps[wide] / 3  # Half a step might round up to a whole.
        self.is_split = len(wide) > 0 and can_scan(points, p)
        groups = np.searchsorted(self._cuts, points[:, self._column])
        members = [np.flatnonzero(groups == group) for group in np.unique(groups) if self.is_split]
        self._groups = [(each, choose_search(points[each], p)) for each in members]

    def find_nearest(self, queries: Floats) -> tuple[Labels, Floats]:
        """Return each query's nearest point and its distance."""
        if not self.is_split:
            return query_nearest(self._whole, self._p, queries)
        nearest, distances = np.empty(len(queries), np.int32), np.empty(len(queries))
        values = queries[:, self._column]
        groups = np.searchsorted(self._cuts, values)
        for group in np.unique(groups):
            (members, search), is_in = self._groups[group], groups == group
            found, distances[is_in] = query_nearest(search, self._p, queries[is_in])
            nearest[is_in] = members[found]
        # A point of another group is farther than the nearest cut.
        is_open = distances >= abs(values[:, None] - self._cuts).min(axis=1)
        if is_open.any():
            found, distances[is_open] = query_nearest(self._whole, self._p, queries[is_open])
            nearest[is_open] = found
        return nearest, distances
