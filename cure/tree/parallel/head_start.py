"""Making a tree's early merges slab by slab: in parallel, and still exactly.

Until another cluster meets them, any clusters' merges depend on their own points alone. So if the
slabs' clusters cover each point once, and no two of them would have met, they are those of one
run over all points, and only the order of their merges remains to be found.

Slabs merge up to some height. Two clusters cannot have met if one run made both, or if their points
are farther apart than that height, since representatives lie among the points.

A slab owns the clusters that start in it, up to its seam with the next. Those that start below a
seam and come within the height of it must be the same in the slab above, which they are if they
hold the same points. If they do not, a lower height is tried, at which clusters were smaller, and
failing that the work is thrown away.
"""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cure import _core
from cure.settings import Rules
from cure.space.gaps import distance_of, gap_of
from cure.space.points import Points
from cure.support.execution import Execution
from cure.support.types import Floats, Indices, Labels
from cure.tree.forest import Forest, find_roots
from cure.tree.merging import Clusters, agglomerate
from cure.tree.parallel.pilot import Pilot
from cure.tree.parallel.slabs import Division, Slab, cut_slabs, find_extents

# With fewer points or coordinates, dividing them costs as much as it saves.
_FEWEST_POINTS = 1 << 15
_FEWEST_VALUES = 1 << 16
_ROUNDING = 0.99  # Of a height. Rounding may put a representative just outside its points' box.


class _Survey(NamedTuple):
    """The clusters that a slab has at some height."""

    own_leaves: Labels  # Each leaf's point, or -1 if another slab owns its cluster.
    at_start: Indices  # The points of the clusters at each seam.
    at_end: Indices


def head_start(points: Points, rules: Rules, max_gap: float, execution: Execution) -> Forest | None:
    """Return the forest after as many merges up to `max_gap` as slabs can make, if they can."""
    division = divide(points.coordinates, rules, max_gap, execution)
    return merge_slabs(points, rules, max_gap, division, execution) if division else None


def divide(points: Floats, rules: Rules, max_gap: float, execution: Execution) -> Division | None:
    """Return slabs that are likely to save time, if there are any."""
    if execution.n_threads == 1 or len(points) < _FEWEST_POINTS or points.size < _FEWEST_VALUES:
        return None
    with np.errstate(under="ignore"):
        pilot = Pilot.run(points, rules)
        # Below that height, there are too few merges to repay a restart.
        if not pilot or distance_of(max_gap, rules.p) < pilot.height(0.5):
            return None
        return cut_slabs(points, pilot, execution.n_threads)


def merge_slabs(
    points: Points, rules: Rules, max_gap: float, division: Division, execution: Execution
) -> Forest | None:
    """Return the forest at the last height on which the slabs agree, if there is one."""
    slabs, positions, heights = division

    def gap_at(height: float) -> float:
        return min(max_gap, gap_of(float(height) * _ROUNDING, rules.p))

    def grow(height: float, slab: Slab) -> tuple[Floats, Clusters]:
        clusters = Clusters.of_some_points(points, slab.leaves)
        merges, read = agglomerate(clusters, rules, max_gap=gap_at(height))
        return merges, read()

    grown = execution.map_showing("slabs", partial(grow, heights[-1]), slabs)
    for height in reversed(heights):
        surveys = [
            _survey(slab, _up_to(merges, gap_at(height)), positions, height)
            for slab, (merges, _) in zip(slabs, grown, strict=True)
        ]
        if all(np.array_equal(a.at_end, b.at_start) for a, b in pairwise(surveys)):
            if height != heights[-1]:  # Too rare to keep every stage's clusters for.
                grown = execution.map_showing("slabs", partial(grow, height), slabs)
            return _join(grown, [survey.own_leaves for survey in surveys], len(points))
    return None


def _up_to(merges: Floats, max_gap: float) -> Floats:
    return merges[: np.append(merges[:, 2] > max_gap, True).argmax()]


def _survey(slab: Slab, merges: Floats, positions: Floats, height: float) -> _Survey:
    leaves, start, end = slab
    labels = _core.label_leaves(merges, len(leaves))
    lows, highs = find_extents(positions[leaves], labels)

    def points_at(seam: float) -> Indices:
        return leaves.compress(((lows < seam) & (seam - highs <= height))[labels])

    own_leaves = np.where(((lows >= start) & (lows < end))[labels], leaves.astype(np.int32), -1)
    return _Survey(own_leaves, points_at(start), points_at(end))


def _join(grown: list[tuple[Floats, Clusters]], own_leaves: list[Labels], n_points: int) -> Forest:
    subtrees = [(merges, leaves) for (merges, _), leaves in zip(grown, own_leaves, strict=True)]
    merges, numbers = _core.interleave(subtrees, n_points)
    own_roots = (find_roots(len(leaves), own_merges) for own_merges, leaves in subtrees)
    roots = np.concatenate(list(map(np.take, numbers, own_roots)), dtype=np.intp)
    oldest_first = np.argsort(roots)[np.count_nonzero(roots < 0) :]
    clusters = Clusters.concatenate([clusters for _, clusters in grown]).take(oldest_first)
    return Forest(n_points, merges, clusters, roots[oldest_first])
