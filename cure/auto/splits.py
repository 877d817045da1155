"""The tree of the links, read from the top: in which order its merges are undone.

The leaves stand in a row in which every branch is a run. Each merge then has a *boundary*, between
its two runs, and undoing some merges cuts the row into clusters. Outlier phase 2 is here too: a
merge whose smaller branch is a *twig*, too small to be a cluster, comes after all the real *splits*.
"""

import numpy as np

from cure import _core
from cure.auto import constants
from cure.auto.graph import PointGraph
from cure.auto.levels import Links
from cure.support.types import Floats, Indices, Labels, Mask

_FEWEST_POINTS_FOR_A_STEP = constants.FEWEST_STEPS
_MOST_FAR_GROUPS = 1000
_TIER_FACTORS = 2.0 ** np.arange(-750, 751, 250)  # Each outweighs any difference of strengths.


class Splits:
    """Arrays for each merge have the larger branch in column 0, where they have columns."""

    def __init__(self, graph: PointGraph, links: Links, min_size: float | None) -> None:
        points, n_points = graph.points, len(graph.points)
        weights = points.weights.astype(float)
        merges = _core.join(links.ends, weights)
        branches, sizes = merges[:, :2].astype(np.intp), np.append(weights, merges[:, 3])
        is_swapped = sizes[branches[:, 0]] < sizes[branches[:, 1]]
        merges[:, :2] = branches = np.where(is_swapped[:, None], branches[:, ::-1], branches)
        self.rows: Floats = sizes[branches] / points.unit
        self.links = links

        spans = _core.lay_out(merges)
        self.positions = spans[:n_points, 0]  # Of each point in the row.
        self.leaves = np.empty(n_points, np.int32)
        self.leaves[self.positions] = np.arange(n_points)
        self._smaller_spans = spans.take(branches[:, 1], axis=0)

        outer, inner = _core.measure_isolation(spans, self.leaves, graph.lists, graph.p)
        # Repeats have no width, but among many points they may be rounded values one step apart.
        least_width = graph.step if n_points >= _FEWEST_POINTS_FOR_A_STEP else np.finfo(float).tiny
        with np.errstate(over="ignore"):
            self.isolation: Floats = (outer / np.maximum(inner, least_width))[branches]
        self.distances = outer[branches[:, 1]]  # From a small second branch to any other point.

        self.is_split = sizes[branches[:, 1]] >= min_size if min_size else ~self._find_twigs()
        # A large cluster is split before a small one, and far groups before any of them.
        self.weaknesses = merges[:, 3] / links.strengths
        tiers = self._find_tiers(graph)
        self.keys = _TIER_FACTORS[tiers] / self.weaknesses
        self.sides = _core.pass_down(merges, self.is_split.view(np.uint8), self.keys)
        splits = np.flatnonzero(self.is_split)[::-1]
        self.splits = splits[np.argsort(self.keys[splits], kind="stable")]
        self.order = np.append(self.splits, np.flatnonzero(~self.is_split)[::-1])
        self.numbers_of_far_groups = 2 + np.flatnonzero(np.diff(tiers[self.splits]) > 0)
        self.branches = branches

    def _find_twigs(self) -> Mask:
        larger, smaller = self.rows.T
        limit = np.clip(larger / constants.TWIG_RATIO, constants.FEWEST_ROWS, constants.TWIG_ROWS)
        is_group = (smaller > constants.FEWEST_ROWS) & (self.isolation[:, 1] > constants.WIDE / 2)
        is_twig: Mask = (smaller < limit) & ~is_group
        return is_twig

    def _find_tiers(self, graph: PointGraph) -> Indices:
        """Count for each split the sharp drops that the distances across splits make down to its own.

        Groups that are far apart only meet at the last levels, where strengths say little. But
        the distance between two of them is many times that across any split within one.
        """
        top = np.flatnonzero(self.is_split)[-_MOST_FAR_GROUPS:]
        first, second = graph.coordinates[self.links.ends[top].T]
        distances = np.linalg.norm(first - second, axis=1)
        order = np.argsort(-distances, kind="stable")
        is_drop = distances[order[:-1]] > constants.SHARP_DROP * distances[order[1:]]
        tiers = np.full(len(self.is_split), np.count_nonzero(is_drop))
        tiers[top[order]] = np.append(0, is_drop.cumsum())[: len(top)]
        return tiers.clip(max=len(_TIER_FACTORS) - 1)

    @property
    def boundaries(self) -> Labels:
        """For each merge, the position of the last leaf before its boundary."""
        return self._smaller_spans[:, 0] - 1

    def cut(self, n_clusters: int) -> Labels:
        is_start = np.zeros(len(self.leaves), np.int32)
        is_start[self.boundaries[self.order[: n_clusters - 1]] + 1] = 1
        return is_start.cumsum(dtype=np.int32)[self.positions]

    def list_shed_twigs(self, n_clusters: int) -> Indices:
        """Return the twigs that would have been clusters at this cut, had they been larger."""
        later = self.order[n_clusters - 1 :]
        next_key = self.keys[later[self.is_split[later]]].min(initial=np.inf)
        is_outermost = self.sides[later] >= -1
        return later[~self.is_split[later] & is_outermost & (self.keys[later] < next_key)]

    def find_members(self, twigs: Indices) -> Mask:
        starts, counts = self._smaller_spans[twigs].T
        changes = np.zeros(len(self.leaves) + 1, np.int32)
        changes[starts] += 1
        changes[starts + counts] -= 1
        return changes.cumsum(dtype=np.int32)[self.positions] > 0

    def promote(self, twigs: Indices, n_clusters: int) -> None:
        """Make some twigs the next to split off, after the splits that leave `n_clusters`."""
        others = self.order[~np.isin(self.order, twigs)]
        self.order = np.insert(others, n_clusters - 1, twigs)
