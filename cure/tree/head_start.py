"""Making a tree's early merges slab by slab: in parallel, and still exactly.

Until another cluster meets them, any clusters' merges depend on their own points alone. So if the
slabs' clusters cover each point once, and no two of them would have met, they are those of one
run over all points, and only the order of their merges remains to be found.

Slabs merge up to some height. Two clusters cannot have met if one run made both, or if their points
are farther apart than that height, since representatives lie among the points.

A slab owns the clusters that start in it, up to its seam with the next. Those that start below a
seam and come within the height of it must be the same in the slab above, which they are if they
hold the same points. If they do not, the work is thrown away.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cure import _core
from cure.settings import Rules
from cure.space.gaps import gap_of
from cure.space.points import Points
from cure.support.execution import Execution
from cure.support.types import Floats, Indices, Labels
from cure.tree.forest import Forest, find_roots
from cure.tree.merging import Clusters, agglomerate
from cure.tree.slabs import Division, Slab, cut_slabs, find_extents

_ROUNDING = 0.99  # Of a height. Rounding may put a representative just outside its points' box.


class _Grown(NamedTuple):
    """A slab after its merges."""

    merges: Floats
    clusters: Clusters
    own_leaves: Labels  # Each leaf's point, or -1 if another slab owns its cluster.
    at_start: Indices  # The points of the clusters at each seam.
    at_end: Indices


def head_start(points: Points, rules: Rules, max_gap: float, execution: Execution) -> Forest:
    """Return the forest after as many merges up to `max_gap` as slabs can make, perhaps none."""
    with np.errstate(under="ignore"):
        division = cut_slabs(points.coordinates, rules, execution.n_threads)
    forest = division and merge_slabs(points, rules, max_gap, division, execution)
    return forest or Forest.of_points(points)


def merge_slabs(
    points: Points, rules: Rules, max_gap: float, division: Division, execution: Execution
) -> Forest | None:
    """Return None if the slabs disagree at a seam."""
    slabs, positions, height = division
    max_gap = min(max_gap, gap_of(float(height) * _ROUNDING, rules.p))

    def grow(slab: Slab) -> _Grown:
        leaves, start, end = slab
        merges, read = agglomerate(Clusters.of_some_points(points, leaves), rules, max_gap=max_gap)
        labels = _core.label_leaves(merges, len(leaves))
        lows, highs = find_extents(positions[leaves], labels)

        def points_at(seam: float) -> Indices:
            return leaves.compress(((lows < seam) & (seam - highs <= height))[labels])

        own_leaves = np.where(((lows >= start) & (lows < end))[labels], leaves.astype(np.int32), -1)
        return _Grown(merges, read(), own_leaves, points_at(start), points_at(end))

    grown = execution.map_showing("slabs", grow, slabs)
    agree = all(np.array_equal(a.at_end, b.at_start) for a, b in pairwise(grown))
    return _join(grown, len(points)) if agree else None


def _join(grown: list[_Grown], n_points: int) -> Forest:
    subtrees = [(slab.merges, slab.own_leaves) for slab in grown]
    merges, numbers = _core.interleave(subtrees, n_points)
    own_roots = (find_roots(len(leaves), own_merges) for own_merges, leaves in subtrees)
    roots = np.concatenate(list(map(np.take, numbers, own_roots)), dtype=np.intp)
    oldest_first = np.argsort(roots)[np.count_nonzero(roots < 0) :]
    clusters = Clusters.concatenate([slab.clusters for slab in grown]).take(oldest_first)
    return Forest(n_points, merges, clusters, roots[oldest_first])
