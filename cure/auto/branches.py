"""The tree that the links make, and the size and isolation of its branches.

The leaves are ordered so that every branch is a run, with the larger of two siblings first.
Each merge then has a *boundary* between its two runs, and some boundaries cut it into clusters.
"""

from functools import partial

import numpy as np

from cure import _core
from cure.auto.graph import PointGraph, split_for_threads
from cure.auto.levels import Links
from cure.space.gaps import measure_lengths
from cure.support.types import Floats, Indices, Labels, Mask

_N_SAMPLED_MERGES = 12
_N_SAMPLED_POINTS = 32
_FEWEST_ROUNDED_POINTS = 6


class Branches(_core.Layout):
    """Arrays are for each merge. Where they have two columns, those are for its two branches."""

    def __init__(self, graph: PointGraph, links: Links) -> None:
        n_points, weights = len(graph.points), graph.points.weights.astype(float)
        super().__init__(_core.join(links.ends, weights), weights)
        self.links = links
        self.boundaries = self.starts[:, 1] - 1  # The last position of each first branch.

        # Rounding makes repeats. So rows are counted in units of a low quantile of the weights,
        # and no branch counts as narrower than the usual distance to a nearest point.
        unit, least_width = graph.points.unit, float(np.finfo(float).tiny)
        if n_points >= _FEWEST_ROUNDED_POINTS:
            unit = max(unit, np.quantile(weights, 0.1, method="lower"))
            least_width = graph.nearest_distance
        self.rows: Floats = self.weights / unit
        self.n_rows = float(self.weights[-1].sum() / unit)

        # A branch's isolation is its distance from all other points, over that among its own.
        outer, inner = np.empty_like(self.weights), np.empty_like(self.weights)
        measure = partial(self.measure_isolation, graph.lists, graph.p, outer, inner)
        graph.execution.map(measure, split_for_threads(len(outer)))
        self.distances = outer[:, 1]  # From each smaller branch to the rest; 0 if it is large.
        with np.errstate(over="ignore"):
            self.isolation: Floats = np.divide(outer, inner.clip(least_width, out=inner), out=inner)
        if graph.has_few_dimensions:
            for merge in range(len(self.nodes))[-_N_SAMPLED_MERGES:]:
                is_large = self.counts[merge] > graph.lists.gaps.shape[1]
                self.isolation[merge, is_large] = self._sample_isolation(graph, merge)

    def _sample_isolation(self, graph: PointGraph, merge: int) -> float:
        """A large branch's lists stay inside it, so points of both siblings are compared."""
        ranks = np.outer(self.counts[merge], np.arange(_N_SAMPLED_POINTS)) // _N_SAMPLED_POINTS
        first, second = graph.coordinates[self.leaves[self.starts[merge, :, None] + ranks]]
        outer = measure_lengths(first[:, None] - second, graph.p).min()
        width = max(measure_lengths(side - side[::-1], graph.p).max() for side in (first, second))
        return float(outer) / max(float(width) / 2, graph.nearest_distance)

    def label_positions(self, undone: Indices) -> Labels:
        """Label the leaves in their order, with these merges undone."""
        is_start = np.zeros(len(self.leaves), np.int32)
        is_start[self.boundaries[undone] + 1] = 1
        return is_start.cumsum(dtype=np.int32)

    def find_members(self, merges: Indices) -> Mask:
        """Find the points in the smaller branch of any of these merges."""
        starts = self.starts[merges, 1]
        changes = np.zeros(len(self.leaves) + 1, np.int32)
        changes[starts] += 1
        np.subtract.at(changes, starts + self.counts[merges, 1], 1)
        return changes.cumsum(dtype=np.int32)[self.positions] > 0
