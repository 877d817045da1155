"""Nearest neighbours, from the core's k-d tree. Of equally near points, the lower index wins."""

from typing import NamedTuple

import numpy as np

from cure import _core
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Labels


class NeighborLists(NamedTuple):
    """A row for each point: its nearest other points, nearest first."""

    neighbors: Labels
    gaps: Floats  # Distances, squared if p is 2.
    order: Labels  # An order of the points in which neighbours mostly stand close together.


def list_neighbors(
    points: Floats, length: int, p: float, execution: Execution = SERIAL
) -> NeighborLists:
    """List up to `length` neighbours for each of at least two points."""
    shape = len(points), min(length, len(points) - 1)
    index, n_shares = _core.Index(points, p), execution.count_shares(4 * points.size)
    lists = NeighborLists(np.empty(shape, np.int32), np.empty(shape), index.order())
    execution.map(lambda share: index.fill_lists(lists, share, n_shares), range(n_shares))
    return lists


def find_nearest(
    points: Floats, queries: Floats, p: float, execution: Execution = SERIAL
) -> tuple[Labels, Floats]:
    """Return each query's nearest point and its distance."""
    index = _core.Index(points, p)
    parts = np.array_split(queries, min(len(queries), execution.count_shares(queries.size // 2)))
    nearest, distances = zip(*execution.map(index.nearest, parts), strict=True)
    return np.concatenate(nearest), np.concatenate(distances)
