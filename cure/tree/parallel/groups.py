"""Groups of points that are too far apart to meet, as well-separated clusters are.

Groups have no seams to check, so exactness rests on this: their boxes are at least the reach apart.
"""

import numpy as np

from cure.space.neighbors import find_nearest
from cure.support.execution import Execution
from cure.support.types import Floats
from cure.tree.parallel.division import Division, Region
from cure.tree.parallel.pilot import Pilot

_SHARE_LEFT = 0.1  # Groups must be far enough apart to merge down to this.
_N_CELLS = 32  # Groups are unions of the cells around this many points.
_LARGEST_GROUP = 0.7  # As a share of the points. Beyond it, one thread would do most of the work.


def find_groups(points: Floats, pilot: Pilot, execution: Execution) -> Division | None:
    # Most data has none, and the pilot's own points show that cheaply.
    return _pool_cells(pilot.points, pilot, execution) and _pool_cells(points, pilot, execution)


def _pool_cells(points: Floats, pilot: Pilot, execution: Execution) -> Division | None:
    _, seeds = np.unique(pilot.label(_N_CELLS / len(pilot.points)), return_index=True)
    cells = find_nearest(pilot.points[seeds], points, pilot.rules.p, execution)[0]
    groups = [np.flatnonzero(cells == cell) for cell in np.flatnonzero(np.bincount(cells))]
    boxes = [(rows.min(axis=0), rows.max(axis=0)) for rows in (points[each] for each in groups)]
    lows, highs = map(np.array, zip(*boxes, strict=True))
    while max(map(len, groups)) <= _LARGEST_GROUP * len(points):
        distances = _measure_between_boxes(lows, highs, pilot.rules.p)
        is_near = distances <= pilot.reach(_SHARE_LEFT)
        if is_near.sum() == len(groups):
            regions = [Region(np.sort(each)) for each in sorted(groups, key=len, reverse=True)]
            return Division(regions, points[:, 0], [distances[~is_near].min()])
        first_near = is_near.argmax(axis=1)
        pools = [np.flatnonzero(first_near == first) for first in np.unique(first_near)]
        groups = [np.concatenate([groups[i] for i in pool]) for pool in pools]
        lows = np.array([lows[pool].min(axis=0) for pool in pools])
        highs = np.array([highs[pool].max(axis=0) for pool in pools])
    return None


def _measure_between_boxes(lows: Floats, highs: Floats, p: float) -> Floats:
    """The core measures each offset from the origin, so that any p rounds as it does there."""
    offsets = np.maximum(0, np.maximum(lows[:, None] - highs, lows - highs[:, None]))
    origin = np.zeros_like(lows[:1])
    return find_nearest(origin, np.concatenate(offsets), p)[1].reshape(len(lows), -1)
