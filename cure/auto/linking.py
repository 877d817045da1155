"""The default fit's second pass: one tree over the partial clusters, for every k.

The tree is kept as edges between points, each with a height. Merging along them from the lowest up
gives the dendrogram. So a branch moves up or down the tree by changing one height.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from cure import _core
from cure.auto import constants
from cure.auto.graph import NeighborGraph
from cure.auto.wide_gaps import find_bridges
from cure.support.types import Floats, Indices, Labels, Mask
from cure.tree.labels import cluster_sizes, label_components, measure_sides

# The first pass measures no borders. These stand in, for a split of two rows with one usual edge.
_WITHIN_A_PART = (0.1, 1, 1, 1)


@dataclass(frozen=True, eq=False)
class Tree:
    weights: Floats  # For each point. The rest is for each edge.
    ends: Labels
    heights: Floats  # Positive, without a unit.
    borders: Floats  # Of the two clusters that it joined: the cut, both volumes, the closeness.
    is_stray: Mask  # It leads to a far group of too few rows to be a cluster.

    @cached_property
    def order(self) -> Indices:
        """The edge of each merge."""
        return np.argsort(self.heights, kind="stable")

    @cached_property
    def merges(self) -> Floats:
        merges = _core.join(self.ends.take(self.order, axis=0), self.weights)
        merges[:, 2] = _make_rising(self.heights[self.order])
        return merges

    def cut(self, n_clusters: int) -> Labels:
        return _core.label_leaves(self.merges[: len(self.weights) - n_clusters], len(self.weights))

    def find_twigs(self, min_size: float) -> Mask:
        """Find the edges whose smaller side has less than this weight."""
        is_twig = np.empty(len(self.ends), bool)
        is_twig[self.order] = measure_sides(self.merges, self.weights).min(axis=0) < min_size
        return is_twig

    def find_islands(self, labels: Labels) -> Mask:
        """Find the points of small components that a far larger part of their cluster took in."""
        components = label_components(self.ends[self.borders[:, 0] > 0], len(self.weights))
        sizes = np.bincount(components, self.weights)[components]
        largest = np.zeros(labels.max() + 1)
        np.maximum.at(largest, labels, sizes)
        is_island: Mask = sizes < constants.ISLAND_SHARE * largest[labels]
        return is_island

    def sink(self, is_sunk: Mask) -> Self:
        """Put some edges below all the others."""
        if is_sunk.all() or not is_sunk.any():
            return self
        return self._place(is_sunk, 0, self.heights[~is_sunk].min())

    def raise_above(self, is_raised: Mask, n_clusters: int) -> Self:
        """Put some edges next in line to be cut, after those that leave `n_clusters`."""
        others = np.sort(self.heights[~is_raised])
        if not is_raised.any() or not len(others):
            return self
        bounds = np.concatenate([[2 * others[-1]], others[::-1], [0]])
        return self._place(is_raised, bounds[n_clusters], bounds[n_clusters - 1])

    def _place(self, is_moved: Mask, low: float, high: float) -> Self:
        moved, heights = np.flatnonzero(is_moved), self.heights.copy()
        heights[moved[np.argsort(heights[moved], kind="stable")]] = _spread(len(moved), low, high)
        return replace(self, heights=heights)


def link(graph: NeighborGraph, partial_edges: Labels) -> Tree:
    """Link the partial clusters over the graph, and then bridge whatever it leaves apart."""
    points, n_partial = graph.points, len(partial_edges)
    parts = label_components(partial_edges, len(points))
    link_ends, links = graph.core.link(parts, graph.radii, graph.profile.has_many_columns)
    is_near = ~_spans_a_void(graph, link_ends)
    link_ends, links = link_ends[is_near], links[is_near]
    # A fourth root turns a cost into something like the width of the gap.
    link_heights = _make_rising(np.sqrt(np.sqrt(links[:, 0])))
    heights = np.append(_spread(n_partial, 0, link_heights.min(initial=1)), link_heights)

    components = label_components(parts[link_ends], parts.max() + 1)[parts]
    ends, *bridged, is_stray = _bridge(graph, components, heights.max(initial=1))
    return Tree(
        weights=points.weights.astype(float),
        ends=np.concatenate([partial_edges, link_ends, ends]),
        heights=np.append(heights, bridged[0]),
        borders=np.concatenate([np.tile(_WITHIN_A_PART, (n_partial, 1)), links[:, 1:], bridged[1]]),
        is_stray=np.append(np.zeros(len(heights), bool), is_stray),
    )


def _spans_a_void(graph: NeighborGraph, ends: Labels) -> Mask:
    """Find the edges that exist only because a far group is smaller than a list of neighbours."""
    is_other_end = graph.neighbors[ends] == ends[:, ::-1, None]
    lengths = graph.lengths[ends].max(axis=(1, 2), where=is_other_end, initial=0)
    is_long: Mask = lengths > constants.WIDE_GAP**2 * graph.radii[ends].max(axis=1, initial=1)
    return is_long


def _bridge(
    graph: NeighborGraph, components: Labels, top: float
) -> tuple[Labels, Floats, Floats, Mask]:
    """Return the fields of the edges that join the components, whose own edges reach `top`."""
    points = graph.points
    ends, distances = find_bridges(points, components, graph.execution)
    sizes = cluster_sizes(components, points.weights)
    merges = _core.join(components[ends], sizes, distances)
    order, sides = merges[:, 2].astype(np.intp), measure_sides(merges, sizes)
    ends, lengths, smaller = ends[order], distances[order] / graph.spacing, sides.min(axis=0)

    # Wider gaps are cut first. A lopsided split counts for less, but never against a far wider gap.
    balance = np.sqrt(2 * smaller / sizes.sum()).clip(constants.LEAST_BALANCE)
    heights = top * (1 + np.sqrt(lengths * balance))

    volumes = sides / points.weights.mean()
    closeness = np.minimum(graph.radii[ends].max(axis=1), 1) / lengths
    borders = np.column_stack([np.zeros(len(ends)), *volumes, closeness])
    stray_limit = min(
        constants.STRAY_ROWS * points.unit,
        max(constants.STRAY_SHARE * sizes.max(), 2 * points.unit),
    )
    return ends, heights, borders, smaller < min(stray_limit, sizes.max() / 3)


def _spread(count: int, low: float, high: float) -> Floats:
    return np.linspace(low, high, count + 2)[1:-1]


def _make_rising(heights: Floats) -> Floats:
    """Lift each height above those before it, so that a cut at one height can give any k."""
    least_rise = np.arange(len(heights)) << 24  # On the bits: room for edges to be placed between.
    rising: Indices = np.maximum.accumulate(heights.view(np.int64) - least_rise) + least_rise
    return rising.view(np.float64)
