"""Exact nearest neighbours. Of equally near points, the lower index wins."""

from collections.abc import Iterator
from threading import Lock

import numpy as np

from cure import _core
from cure.space.searches import NeighborLists as NeighborLists
from cure.space.searches import (
    allocate_lists,
    build_tree,
    can_scan,
    choose_search,
    empty_lists,
    probe,
    query,
    query_nearest,
)
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Indices, Labels

_FEWEST_POINTS_PER_PART = 256
_VALUES_PER_TASK = 1 << 16
_GROUP_RADIUS = 3  # In distances from the group's first point to that point's last neighbour.
_SMALLEST_GROUP = 128  # A smaller one costs more to find than to measure.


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
    tree = build_tree(points, p)
    if tree and not can_scan(points, p):
        return list_by_tree(points, tree, length, execution)
    order = tree.order() if tree else np.arange(len(points), dtype=np.int32)
    scan = _core.Scan(points, order)
    if tree and probe(tree, points, length) < probe(scan, points, length):
        return list_by_tree(points, tree, length, execution)
    lists = empty_lists(len(points), length)
    improve_by_scan(points, order, scan, lists, execution)
    return lists.take(np.argsort(order).astype(np.int32)) if tree else lists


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

    def compare(pair: list[int]) -> None:
        with locks[pair[0]], locks[pair[1]]:
            listing.compare(*pair)

    execution.map(lambda part: listing.compare(part, part), parts)
    execution.map(compare, list(_round_robin(len(parts))))
    execution.map(listing.finish, parts)
    if (lists.neighbors[:, 0] < 0).any():
        _list_undecided(points, members, scan, lists, execution)


def _list_undecided(
    points: Floats, members: Labels, scan: _core.Scan, lists: NeighborLists, execution: Execution
) -> None:
    """Fill the lists that estimates left undecided, by queries.

    The cause is ties, or a group that lies so far from the centre of the scan that its estimates
    are too coarse. So each large group gets a scan of only the points around it.
    """
    length = lists.gaps.shape[1]
    undecided = np.flatnonzero(lists.neighbors[:, 0] < 0)
    while len(undecided) >= _SMALLEST_GROUP:
        first = points[members[undecided[:1]]]
        distances = find_nearest(first, points[members], 2, execution)[1]
        last = np.partition(distances, length)[length]
        is_near = distances[undecided] <= _GROUP_RADIUS * last
        # The first point's neighbours bound how far away any other's can be.
        around = members[distances <= (2 * _GROUP_RADIUS + 2) * last + 2.0**-490]
        if np.count_nonzero(is_near) < _SMALLEST_GROUP or len(around) == len(members):
            break
        nearby = _core.Scan(points, around)
        _list_by_queries(points, members, undecided[is_near], nearby, lists, execution)
        undecided = undecided[~is_near]
    _list_by_queries(points, members, undecided, scan, lists, execution)


def _list_by_queries(
    points: Floats,
    members: Labels,
    rows: Indices,
    scan: _core.Scan,
    lists: NeighborLists,
    execution: Execution,
) -> None:
    """Replace some rows of the lists by the exact ones among the scan's points."""
    length = lists.gaps.shape[1]

    def fill(piece: Indices) -> None:
        nearest, gaps = query(scan, points[members[piece]], length + 1)
        is_other = nearest != members[piece, None]
        is_other[is_other.all(axis=1), -1] = False  # Repeats of lower index fill the whole list.
        lists.neighbors[piece] = nearest[is_other].reshape(-1, length)
        lists.gaps[piece] = gaps[is_other].reshape(-1, length)

    size = max(1, _VALUES_PER_TASK // max(points.shape[1], _core.MAX_LIST))
    execution.map(fill, [rows[first : first + size] for first in range(0, len(rows), size)])


def _round_robin(n_parts: int) -> Iterator[list[int]]:
    """Pair each of an even number of parts with each other one, in rounds that use each once."""
    last = n_parts - 1
    for turn in range(last):
        yield [turn, last]
        for i in range(1, n_parts // 2):
            yield sorted([(turn + i) % last, (turn - i) % last])
