"""Choosing among the core's searches, which all give the same results.

A k-d tree skips most points if they spread in very few dimensions. A scan looks at all of them, but
as a fast matrix product. The number of columns does not tell how the points spread, so a few of
them try each way, and the least work wins. The core counts that work, so the choice never varies.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from cure import _core
from cure.space.gaps import distance_of
from cure.support.types import Floats, Labels

Search: TypeAlias = _core.KdTree | _core.Scan

_FEWEST_FEATURES_TO_SCAN = 4
_MOST_FEATURES_FOR_A_TREE = 64  # With more, it seldom repays its building and its memory,
_FEWEST_POINTS_FOR_A_WIDE_TREE = 30_000  # unless there are this many points.
_FEWEST_POINTS_FOR_A_TREE = 1000  # A scan of fewer takes less time than one walk.
_N_PROBES = 16
TREE_PENALTY = 3  # A tree's search mispredicts branches, which its work does not count.


class NeighborLists(NamedTuple):
    """A row for each point or query, nearest first."""

    neighbors: Labels
    gaps: Floats  # Distances, squared if p is 2.

    def take(self, rows: Labels) -> "NeighborLists":
        return NeighborLists(self.neighbors.take(rows, axis=0), self.gaps.take(rows, axis=0))


def empty_lists(n_points: int, length: int) -> NeighborLists:
    """Return lists of empty entries, which any point replaces."""
    neighbors = np.full((n_points, length), np.iinfo(np.int32).max, np.int32)
    return NeighborLists(neighbors, np.full((n_points, length), np.finfo(float).max))


def allocate_lists(n_queries: int, k: int) -> NeighborLists:
    """Return room for lists, which a search must fill."""
    return NeighborLists(np.empty((n_queries, k), np.int32), np.empty((n_queries, k)))


def can_scan(points: Floats, p: float) -> bool:
    return p == 2 and _FEWEST_FEATURES_TO_SCAN <= points.shape[1] <= _core.MAX_SCAN_FEATURES


def build_searches(points: Floats, p: float) -> tuple[_core.KdTree | None, _core.Scan | None]:
    """Return a tree, a scan, or both if either may be the faster."""
    if not can_scan(points, p):
        return _core.KdTree(points, p), None
    is_wide = points.shape[1] > _MOST_FEATURES_FOR_A_TREE
    if len(points) < (_FEWEST_POINTS_FOR_A_WIDE_TREE if is_wide else _FEWEST_POINTS_FOR_A_TREE):
        return None, _core.Scan(points)
    tree = _core.KdTree(points, p)
    return tree, _core.Scan(points, tree.order())


def probe(search: Search, points: Floats, k: int) -> float:
    """Return the mean cost of finding k other points for one of the search's own points."""
    probes = points[np.linspace(0, len(points) - 1, _N_PROBES, dtype=int)]
    lists = allocate_lists(_N_PROBES, min(k + 1, len(points)))  # A probe also finds itself.
    work = search.query(probes, lists) / _N_PROBES
    return work * TREE_PENALTY if isinstance(search, _core.KdTree) else work


def choose_search(points: Floats, p: float, k: int = 1) -> Search:
    """Return the fastest way to find the k nearest points to queries that resemble the points."""
    built: list[Search] = [search for search in build_searches(points, p) if search]
    return min(built, key=lambda search: probe(search, points, k)) if built[1:] else built[0]


def query(search: Search, queries: Floats, k: int = 1) -> NeighborLists:
    """Find the k nearest points, at most 33, for queries with coordinates up to 2^499."""
    found = allocate_lists(len(queries), k)
    search.query(queries, found)
    return found


def query_nearest(search: Search, p: float, queries: Floats) -> tuple[Labels, Floats]:
    nearest, gaps = query(search, queries)
    return nearest[:, 0], distance_of(gaps[:, 0], p)
