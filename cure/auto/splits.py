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

_MOST_FAR_GROUPS = 1000
_MOST_SAMPLED_MERGES, _SAMPLED_POINTS = 12, 32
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
        # Among many points, repeats that nearly all of them share say nothing, and may be rounding.
        has_many = n_points >= constants.FEWEST_STEPS
        unit = (
            max(points.unit, np.quantile(weights, 0.1, method="lower")) if has_many else points.unit
        )
        self.rows: Floats = sizes[branches] / unit
        self.n_rows = float(sizes[-1] / unit)
        self.links = links

        spans = _core.lay_out(merges)
        self.positions = spans[:n_points, 0]  # Of each point in the row.
        self.leaves = np.empty(n_points, np.int32)
        self.leaves[self.positions] = np.arange(n_points)
        self._starts = spans[n_points:, 0]
        self._smaller_spans = spans.take(branches[:, 1], axis=0)

        outer, inner = _core.measure_isolation(spans, self.leaves, graph.lists, graph.p)
        least_width = graph.step if has_many else np.finfo(float).tiny
        with np.errstate(over="ignore"):
            self.isolation: Floats = (outer / np.maximum(inner, least_width))[branches]
        self.distances = outer[branches[:, 1]]  # From a small second branch to any other point.

        if graph.has_few_dimensions:
            self._measure_last_isolations(graph, spans[branches[-_MOST_SAMPLED_MERGES:]])

        self.is_split = sizes[branches[:, 1]] >= min_size if min_size else ~self._find_twigs()
        self.branches = branches

        # A large cluster is split before a small one, and far groups before any of them.
        self.weaknesses = merges[:, 3] * np.sqrt(merges[:, 3]) / links.strengths
        is_isolated = np.maximum(*self.isolation.T) > constants.FAR
        self._is_apart = is_isolated | (links.strengths < constants.SLIGHT_STRENGTH)
        self.widths = self._measure_widths(graph)
        tiers = self._find_tiers()
        self.keys = _TIER_FACTORS[tiers] / self.weaknesses
        self.sides = _core.pass_down(merges, self.is_split.view(np.uint8), self.keys)
        splits = np.flatnonzero(self.is_split)[::-1]
        self.splits = splits[np.argsort(self.keys[splits], kind="stable")]
        self.numbers_of_far_groups = 1 + np.bincount(tiers[splits]).cumsum()[: tiers.max()]
        self._is_far = np.zeros_like(self.is_split)
        self.order = np.append(self.splits, np.flatnonzero(~self.is_split)[::-1])

    def _measure_last_isolations(self, graph: PointGraph, spans: Labels) -> None:
        """Judge large branches by some of their points, since strengths say little of a void's width."""
        starts, counts = spans[..., :1].astype(np.int64), spans[..., 1:].astype(np.int64)
        positions = starts + np.arange(_SAMPLED_POINTS) * counts // _SAMPLED_POINTS
        for merge, chosen in enumerate(self.leaves[positions], len(self.rows) - len(spans)):
            first, second = graph.coordinates[chosen]
            outer = np.linalg.norm(first[:, None] - second, axis=2).min()
            inner = max(np.linalg.norm(side - side[::-1], axis=1).max() for side in (first, second))
            is_large = counts[merge - len(self.rows), :, 0] > graph.lists.gaps.shape[1]
            self.isolation[merge, is_large] = outer / max(inner / 2, graph.step)

    def _find_twigs(self) -> Mask:
        larger, smaller = self.rows.T
        limit = np.clip(larger / constants.TWIG_RATIO, constants.FEWEST_ROWS, constants.TWIG_ROWS)
        is_group = (smaller > constants.FEWEST_ROWS) & (self.isolation[:, 1] > constants.FAR)
        is_twig: Mask = (smaller < limit) & ~is_group
        return is_twig

    def _measure_widths(self, graph: PointGraph) -> Floats:
        """Return for the last splits the distance between a point of each branch, and else 0."""
        last = np.flatnonzero(self.is_split)[-_MOST_FAR_GROUPS:]
        first, second = graph.coordinates[self.links.ends[last].T]
        widths = np.zeros(len(self.is_split))
        widths[last] = np.linalg.norm(first - second, axis=1)
        return widths

    def _find_tiers(self) -> Indices:
        """Count for each merge the sharp drops that the widths of the splits make, down to its own.

        Groups that lie far apart only meet at the last levels, whose strengths are all slight and say little.
        But each split between them is many times as wide as any within one.
        """
        widest = np.flatnonzero(self.widths)
        widest = widest[np.argsort(-self.widths[widest], kind="stable")]
        widths = self.widths[widest]
        # The widths also drop where the splits of a sparse cluster end, but those are well joined.
        are_apart = 2 * self._is_apart[widest].cumsum() > np.arange(len(widest))
        is_drop = (widths[:-1] > constants.FAR * widths[1:]) & are_apart[:-1]
        drops = np.flatnonzero(is_drop)[: len(_TIER_FACTORS) - 1]
        tiers = np.full(len(self.widths), len(drops))
        tiers[widest] = np.searchsorted(drops, np.arange(len(widest)))
        return tiers

    @property
    def boundaries(self) -> Labels:
        """For each merge, the position of the last leaf before its boundary."""
        return self._smaller_spans[:, 0] - 1

    def cut(self, n_clusters: int) -> Labels:
        return self._cut_row(n_clusters)[self.positions]

    def _cut_row(self, n_clusters: int) -> Labels:
        is_start = np.zeros(len(self.leaves), np.int32)
        is_start[self.boundaries[self.order[: n_clusters - 1]] + 1] = 1
        return is_start.cumsum(dtype=np.int32)

    def list_shed_twigs(self, n_clusters: int) -> Indices:
        """Return the twigs that join several clusters, or would be one had they been larger."""
        later = self.order[n_clusters - 1 :]
        next_key = self.keys[later[self.is_split[later]][:1]].max(initial=0)
        twigs = later[~self.is_split[later] & (self.sides[later] >= -1)]
        runs = self._cut_row(n_clusters)
        joins_several = runs[self._starts[twigs]] != runs[self.boundaries[twigs]]
        return twigs[joins_several | self._is_far[twigs] | (self.keys[twigs] < next_key)]

    def find_members(self, twigs: Indices) -> Mask:
        starts, counts = self._smaller_spans[twigs].T
        changes = np.zeros(len(self.leaves) + 1, np.int32)
        changes[starts] += 1
        changes[starts + counts] -= 1
        return changes.cumsum(dtype=np.int32)[self.positions] > 0

    def promote_far_twigs(self, n_clusters: int, least_width: float) -> None:
        """Let the twigs that lie far from these clusters be the next to split off, farthest first."""
        inner = self.splits[n_clusters - 1 :]
        width = self.widths[inner[~self._is_apart[inner]]].max(initial=least_width)
        is_far = self._is_far = ~self.is_split & (self.distances > constants.FAR * width)
        far = np.flatnonzero(is_far)
        far = far[np.argsort(-self.distances[far], kind="stable")]
        n_first = max([n_clusters, *self.numbers_of_far_groups[:1]]) - 1
        self.order = np.insert(self.order[~is_far[self.order]], n_first, far)
