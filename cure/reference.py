"""The paper's procedure in plain Python: the definition that the core must match bit for bit.

`_cluster` and `_merge` follow the two procedures of Guha, Rastogi and Shim (SIGMOD 1998), with a
scan where they search a k-d tree. The paper leaves ties and rounding open. Here they are fixed:

- Identical rows (-0 equals 0) merge first, at height 0, and then are one weighted point.
- Points are aged by first appearance. A merged cluster is younger than all before it.
- Distances are compared as gaps: squared for p = 2, and plain otherwise.
- Pairs merge in order of (gap, birth of the younger cluster, birth of the older cluster).
- Of equally far members, the one with the lexicographically lowest coordinates is picked.
- Arithmetic is float64, exactly as written. `sum` and NumPy would round differently.
"""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cure.io.arrays import read_all_rows
from cure.settings import Rules
from cure.space.metrics import metric_named
from cure.space.points import Points
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats
from cure.tree.merging import Clusters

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


class _Heap:
    """The live clusters, ordered by the pair that each forms with its closest cluster.

    heapq cannot move or delete an entry. An outdated one does no harm: a pair's gap never changes,
    and pairs with a deleted cluster are dropped when they reach the top.
    """

    def __init__(self) -> None:
        self._live: dict[int, _Cluster] = {}
        self._entries: list[tuple[float, int, int]] = []

    def __len__(self) -> int:
        return len(self._live)

    def __iter__(self) -> Iterator[_Cluster]:
        """Yield the clusters, oldest first."""
        return iter(self._live.values())

    def insert(self, u: _Cluster) -> None:
        self._live[u.birth] = u
        self.relocate(u)

    def relocate(self, u: _Cluster) -> None:
        heapq.heappush(self._entries, (u.gap, max(u.birth, u.closest), min(u.birth, u.closest)))

    def delete(self, u: _Cluster) -> None:
        del self._live[u.birth]

    def closest_pair(self) -> tuple[float, _Cluster, _Cluster]:
        while True:
            gap, younger, older = self._entries[0]
            if older in self._live and younger in self._live:
                return gap, self._live[older], self._live[younger]
            heapq.heappop(self._entries)


def _cluster(
    clusters: list[_Cluster], rules: Rules, n_clusters: int, max_gap: float, heap: _Heap
) -> Iterator[_Merge]:
    """Yield the merges. The clusters that are left stay in the heap, which starts empty."""
    for u in clusters:
        _find_closest(u, clusters, rules.p)
        heap.insert(u)

    birth = len(clusters)
    while len(heap) > n_clusters:
        least_gap, u, v = heap.closest_pair()
        if least_gap > max_gap:
            return
        heap.delete(u)
        heap.delete(v)
        w = _merge(u, v, birth, rules)
        birth += 1
        for x in heap:
            gap = _cluster_gap(w, x, rules.p)
            if gap < w.gap:
                w.closest, w.gap = x.birth, gap
            if gap < x.gap:  # As the youngest cluster, w loses every tie.
                x.closest, x.gap = w.birth, gap
                heap.relocate(x)
            elif x.closest in (u.birth, v.birth):
                _find_closest(x, [*heap, w], rules.p)
                heap.relocate(x)
        heap.insert(w)
        yield u.birth, v.birth, least_gap, w.size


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


def _move_toward(start: _Point, goal: _Point, share: float) -> _Point:
    return tuple(a + share * (b - a) for a, b in zip(start, goal, strict=True))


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


def agglomerate(
    clusters: Clusters,
    rules: Rules,
    n_clusters: int = 1,
    max_gap: float = math.inf,
    execution: Execution = SERIAL,
) -> tuple[Floats, Callable[[], Clusters]]:
    """Do what `cure.tree.merging.agglomerate` does, on one thread."""
    heap, merges = _Heap(), []
    with execution.progress("merging", max(0, len(clusters) - n_clusters), "merges") as add:
        for merge in _cluster(_unpack(clusters, rules), rules, n_clusters, max_gap, heap):
            merges.append(merge)
            add(1)
    return _as_matrix(merges), lambda: _pack(list(heap))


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
    scaling = Points.from_rows(rows, measure)

    copies: dict[_Point, list[int]] = {}
    for row, values in enumerate(measure.embed(rows).tolist()):
        copies.setdefault(tuple(value * scaling.transform.factor for value in values), []).append(
            row
        )
    merges, nodes = _merge_copies(copies.values(), len(rows))

    weights = np.array([len(same) for same in copies.values()], np.int32)
    points = Clusters.of_points(np.array(list(copies)), weights)
    for older, younger, gap, size in agglomerate(points, rules, execution=execution)[0].tolist():
        nodes.append(len(rows) + len(merges))
        merges.append((nodes[int(older)], nodes[int(younger)], gap, size))

    tree = _as_matrix(merges)
    tree[:, 2] = scaling.transform.to_heights(tree[:, 2])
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


def _unpack(clusters: Clusters, rules: Rules) -> list[_Cluster]:
    all_members = map(tuple, clusters.members.tolist())
    unpacked = []
    for birth, mean in enumerate(clusters.means.tolist()):
        members = list(islice(all_members, int(clusters.n_members[birth])))
        size = int(clusters.sizes[birth])
        unpacked.append(_new_cluster(birth, size, tuple(mean), members, rules))
    return unpacked


def _pack(clusters: list[_Cluster]) -> Clusters:
    return Clusters(
        sizes=np.array([u.size for u in clusters], np.int32),
        means=np.array([u.mean for u in clusters]),
        n_members=np.array([len(u.members) for u in clusters], np.int32),
        members=np.array([point for u in clusters for point in u.members]),
    )


def _as_matrix(merges: list[_Merge]) -> Floats:
    return np.array(merges, np.float64).reshape(-1, 4)
