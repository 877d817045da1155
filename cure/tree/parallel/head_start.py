"""Making a tree's early merges region by region: in parallel, and still exactly.

Until another cluster meets them, any clusters' merges depend on their own points alone. So if the
regions' clusters cover each point once, and no two of them would have met, they are those of one
run over all points, and only the order of their merges remains to be found.

Two clusters cannot have met if one run made both, or if their points are out of each other's reach,
since representatives lie among the points. A slab answers for the clusters that start in it. Those
that start below a seam and come within reach of it must therefore be the same in the slab above,
which they are if they hold the same points. If they do not, an earlier stage is tried, at which
clusters were smaller, and failing that the work is thrown away.
"""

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
from cure.tree.merging import Clusters, agglomerate_in_stages
from cure.tree.parallel.division import Division, Region, find_extents
from cure.tree.parallel.groups import find_groups
from cure.tree.parallel.pilot import Pilot
from cure.tree.parallel.slabs import cut_slabs

# With fewer points or coordinates, dividing them costs as much as it saves.
_FEWEST_POINTS = 1 << 12
_FEWEST_VALUES = 1 << 16
_ROUNDING = 0.99  # Of a reach. Rounding may put a representative just outside its points' box.


class _Stage(NamedTuple):
    """A region's merges up to some reach, in its own numbering."""

    merges: Floats
    clusters: Clusters
    own_leaves: Labels  # Each leaf's point, or -1 if another region answers for its cluster.
    at_start: Indices  # The points of the clusters at each seam.
    at_end: Indices


def head_start(points: Points, rules: Rules, max_gap: float, execution: Execution) -> Forest | None:
    """Return the forest after as many merges up to `max_gap` as regions can make, if they can."""
    division = divide(points.coordinates, rules, max_gap, execution)
    return merge_regions(points, rules, max_gap, division, execution) if division else None


def divide(points: Floats, rules: Rules, max_gap: float, execution: Execution) -> Division | None:
    """Return regions that are likely to save time, if there are any."""
    if execution.n_threads == 1 or len(points) < _FEWEST_POINTS or points.size < _FEWEST_VALUES:
        return None
    with np.errstate(under="ignore"):
        pilot = Pilot.run(points, rules)
        if distance_of(max_gap, rules.p) < pilot.reach(0.5):  # Too few merges to repay a restart.
            return None
        slabs = cut_slabs(points, pilot, execution.n_threads)
        return slabs or find_groups(points, pilot, execution)


def merge_regions(
    points: Points, rules: Rules, max_gap: float, division: Division, execution: Execution
) -> Forest | None:
    """Return the forest at the last stage on which the regions agree, if there is one."""
    regions, positions, reaches = division
    max_gaps = [min(max_gap, gap_of(float(reach) * _ROUNDING, rules.p)) for reach in reaches]

    def grow(region: Region) -> list[tuple[Floats, Clusters]]:
        return agglomerate_in_stages(
            Clusters.of_some_points(points, region.leaves), rules, max_gaps
        )

    histories = execution.map_showing("regions", grow, regions)
    for index, reach in reversed(list(enumerate(reaches))):
        stages = [
            _survey(region, *history[index], positions, reach)
            for region, history in zip(regions, histories, strict=True)
        ]
        if all(np.array_equal(a.at_end, b.at_start) for a, b in pairwise(stages)):
            histories.clear()  # Frees the other stages.
            return _join(stages, len(points))
    return None


def _survey(
    region: Region, merges: Floats, clusters: Clusters, positions: Floats, reach: float
) -> _Stage:
    leaves, start, end = region
    labels = _core.label_leaves(merges, len(leaves))
    lows, highs = find_extents(positions[leaves], labels)

    def points_at(seam: float) -> Indices:
        return leaves.compress(((lows < seam) & (seam - highs <= reach))[labels])

    own_leaves = np.where(((lows >= start) & (lows < end))[labels], leaves.astype(np.int32), -1)
    return _Stage(merges, clusters, own_leaves, points_at(start), points_at(end))


def _join(stages: list[_Stage], n_points: int) -> Forest:
    merges, numbers = _core.interleave([(s.merges, s.own_leaves) for s in stages], n_points)
    own_roots = (find_roots(len(stage.own_leaves), stage.merges) for stage in stages)
    roots = np.concatenate(list(map(np.take, numbers, own_roots)), dtype=np.intp)
    oldest_first = np.argsort(roots)[np.count_nonzero(roots < 0) :]
    clusters = Clusters.concatenate([stage.clusters for stage in stages]).take(oldest_first)
    return Forest(n_points, merges, clusters, roots[oldest_first])
