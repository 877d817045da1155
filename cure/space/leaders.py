"""Leaders: a few means that cover the points, and each point's nearest ones.

All distances here are Euclidean and measured exactly, so every machine finds the same leaders.
"""

import numpy as np

from cure import _core
from cure.space.searches import query
from cure.support.execution import Execution
from cure.support.types import Floats, Indices, Labels

_LLOYD_ROUNDS = 2
_SAMPLED_PER_LEADER = 10
_MOST_LEADERS_WITHOUT_CENTERS = 512
_LEADERS_PER_GROUP = 32  # On average, if each leader joined only one.
_GROUPS_PER_LEADER = 6
_VALUES_PER_TASK = 1 << 16


def choose_leaders(points: Floats, count: int, execution: Execution) -> Floats:
    """Return up to `count` leaders: random points, improved by Lloyd's rounds on a sample."""
    size = min(len(points), _SAMPLED_PER_LEADER * count)
    sample = np.random.default_rng(0).choice(len(points), size, replace=False)
    leaders = points[sample[:count]]
    sample.sort()
    weights = np.ones(len(points), np.int32)
    labels = np.full(len(points), -1, np.int32)
    for _ in range(_LLOYD_ROUNDS):
        nearest = find_leaders(points, sample, leaders, 1, execution)[:, 0]
        labels[sample] = np.unique(nearest, return_inverse=True)[1]  # Drops unused leaders.
        leaders = _core.cluster_means(points, weights, labels)
    return leaders


def find_leaders(
    points: Floats, rows: Indices, leaders: Floats, k: int, execution: Execution
) -> Labels:
    """Return about the k nearest leaders for some rows of the points, nearest first."""
    found = np.empty((len(rows), min(k, len(leaders))), np.int32)
    size = max(1, _VALUES_PER_TASK // points.shape[1])

    def fill(task: tuple[Indices, _core.Scan]) -> None:
        positions, scan = task
        queries = points.take(rows[positions], axis=0)
        found[positions] = query(scan, queries, found.shape[1]).neighbors

    tasks = []
    for positions, group in _assign_groups(points, rows, leaders, k, execution):
        scan = _core.Scan(leaders, group.astype(np.int32))
        tasks += [(positions[i : i + size], scan) for i in range(0, len(positions), size)]
    execution.map(fill, tasks)
    return found


def gather_members(choices: Labels, n_chosen: int) -> list[Indices]:
    """For each number below `n_chosen`, return the rows that hold it, rising."""
    narrow = choices.ravel().astype(np.min_scalar_type(n_chosen))  # Gets a radix sort.
    rows = np.argsort(narrow, kind="stable")
    rows //= choices.shape[1]
    return np.split(rows, np.bincount(narrow, minlength=n_chosen).cumsum()[:-1])


def _assign_groups(
    points: Floats, rows: Indices, leaders: Floats, k: int, execution: Execution
) -> list[tuple[Indices, Indices]]:
    """Pair positions in `rows` with the group of at least k leaders that they should search.

    Searching all leaders would take quadratic time. So many leaders get leaders of their own,
    called centres. Each leader joins the groups of several, and a row searches that of its nearest.
    """
    all_leaders = np.arange(len(leaders))
    if len(leaders) <= _MOST_LEADERS_WITHOUT_CENTERS:
        return [(np.arange(len(rows)), all_leaders)]
    centers = choose_leaders(leaders, len(leaders) // _LEADERS_PER_GROUP, execution)
    joined = find_leaders(leaders, all_leaders, centers, _GROUPS_PER_LEADER, execution)
    groups = gather_members(joined, len(centers))
    usable = [i for i, group in enumerate(groups) if len(group) >= k]
    nearest = find_leaders(points, rows, centers[usable], 1, execution)
    return list(zip(gather_members(nearest, len(usable)), [groups[i] for i in usable], strict=True))
