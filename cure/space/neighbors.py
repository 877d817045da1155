"""Exact nearest neighbours. Of equally near points, the lower index wins."""

from itertools import combinations
from threading import Lock

import numpy as np

from cure import _core
from cure.space.gaps import distance_of
from cure.space.searches import NeighborLists as NeighborLists
from cure.space.searches import allocate_lists, choose_search, empty_lists, query, query_nearest
from cure.space.split_search import SplitSearch
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Indices, Labels

_FEWEST_POINTS_PER_PART = 256
_VALUES_PER_TASK = 1 << 16
_N_PROBES = 5


def find_nearest(
    points: Floats, queries: Floats, p: float, execution: Execution = SERIAL
) -> tuple[Labels, Floats]:
    """Return each query's nearest point and its distance."""
    search = choose_search(points, p)
    shares = np.array_split(queries, min(len(queries), execution.count_shares(queries.size // 2)))
    found = execution.map(lambda share: query_nearest(search, p, share), shares)
    nearest, distances = zip(*found, strict=True)
    return np.concatenate(nearest), np.concatenate(distances)


def list_neighbors(
    points: Floats, length: int, p: float, execution: Execution = SERIAL
) -> NeighborLists:
    """List up to `length` other points, at most 32, for each of at least two points."""
    check_length(length)
    length = min(length, len(points) - 1)
    search = choose_search(points, p, length)
    if isinstance(search, _core.KdTree):
        return list_by_tree(points, search, length, execution)
    lists = empty_lists(len(points), length)
    improve_by_scan(points, search.members, search, lists, execution)
    return lists.take(np.argsort(search.members).astype(np.int32))


def check_length(length: int) -> None:
    if not 1 <= length <= _core.MAX_LIST:
        raise ValueError(f"A list holds 1 to {_core.MAX_LIST} neighbours, not {length}.")


def list_by_tree(
    points: Floats, tree: _core.KdTree, length: int, execution: Execution
) -> NeighborLists:
    lists = allocate_lists(len(points), length)
    n_shares = execution.count_shares(4 * points.size)
    execution.map(lambda share: tree.fill_lists(lists, share, n_shares), range(n_shares))
    return lists


def improve_by_scan(
    points: Floats, members: Labels, scan: _core.Scan, lists: NeighborLists, execution: Execution
) -> None:
    """Make each list at least as good as the exact one among the scan's members.

    List i belongs to members[i]. What it holds already rules out the points that are farther.
    """
    n_busy = min(execution.n_threads, len(members) // (2 * _FEWEST_POINTS_PER_PART))
    parts = range(2 * n_busy if n_busy > 1 else 1)
    listing = _core.Listing(scan, lists, len(parts))
    locks = [Lock() for _ in parts]

    def compare(pair: tuple[int, int]) -> None:
        with locks[pair[0]], locks[pair[1]]:
            listing.compare(*pair)

    execution.map(lambda part: listing.compare(part, part), parts)
    # Pairs whose sums leave the same remainder share no part, so they can run at once.
    execution.map(compare, sorted(combinations(parts, 2), key=lambda pair: sum(pair) % len(parts)))
    execution.map(listing.finish, parts)
    if (lists.neighbors[:, 0] < 0).any():
        _list_undecided(points, members, scan, lists, execution)


def _list_undecided(
    points: Floats, members: Labels, scan: _core.Scan, lists: NeighborLists, execution: Execution
) -> None:
    """Fill the lists that estimates left undecided, because of ties or far groups, by queries."""
    length = lists.gaps.shape[1]
    undecided = np.flatnonzero(lists.neighbors[:, 0] < 0)
    radii = distance_of(query(scan, points[members[undecided[:_N_PROBES]]], length + 1).gaps, 2)
    rising = np.sort(members)  # So that the lower index wins ties.
    own = points if len(members) == len(points) else points[rising]
    search = SplitSearch(own, 2, float(np.median(radii[:, -1])))

    def fill(rows: Indices) -> None:
        positions, gaps = search.query(points[members[rows]], length + 1)
        is_other = rising[positions] != members[rows, None]
        is_other[is_other.all(axis=1), -1] = False  # Repeats of lower index fill the whole list.
        lists.neighbors[rows] = rising[positions[is_other]].reshape(-1, length)
        lists.gaps[rows] = gaps[is_other].reshape(-1, length)

    size = max(1, _VALUES_PER_TASK // max(points.shape[1], _core.MAX_LIST))
    execution.map(fill, np.split(undecided, range(size, len(undecided), size)))
