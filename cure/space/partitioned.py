"""Neighbour lists in near-linear time, from partitions by place.

Each point joins the partitions of its few nearest leaders. It gets an exact list within each of
them, and keeps the best entries of all. A neighbour is missed only if it shares no partition.
"""

from threading import Lock

import numpy as np

from cure import _core
from cure.space.leaders import choose_leaders, find_leaders, gather_members
from cure.space.neighbors import check_length, improve_by_scan, list_by_tree, list_neighbors
from cure.space.searches import NeighborLists, can_scan, empty_lists, probe
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Labels

_MOST_POINTS_FOR_EXACT_LISTS = 12_000
_COST_OF_OTHER_NORMS = 5  # They have no scan, so their exact lists stop at fewer points.
_FEW_FEATURES = 4  # A k-d tree is faster than partitions, however the points spread in so few.
_MOST_FEATURES_TO_PROBE = 16
_MOST_TREE_COST = 4000  # For one list, as `probe` counts it. Partitions take about as long.
_POINTS_PER_LEADER = 128
_PARTITIONS_PER_POINT = 3
_LARGEST_PARTITION = 4096
_ROWS_PER_CHECK = 1024
_POINTS_TO_SORT_PER_THREAD = 4096


def list_near_neighbors(
    points: Floats, length: int, p: float, execution: Execution = SERIAL
) -> NeighborLists:
    """As `list_neighbors`, but where exact lists would be slow, they may miss some neighbours.

    Every gap is exact. The result depends on the points alone, and not on their constant columns.
    """
    check_length(length)
    are_few = len(points) * (1 if p == 2 else _COST_OF_OTHER_NORMS) <= _MOST_POINTS_FOR_EXACT_LISTS
    if are_few or points.shape[1] > _core.MAX_SCAN_FEATURES:  # Finding leaders needs a scan.
        return list_neighbors(points, length, p, execution)
    varying = find_varying(points)
    if len(varying) <= _MOST_FEATURES_TO_PROBE:
        narrow = points if len(varying) in (0, points.shape[1]) else points.take(varying, axis=1)
        tree = _core.KdTree(narrow, p, sort_for_tree(narrow, execution))
        if len(varying) <= _FEW_FEATURES or probe(tree, narrow, length) <= _MOST_TREE_COST:
            return list_by_tree(narrow, tree, length, execution)
        del narrow, tree
    return list_by_partitions(points, length, p, execution)


def list_by_partitions(
    points: Floats, length: int, p: float, execution: Execution
) -> NeighborLists:
    """Each list ends as the best entries of its partitions, in whatever order those are done."""
    partitions = _partition(points, length + 1, execution)
    lists = empty_lists(len(points), length)
    lock = Lock()

    def improve(members: Labels) -> None:
        if can_scan(points, p):
            with lock:
                found = lists.take(members)
            improve_by_scan(points, members, _core.Scan(points, members), found, SERIAL)
        else:
            members = np.sort(members)  # So that the lower index wins ties.
            own = points[members]
            positions, gaps = list_by_tree(own, _core.KdTree(own, p), length, SERIAL)
            found = NeighborLists(members[positions], gaps)
        with lock:
            _core.merge_lists(lists, members, found)

    execution.map(improve, partitions)
    return lists


def sort_for_tree(points: Floats, execution: Execution) -> Labels:
    """Return the points in a k-d tree's order. Threads take the subtrees below the first splits."""

    def halve(run: Labels) -> list[Labels]:
        halves = np.split(run, [_core.sort_for_tree(points, run, splits_once=True)])
        return [half for half in halves if len(half)]  # A single leaf has no split.

    order = np.arange(len(points), dtype=np.int32)
    runs = [order]  # Views, which are sorted in place.
    while len(runs) < min(execution.n_threads, len(points) // _POINTS_TO_SORT_PER_THREAD):
        runs = [half for halves in execution.map(halve, runs) for half in halves]
    execution.map(lambda run: _core.sort_for_tree(points, run), runs)
    return order


def find_varying(points: Floats) -> Labels:
    """Return the columns that are not constant, or some of them if they are too many to probe."""
    varies = np.zeros(points.shape[1], bool)
    for first in range(0, len(points), _ROWS_PER_CHECK):
        varies |= (points[first : first + _ROWS_PER_CHECK] != points[0]).any(axis=0)
        if varies.all() or np.count_nonzero(varies) > _MOST_FEATURES_TO_PROBE:
            break
    return np.flatnonzero(varies).astype(np.int32)


def _partition(points: Floats, smallest: int, execution: Execution) -> list[Labels]:
    """Return partitions that cover the points, each of at least `smallest` distinct ones."""
    leaders = choose_leaders(points, len(points) // _POINTS_PER_LEADER, execution)
    nearest = find_leaders(
        points, np.arange(len(points)), leaders, _PARTITIONS_PER_POINT, execution
    )
    # Members with the same nearest leader stand together, which speeds up a scan.
    order = np.concatenate(gather_members(nearest[:, :1], len(leaders))).astype(np.int32)
    partitions = []
    for positions in gather_members(nearest[order], len(leaders)):
        members = order[positions]
        if 0 < len(members) < smallest:
            members = np.union1d(members, _around(order, positions[0], smallest))
        # Ties can give one leader most of the points, which would take quadratic time.
        n_pieces = -(-len(members) // _LARGEST_PARTITION)
        partitions += np.array_split(members, n_pieces) if n_pieces else []
    return partitions


def _around(order: Labels, position: int, count: int) -> Labels:
    """Return `count` points in a row of the order, among them the one at `position`."""
    start = min(position, len(order) - count)
    return order[start : start + count]
