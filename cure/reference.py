"""The paper's procedure in plain Python: the definition that the core must match bit for bit.

`_cluster` and `_merge` follow the two procedures of Guha, Rastogi and Shim (SIGMOD 1998), with a
plain loop where they use a heap or a k-d tree. The paper leaves ties and rounding open. Here:

- Identical rows (-0 equals 0) merge first, at height 0, and then are one weighted point.
- Points are aged by first appearance. A merged cluster is younger than all before it.
- Distances are compared as gaps: squared for p = 2, and plain otherwise.
- Pairs merge in order of (gap, birth of the younger cluster, birth of the older cluster).
- Of equally far members, the one with the lexicographically lowest coordinates is picked.
- Arithmetic is float64, exactly as written. `sum` and NumPy would round differently.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cure.io.arrays import read_all_rows
from cure.settings import Rules
from cure.space.metrics import metric_named
from cure.space.points import Points
from cure.support.execution import Execution
from cure.support.types import Floats

_Point: TypeAlias = tuple[float, ...]
_Merge: TypeAlias = tuple[int, int, float, int]  # Older cluster, younger cluster, gap, size.


@dataclass(eq=False)
class _Cluster:
    birth: int  # Lower is older.
    size: int
    mean: _Point
    members: list[_Point]
    representatives: list[_Point]
    closest: int = -1  # The birth of the closest cluster,
    gap: float = math.inf  # and the gap to it.


def _cluster(
    live: dict[int, _Cluster], rules: Rules, max_gap: float = math.inf
) -> Iterator[_Merge]:
    """Merge up to `max_gap`, and yield each merge. `live` holds the clusters by birth, from 0."""
    for u in live.values():
        _find_closest(u, live.values(), rules.p)

    birth = len(live)
    while len(live) > 1:
        least_gap, younger, older = min(map(_closest_pair, live.values()))
        if least_gap > max_gap:
            return
        w = _merge(live.pop(older), live.pop(younger), birth, rules)
        for x in live.values():
            gap = _cluster_gap(w, x, rules.p)
            if gap < w.gap:
                w.closest, w.gap = x.birth, gap
            if gap < x.gap:  # As the youngest cluster, w loses every tie.
                x.closest, x.gap = w.birth, gap
            elif x.closest in (older, younger):
                _find_closest(x, [*live.values(), w], rules.p)
        live[birth] = w
        birth += 1
        yield older, younger, least_gap, w.size


def _closest_pair(u: _Cluster) -> tuple[float, int, int]:
    return u.gap, max(u.birth, u.closest), min(u.birth, u.closest)


def _find_closest(u: _Cluster, oldest_first: Iterable[_Cluster], p: float) -> None:
    u.gap = math.inf
    for x in oldest_first:
        if x is not u and (gap := _cluster_gap(u, x, p)) < u.gap:
            u.closest, u.gap = x.birth, gap


def _merge(older: _Cluster, younger: _Cluster, birth: int, rules: Rules) -> _Cluster:
    size = older.size + younger.size
    mean = _move_toward(older.mean, younger.mean, younger.size / size)
    return _new_cluster(birth, size, mean, older.members + younger.members, rules)


def _new_cluster(
    birth: int, size: int, mean: _Point, members: list[_Point], rules: Rules
) -> _Cluster:
    scattered, others = _scatter(members, mean, rules)
    representatives = [_move_toward(point, mean, rules.shrink) for point in scattered]
    remembered = scattered + others if rules.scatter_from == "members" else scattered
    return _Cluster(birth, size, mean, remembered, representatives)


def _scatter(
    members: list[_Point], mean: _Point, rules: Rules
) -> tuple[list[_Point], list[_Point]]:
    """Split the members into c well scattered points and the others.

    The first pick is farthest from the mean, and each later one farthest from its nearest pick.
    """
    if len(members) <= rules.n_representatives:
        return members, []
    picks: list[_Point] = []
    others = sorted(members)  # So that the first of equally far members is the lowest.
    gaps = [_gap(point, mean, rules.p) for point in others]
    while len(picks) < rules.n_representatives:
        farthest = gaps.index(max(gaps))
        picks.append(others.pop(farthest))
        del gaps[farthest]
        for i, point in enumerate(others):
            gap = _gap(point, picks[-1], rules.p)
            gaps[i] = gap if len(picks) == 1 else min(gap, gaps[i])
    return picks, others


def _move_toward(start: _Point, goal: _Point, fraction: float) -> _Point:
    return tuple(a + fraction * (b - a) for a, b in zip(start, goal, strict=True))


def _cluster_gap(u: _Cluster, v: _Cluster, p: float) -> float:
    smallest = math.inf
    for a in u.representatives:
        for b in v.representatives:
            if (gap := _gap(a, b, p)) < smallest:
                smallest = gap
    return smallest


def _gap(a: _Point, b: _Point, p: float) -> float:
    total = 0.0
    if p == 2:
        for i in range(len(a)):
            total += (a[i] - b[i]) * (a[i] - b[i])
        return total
    if p == 1:
        for i in range(len(a)):
            total += abs(a[i] - b[i])
        return total
    differences = [abs(a[i] - b[i]) for i in range(len(a))]
    largest = max(differences)
    if p == math.inf or largest == 0:
        return largest
    for difference in differences:  # Dividing by the largest keeps any power in range.
        total += math.pow(difference / largest, p)
    return largest * math.pow(total, 1 / p)


def linkage(
    X: ArrayLike,
    *,
    n_representatives: int = 10,
    shrink: float = 0.3,
    metric: str = "euclidean",
    p: float = 2,
    scatter_from: str = "members",
    n_jobs: int | None = -1,
    verbose: bool = False,
) -> Floats:
    """Return what `cure.linkage` does, in quadratic time or worse and on one thread."""
    measure = metric_named(metric, p)
    rules = Rules.checked(n_representatives, shrink, scatter_from, measure.p)
    execution = Execution.from_options(n_jobs, verbose)
    rows = read_all_rows(X, measure)
    transform = Points.from_rows(rows, measure).transform

    copies: dict[_Point, list[int]] = {}
    for row, values in enumerate(measure.embed(rows).tolist()):
        point = tuple(value * transform.factor for value in values)
        copies.setdefault(point, []).append(row)
    merges, nodes = _merge_copies(copies.values(), len(rows))

    live = {
        birth: _new_cluster(birth, len(same), point, [point], rules)
        for birth, (point, same) in enumerate(copies.items())
    }
    with execution.progress("merging", len(live) - 1, "merges") as add_progress:
        for older, younger, gap, size in _cluster(live, rules):
            nodes.append(len(rows) + len(merges))
            merges.append((nodes[older], nodes[younger], gap, size))
            add_progress(1)

    tree = np.array(merges, np.float64).reshape(-1, 4)
    tree[:, 2] = transform.to_heights(tree[:, 2])
    return tree


def _merge_copies(copies: Iterable[list[int]], n_rows: int) -> tuple[list[_Merge], list[int]]:
    """Merge each point's rows in turn. Return the merges, and each point's node in the tree."""
    merges: list[_Merge] = []
    nodes = []
    for node, *repeats in copies:
        for size, row in enumerate(repeats, 2):
            merges.append((node, row, 0.0, size))
            node = n_rows + len(merges) - 1
        nodes.append(node)
    return merges, nodes
