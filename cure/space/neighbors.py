"""Exact nearest neighbours. Of equally near points, the lower index wins.

The core has two searches with the same results. A k-d tree skips most points if they spread in few
dimensions, however many columns they have. A scan looks at all, but as a fast matrix product.
Where either might win, a few points try both.
"""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from cure import _core
from cure.space.gaps import distance_of
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Indices, Labels

Search: TypeAlias = _core.KdTree | _core.Scan

_FEWEST_FEATURES_TO_SCAN = 4
# With more features and fewer points than these, a tree cannot repay its building and its memory.
_MOST_FEATURES_FOR_A_TREE, _FEWEST_POINTS_FOR_A_WIDE_TREE = 64, 30_000
_FEWEST_POINTS_FOR_A_TREE = 512  # A scan of fewer takes less time than one walk.
_N_PROBES = 16
_WALK_PENALTY = 3  # One query's walk waits on its branches, which its work does not count.
_POINTS_PER_LEAF = 8
_FEWEST_POINTS_PER_PART = 256
_QUERIES_PER_TASK = 128
_GROUP_RADIUS = 3  # In distances from its leader to the last neighbour.
_SMALLEST_GROUP = 128  # A smaller one costs more to find than to measure.


class NeighborLists(NamedTuple):
    """A row for each point or query, nearest first."""

    neighbors: Labels
    gaps: Floats  # Distances, squared if p is 2.


def _allocate(n_queries: int, k: int) -> NeighborLists:
    return NeighborLists(np.empty((n_queries, k), np.int32), np.empty((n_queries, k)))


def can_scan(points: Floats, p: float) -> bool:
    return p == 2 and _FEWEST_FEATURES_TO_SCAN <= points.shape[1] <= _core.MAX_SCAN_FEATURES


def may_suit_a_tree(points: Floats) -> bool:
    n_points, n_features = points.shape
    is_wide = n_features > _MOST_FEATURES_FOR_A_TREE
    return n_points >= (_FEWEST_POINTS_FOR_A_WIDE_TREE if is_wide else _FEWEST_POINTS_FOR_A_TREE)


def probe(search: Search, points: Floats, k: int) -> float:
    """Return the mean work of finding k neighbours for one of the search's own points."""
    probes = points[np.linspace(0, len(points) - 1, _N_PROBES, dtype=int)]
    return search.query(probes, _allocate(_N_PROBES, k)) / _N_PROBES


def choose_search(points: Floats, p: float) -> Search:
    """Return the faster way to find the nearest point to queries that resemble the points."""
    if not can_scan(points, p):
        return _core.KdTree(points, p)
    scan = _core.Scan(points)
    if not may_suit_a_tree(points):
        return scan
    tree = _core.KdTree(points, p)
    # A probe is its own nearest point, so it asks for two.
    return tree if _WALK_PENALTY * probe(tree, points, 2) < probe(scan, points, 2) else scan


def query(search: Search, queries: Floats, k: int = 1) -> NeighborLists:
    """Find the k nearest points, at most 32, for queries with coordinates up to 2^499."""
    found = _allocate(len(queries), k)
    search.query(queries, found)
    return found


def query_nearest(search: Search, p: float, queries: Floats) -> tuple[Labels, Floats]:
    nearest, gaps = query(search, queries)
    return nearest[:, 0], distance_of(gaps[:, 0], p)


def find_nearest(
    points: Floats, queries: Floats, p: float, execution: Execution = SERIAL
) -> tuple[Labels, Floats]:
    """Return each query's nearest point and its distance."""
    search = choose_search(points, p)
    parts = np.array_split(queries, min(len(queries), execution.count_shares(queries.size // 2)))
    found = execution.map(lambda part: query_nearest(search, p, part), parts)
    nearest, distances = zip(*found, strict=True)
    return np.concatenate(nearest), np.concatenate(distances)


def list_neighbors(
    points: Floats, length: int, p: float, execution: Execution = SERIAL
) -> NeighborLists:
    """List up to `length` neighbours, at most 32, for each of at least two points."""
    lists = _allocate(len(points), min(length, len(points) - 1))
    if can_scan(points, p) and not may_suit_a_tree(points):
        _list_by_scan(points, _core.Scan(points), lists, execution)
        return lists
    tree = _core.KdTree(points, p)
    if can_scan(points, p):
        scan = _core.Scan(points, tree.order())
        # A scan's lists take each pair once, and so half the work of as many queries.
        if probe(scan, points, lists.gaps.shape[1]) / 2 < _probe_lists(tree, lists):
            del tree
            _list_by_scan(points, scan, lists, execution)
            return lists
    n_shares = execution.count_shares(4 * points.size)
    execution.map(lambda share: tree.fill_lists(lists, share, n_shares), range(n_shares))
    return lists


def _probe_lists(tree: _core.KdTree, lists: NeighborLists) -> float:
    """Return the mean work of filling one list."""
    n_leaves = len(lists.gaps) // _POINTS_PER_LEAF
    leaves = np.linspace(0, n_leaves, _N_PROBES // 2 + 2, dtype=int)[1:-1]
    work = sum(tree.fill_lists(lists, leaf, n_leaves) for leaf in leaves)
    return work / (len(leaves) * _POINTS_PER_LEAF)


def _list_by_scan(
    points: Floats, scan: _core.Scan, lists: NeighborLists, execution: Execution
) -> None:
    n_busy = min(execution.n_threads, len(lists.gaps) // (2 * _FEWEST_POINTS_PER_PART))
    parts = range(2 * n_busy if n_busy > 1 else 1)
    listing = _core.Listing(scan, lists, len(parts))
    execution.map(lambda part: listing.compare(part, part), parts)
    for pairs in _round_robin(len(parts)):
        execution.map(lambda pair: listing.compare(*pair), pairs)
    execution.map(listing.finish, parts)
    _list_undecided(points, scan, lists, execution)


def _list_undecided(
    points: Floats, scan: _core.Scan, lists: NeighborLists, execution: Execution
) -> None:
    """Fill the lists that estimates left undecided, by queries.

    The cause is ties, or a group that lies so far from the centre of the scan that its estimates
    are too coarse. So each large group gets a scan of only the points around it.
    """
    length = lists.gaps.shape[1]

    def fill(group: Indices, search: _core.Scan, among: Indices) -> None:
        def fill_piece(piece: Indices) -> None:
            nearest, gaps = query(search, points[piece], length + 1)
            is_other = among[nearest] != piece[:, None]
            is_other[is_other.all(axis=1), -1] = False  # Its repeats have crowded the point out.
            lists.neighbors[piece] = among[nearest[is_other]].reshape(-1, length)
            lists.gaps[piece] = gaps[is_other].reshape(-1, length)

        execution.map(
            fill_piece,
            [group[i : i + _QUERIES_PER_TASK] for i in range(0, len(group), _QUERIES_PER_TASK)],
        )

    undecided = np.flatnonzero(lists.neighbors[:, 0] < 0)
    while len(undecided) >= _SMALLEST_GROUP:
        distances = find_nearest(points[undecided[:1]], points, 2, execution)[1]
        last = np.partition(distances, length)[length]
        is_near = distances[undecided] <= _GROUP_RADIUS * last
        # A member has enough neighbours in the leader's list, which bounds how far its own lie.
        around = np.flatnonzero(distances <= (2 * _GROUP_RADIUS + 2) * last + 2.0**-490)
        if np.count_nonzero(is_near) < _SMALLEST_GROUP or len(around) == len(points):
            break
        fill(undecided[is_near], _core.Scan(points[around]), around)
        undecided = undecided[~is_near]
    fill(undecided, scan, np.arange(len(points)))


def _round_robin(n_parts: int) -> Iterator[list[list[int]]]:
    """Pair each of an even number of parts with each other one, in rounds that use each once."""
    last = n_parts - 1
    for turn in range(last):
        others = [sorted([(turn + i) % last, (turn - i) % last]) for i in range(1, n_parts // 2)]
        yield [[turn, last], *others]
