"""Making a tree's early merges region by region: in parallel, and still exactly.

A cluster's merges depend on its own points alone, for as long as no other cluster meets it. So if
the regions' clusters cover each point once, and no two of them would have met, they are those of
one run over all points, and only the order of their merges remains to be found.

Two clusters cannot have met if one run made both, or if their points are out of reach of each
other, since representatives lie among the points. Both of its slabs must therefore agree on every
cluster that comes within reach of a seam. If they do not, an earlier stage is tried, at which
clusters were smaller, and failing that the work is thrown away.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cure import _core
from cure.arrays import Floats, Indices, Labels
from cure.clusters import Clusters, Rules, agglomerate_in_stages
from cure.execution import Execution
from cure.forest import Forest, find_roots
from cure.points import Points
from cure.regions import Division, Region, divide, find_extents

_ROUNDING = 0.99  # Of a reach. Rounding may put a representative just outside its points' box.


class Claim(NamedTuple):
    """A region's merges and clusters, and which of them it answers for."""

    merges: Floats
    clusters: Clusters
    nodes: Labels  # Each node's number in the whole tree, or -1. At first, only the leaves'.
    roots: Indices  # The node of each of `clusters`.
    at_start: Indices  # The points of the clusters at a seam. The same points make the same ones.
    at_end: Indices


def head_start(points: Points, rules: Rules, max_gap: float, execution: Execution) -> Forest | None:
    """Return the forest after as many merges up to `max_gap` as regions can make, if they can."""
    division = divide(points.coordinates, rules, execution)
    return merge_regions(points, rules, max_gap, division, execution) if division else None


def merge_regions(
    points: Points, rules: Rules, max_gap: float, division: Division, execution: Execution
) -> Forest | None:
    """Return the forest at the last stage on which the regions agree, if there is one."""
    max_gaps = [min(max_gap, rules.gap_of(reach * _ROUNDING)) for reach in division.reaches]

    def grow(region: Region) -> list[tuple[Floats, Clusters]]:
        return agglomerate_in_stages(
            Forest.of_some_points(points, region.leaves).clusters, rules, max_gaps
        )

    histories = execution.map(grow, division.regions, "regions")
    for reach in reversed(division.reaches):
        claims = [
            _claim(region, *history.pop(), division.positions, reach)
            for region, history in zip(division.regions, histories, strict=True)
        ]
        if all(np.array_equal(a.at_end, b.at_start) for a, b in pairwise(claims)):
            histories.clear()
            return _join(claims, len(points))
    return None


def _claim(
    region: Region, merges: Floats, clusters: Clusters, positions: Floats, reach: float
) -> Claim:
    leaves, start, end = region
    node_labels = _core.label_nodes(merges, len(leaves))
    labels = node_labels[: len(leaves)]
    lows, highs = find_extents(positions[leaves], labels)

    def points_at(seam: float) -> Indices:
        return leaves.compress(((lows < seam) & (seam - highs <= reach))[labels])

    nodes = np.empty_like(node_labels)
    nodes[: len(leaves)] = np.where(((lows >= start) & (lows < end))[labels], leaves, -1)
    roots = find_roots(len(leaves), merges)
    return Claim(merges, clusters, nodes, roots, points_at(start), points_at(end))


def _join(claims: list[Claim], n_points: int) -> Forest:
    merges = _core.interleave(claims, n_points)
    roots = np.concatenate([claim.nodes[claim.roots] for claim in claims], dtype=np.intp)
    oldest_first = np.argsort(roots)[np.count_nonzero(roots < 0) :]
    clusters = Clusters.concatenate([claim.clusters for claim in claims]).take(oldest_first)
    return Forest(n_points, merges, clusters, roots[oldest_first])
