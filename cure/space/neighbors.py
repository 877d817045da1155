"""Exact nearest neighbours. Of equally near points, the lower index wins."""

from collections.abc import Iterator
from threading import Lock

import numpy as np

from cure import _core
from cure.space.searches import NeighborLists as NeighborLists
from cure.space.searches import (
    allocate_lists,
    can_scan,
    choose_search,
    may_suit_a_tree,
    probe,
    query,
    query_nearest,
)
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Indices, Labels

_N_PROBED_LEAVES, _POINTS_PER_LEAF = 8, 8
_LEAF_DISCOUNT = 0.4  # A leaf's points walk together, in less time than a scan takes for that work.
_SHARE_FOR_PAIRS = 0.7  # Taking each pair once halves the product, but not the rest of the work.
_FEWEST_POINTS_PER_PART = 256
_VALUES_PER_TASK = 1 << 16
_GROUP_RADIUS = 3  # In distances from the group's first point to that point's last neighbour.
_SMALLEST_GROUP = 128  # A smaller one costs more to find than to measure.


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
    """List up to `length` other points, at most 32, for each of at least two points."""
    if length > _core.MAX_LIST:
        raise ValueError(f"A list holds 1 to {_core.MAX_LIST} neighbours, not {length}.")
    length = min(length, len(points) - 1)
    lists = allocate_lists(len(points), length)
    if not can_scan(points, p):
        _list_by_tree(points, _core.KdTree(points, p), lists, execution)
    elif not may_suit_a_tree(points):
        _list_by_pairs(points, _core.Scan(points), lists, execution)
    else:
        tree = _core.KdTree(points, p)
        order = tree.order()
        scan, boxed = _core.Scan(points, order), _core.Scan(points, order, has_boxes=True)
        by_pairs = probe(scan, points, length) * _SHARE_FOR_PAIRS
        by_boxes = probe(boxed, points, length)
        if _probe_leaves(tree, lists) * _LEAF_DISCOUNT < min(by_pairs, by_boxes):
            _list_by_tree(points, tree, lists, execution)
        elif by_pairs < by_boxes:
            _list_by_pairs(points, scan, lists, execution)
        else:
            _list_by_queries(points, order.astype(np.int64), boxed, None, lists, execution)
    return lists


def _probe_leaves(tree: _core.KdTree, lists: NeighborLists) -> float:
    """Return the mean work of filling one list."""
    n_leaves = len(lists.gaps) // _POINTS_PER_LEAF
    leaves = np.linspace(0, n_leaves, _N_PROBED_LEAVES + 2, dtype=int)[1:-1]
    work = sum(tree.fill_lists(lists, leaf, n_leaves) for leaf in leaves)
    return work / (_N_PROBED_LEAVES * _POINTS_PER_LEAF)


def _list_by_tree(
    points: Floats, tree: _core.KdTree, lists: NeighborLists, execution: Execution
) -> None:
    n_shares = execution.count_shares(4 * points.size)
    execution.map(lambda share: tree.fill_lists(lists, share, n_shares), range(n_shares))


def _list_by_queries(
    points: Floats,
    group: Indices,
    scan: _core.Scan,
    among: Indices | None,
    lists: NeighborLists,
    execution: Execution,
) -> None:
    """Fill the lists of a group. `among` names the scan's points if it has only some."""
    length = lists.gaps.shape[1]

    def fill(piece: Indices) -> None:
        found, gaps = query(scan, points[piece], length + 1)
        nearest = found if among is None else among[found]
        is_other = nearest != piece[:, None]
        is_other[is_other.all(axis=1), -1] = False  # Its repeats have crowded the point out.
        lists.neighbors[piece] = nearest[is_other].reshape(-1, length)
        lists.gaps[piece] = gaps[is_other].reshape(-1, length)

    size = max(1, _VALUES_PER_TASK // max(points.shape[1], _core.MAX_LIST))
    execution.map(fill, [group[first : first + size] for first in range(0, len(group), size)])


def _list_by_pairs(
    points: Floats, scan: _core.Scan, lists: NeighborLists, execution: Execution
) -> None:
    n_busy = min(execution.n_threads, len(lists.gaps) // (2 * _FEWEST_POINTS_PER_PART))
    parts = range(2 * n_busy if n_busy > 1 else 1)
    listing = _core.Listing(scan, lists, len(parts))
    locks = [Lock() for _ in parts]

    def compare(pair: list[int]) -> None:
        with locks[pair[0]], locks[pair[1]]:
            listing.compare(*pair)

    execution.map(lambda part: listing.compare(part, part), parts)
    execution.map(compare, list(_round_robin(len(parts))))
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
    undecided = np.flatnonzero(lists.neighbors[:, 0] < 0)
    while len(undecided) >= _SMALLEST_GROUP:
        distances = find_nearest(points[undecided[:1]], points, 2, execution)[1]
        last = np.partition(distances, length)[length]
        is_near = distances[undecided] <= _GROUP_RADIUS * last
        # The first point's neighbours bound how far away any member's own can be.
        around = np.flatnonzero(distances <= (2 * _GROUP_RADIUS + 2) * last + 2.0**-490)
        if np.count_nonzero(is_near) < _SMALLEST_GROUP or len(around) == len(points):
            break
        nearby = _core.Scan(points[around])
        _list_by_queries(points, undecided[is_near], nearby, around, lists, execution)
        undecided = undecided[~is_near]
    _list_by_queries(points, undecided, scan, None, lists, execution)


def _round_robin(n_parts: int) -> Iterator[list[int]]:
    """Pair each of an even number of parts with each other one, in rounds that use each once."""
    last = n_parts - 1
    for turn in range(last):
        yield [turn, last]
        for i in range(1, n_parts // 2):
            yield sorted([(turn + i) % last, (turn - i) % last])
