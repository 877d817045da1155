"""How far apart the points of each cluster stand, for the outlier score.

Near-repeats of a row, or rows crowded onto a line by a column that is mostly zero, would make the
spacing look far finer than that of the next new row. So such crowds are thinned out first.
"""

import numpy as np

from cure import _core
from cure.space.gaps import distance_of
from cure.space.partitioned import list_near_neighbors
from cure.space.points import Points
from cure.space.searches import NeighborLists
from cure.support.execution import Execution
from cure.support.types import Floats, Indices, Labels, Mask
from cure.tree.clustering import GraphFit

_N_NEIGHBORS = 16  # Fewer give noisy radii; more blur a cluster's edge into the noise around it.
_SHORTEST = 2.0**-511  # The square of a shorter distance underflows.
_CROWDED = 4  # Points this many times nearer than expected are near-repeats. Few are by chance.
_WORTH_THINNING = 1 / 3  # Of a cluster's points. Chance alone makes fewer, even on a line.


class Spacing:
    """Labelled points in random order, each with its nearest others."""

    def __init__(self, lists: NeighborLists, labels: Labels, p: float) -> None:
        self.labels, self.neighbors = labels, lists.neighbors
        self.distances = distance_of(lists.gaps, p).clip(_SHORTEST)
        self.cluster_sizes = np.bincount(labels)[labels]
        # A neighbourhood holds under half of its cluster, or it would reach other clusters.
        lengths = np.clip((self.cluster_sizes - 1) // 2, 1, self.neighbors.shape[1])
        last = np.arange(len(labels)), lengths - 1
        self.radii: Floats = self.distances[last]
        self.radii_around: Floats = self.radii[self.neighbors].cumsum(axis=1)[last] / lengths
        # A smaller neighbourhood understates the room around it. The factor is at most 2.
        self.allowances: Floats = np.sqrt(np.sqrt(_N_NEIGHBORS / lengths))
        # It may also be tight by chance, so the usual radius fills in for the neighbours it lacks.
        self.least_radii: Floats = (1 - lengths / _N_NEIGHBORS) * np.median(self.radii)

        # The graph joins each point to its earlier neighbours in the same cluster.
        is_same_cluster = labels[self.neighbors] == labels[:, None]
        own = np.arange(len(labels), dtype=np.int32)[:, None]
        self._earlier = np.where(is_same_cluster, self.neighbors, own).clip(max=own)
        self._components = _core.number_chains(self._earlier.T.copy())

    def find_islands(self, largest_fraction: float) -> Mask:
        """Find the graph's components that fill a neighbourhood, but are small in their cluster."""
        sizes = np.bincount(self._components)[self._components]
        return (sizes > _N_NEIGHBORS) & (sizes < largest_fraction * self.cluster_sizes)

    def group_near_repeats(self, resolutions: Floats) -> Labels:
        """Return each point's group, numbered by first point."""
        own, earlier = np.arange(len(self.labels), dtype=np.int32), self._earlier
        # A few repeats show as a jump in the distances within a neighbourhood.
        nearer, farther = self.distances[:, :-1], self.distances[:, 1:]
        is_jump = (farther > _CROWDED * nearer) & (farther <= self.radii[:, None])
        limits = np.maximum(resolutions, nearer.max(axis=1, where=is_jump, initial=0))
        originals = np.where(self.distances <= limits[:, None], earlier, own[:, None]).min(axis=1)
        originals = np.where(self._are_many(originals < own), originals, own)

        # More repeats fill the neighbourhood, so the graph falls into islands.
        is_island = self.find_islands(1 / _N_NEIGHBORS) & ~is_jump.any(axis=1)
        is_island &= self._are_many(is_island)
        firsts = np.unique(self._components, return_index=True)[1]
        originals[is_island] = firsts[self._components[is_island]]
        return _core.number_chains(originals[None])

    def _are_many(self, is_counted: Mask) -> Mask:
        counts = np.bincount(self.labels, is_counted)[self.labels]
        return counts > _WORTH_THINNING * self.cluster_sizes


def measure_spacing(
    points: Points,
    labels: Labels,
    chosen: Indices,
    graph_fit: GraphFit | None,
    execution: Execution,
) -> tuple[Spacing, Indices, Floats]:
    """Thin the chosen points out. Return also those left, and how many rows each stands for."""
    counts, p = points.weights[chosen] / points.unit, points.transform.p
    resolutions = _find_resolutions(points.coordinates[chosen], labels[chosen])
    while True:
        spacing = Spacing(_list_among(points, chosen, graph_fit, execution), labels[chosen], p)
        groups = spacing.group_near_repeats(resolutions)
        firsts = np.unique(groups, return_index=True)[1]
        if len(firsts) == len(chosen):
            return spacing, chosen, counts
        chosen, resolutions = chosen[firsts], resolutions[firsts]
        counts = np.bincount(groups, counts).astype(float)


def _list_among(
    points: Points, chosen: Indices, graph_fit: GraphFit | None, execution: Execution
) -> NeighborLists:
    """The fit's own lists serve if all points are chosen."""
    coordinates, p = points.coordinates[chosen], points.transform.p
    if len(chosen) == 1:  # A lone point is its own neighbour, and leaves no room around it.
        return NeighborLists(np.zeros((1, 1), np.int32), np.zeros((1, 1)))
    if not graph_fit or not len(chosen) == len(points) == len(graph_fit.lists.gaps):
        return list_near_neighbors(coordinates, _N_NEIGHBORS, p, execution)
    leaves = graph_fit.leaf_of_point[chosen]
    neighbors, gaps = graph_fit.lists.take(leaves)
    lists = NeighborLists(np.argsort(leaves).astype(np.int32)[neighbors], gaps)
    starts = np.arange(len(chosen) + 1, dtype=np.int32)
    _core.measure_lists(lists, coordinates, starts, p, range(len(chosen)))  # Undoes any adjusting.
    return lists


def _find_resolutions(coordinates: Floats, labels: Labels) -> Floats:
    """Return half the spacing that each point's cluster would have if it filled a square."""
    by_cluster = np.argsort(labels, kind="stable")
    steps = np.zeros(len(labels))  # Between random pairs, since the points are in random order.
    steps[by_cluster[1:]] = abs(np.diff(coordinates[by_cluster], axis=0)).max(axis=1)
    widths = cluster_quantiles(steps, labels, 0.5)
    resolutions: Floats = widths / np.sqrt(np.bincount(labels)[labels]) / 2
    return resolutions


def cluster_quantiles(values: Floats, labels: Labels, fraction: float | Floats) -> Floats:
    """Return for each point a quantile of its cluster's values; of two candidates, the lower."""
    sizes = np.bincount(labels)
    places = np.cumsum(sizes) - sizes + (fraction * (sizes - 1)).astype(np.int64)
    quantiles: Floats = values[np.lexsort((values, labels))[places[labels]]]
    return quantiles
