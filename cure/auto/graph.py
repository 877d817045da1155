"""The neighbour graph: each node has weighted edges to its nearest others."""

import math
from functools import cached_property, partial, reduce

import numpy as np

from cure import _core
from cure.auto import constants
from cure.auto.rounding import spread_over_intervals
from cure.space.gaps import distance_of
from cure.space.partitioned import list_near_neighbors
from cure.space.points import Points
from cure.space.searches import NeighborLists
from cure.support.execution import Execution
from cure.support.types import Floats, Labels

_MOST_FOR_A_MEDIAN = 10_000
_NODES_PER_TASK, _MOST_TASKS = 8192, 32
_LEAST_VOLUME = 1e-15  # Far below any edge. A point with no edges then still has a radius.
_RADIUS_RANGE = 2.0**30  # Around 1. It keeps the core's sums within float32.


class Level:
    """The edges among two or more nodes. An edge beyond the distance `longest` weighs 0."""

    def __init__(
        self,
        lists: NeighborLists,
        masses: Floats,
        p: float,
        execution: Execution,
        longest: float = math.inf,
        is_coarse: bool = True,
        fewest_edges: int = 4,  # Fewer would shatter a cluster, unless it is smaller still.
    ) -> None:
        n_nodes = len(masses)
        n_edges = max(fewest_edges, n_nodes // constants.NODES_PER_NEIGHBOR)
        self.edges = _core.Neighborhoods(lists, min(n_edges, max(2, n_nodes // 5)))
        last_gaps = lists.gaps[:, self.edges.weights.shape[1] - 1]
        spacing = max(distance_of(_median(last_gaps), p), np.finfo(float).tiny)
        half = constants.HALF_WEIGHT_LENGTH
        if is_coarse:  # One edge between clusters that touch must outweigh many across a void.
            shortest = distance_of(_median(lists.gaps[:, 0]), p) / spacing
            half = float(np.clip(2 * shortest, 1 / _RADIUS_RANGE**0.5, half))
        lengths = np.empty(n_nodes)
        max_length = min(constants.WIDE, longest / spacing)
        weighing = p, spacing, masses, half, max_length, constants.ONE_SIDED
        execution.map(
            lambda nodes: self.edges.weigh(nodes, lengths, *weighing), split_for_threads(n_nodes)
        )
        self.radii = lengths.clip(1 / _RADIUS_RANGE, _RADIUS_RANGE) / masses


class PointGraph:
    """The first level, whose nodes are at least two points."""

    def __init__(self, points: Points, longest: float, execution: Execution) -> None:
        self.points, self.execution, self.p = points, execution, points.transform.p
        self.coordinates = points.coordinates  # With rounded values spread out.
        self.lists = self._list(self.coordinates)
        nearest = self.lists.neighbors[:, 0]
        spread = spread_over_intervals(self.coordinates, nearest, self.nearest_distance)
        if spread is not None:
            self.coordinates, self.lists = spread, self._list(spread)
        self.dimension = self._estimate_dimension()
        if not self.has_few_dimensions:
            self._separate_loose_points()
        # A point that stands for more rows has heavier edges, and is in a denser place.
        masses = np.sqrt(points.weights / points.weights.mean())
        self._weigh = partial(Level, self.lists, masses, self.p, execution, longest)
        level = self._weigh(is_coarse=False)
        self.edges, self.radii = level.edges, level.radii

    def measure_borders(self, labels: Labels, projections: Floats | None = None) -> Floats:
        """Return each cluster's cut weight, and how far its inner edges span in `projections`."""
        edges = self.edges if projections is None else self._edges_for_evidence
        measure = partial(edges.measure_borders, labels, labels.max() + 1, projections)
        return reduce(np.add, self.execution.map(measure, split_for_threads(len(labels))))

    @cached_property
    def _edges_for_evidence(self) -> _core.Neighborhoods:
        """In few dimensions, a border can pass between a point's few edges just by chance."""
        n_edges = min(constants.EDGES_FOR_EVIDENCE, len(self.points) // 10)
        if not self.has_few_dimensions or n_edges <= self.edges.weights.shape[1]:
            return self.edges
        edges = self._weigh(is_coarse=False, fewest_edges=n_edges).edges
        at_both_ends = np.where(edges.weights < 0, -2 * edges.weights, edges.weights)
        mean_degree = math.fsum(at_both_ends.flat) / len(self.points)
        edges.weights[...] /= mean_degree or 1
        return edges

    @property
    def nearest_distance(self) -> float:
        """The usual distance from a point to its nearest."""
        return distance_of(_median(self.lists.gaps[:, 0]), self.p)

    @property
    def has_few_dimensions(self) -> bool:
        return self.dimension <= constants.FEW_DIMENSIONS

    @cached_property
    def own_volumes(self) -> Floats:
        """The repeats of a row are its first neighbours, so they add to its volume."""
        rows = self.points.weights / self.points.unit
        volumes: Floats = np.maximum(rows - 1, _LEAST_VOLUME) / rows.mean()
        return volumes

    def _list(self, coordinates: Floats) -> NeighborLists:
        return list_near_neighbors(coordinates, constants.NEIGHBORS, self.p, self.execution)

    def _estimate_dimension(self) -> float:
        """Judge the local dimension by how fast distances grow (Levina and Bickel, 2004).

        A list jumps where it leaves a small group, so the slower of two doublings counts.
        """
        gaps = _thin(self.lists.gaps)[:, : max(2, len(self.points) // 8)]
        ranks = sorted({math.ceil(gaps.shape[1] / divisor) for divisor in (4, 2, 1)})
        distances = distance_of(gaps[:, np.subtract(ranks, 1)], self.p).clip(np.finfo(float).tiny)
        with np.errstate(over="ignore"):
            growth = min(np.median(distances[:, 1:] / distances[:, :-1], axis=0), default=2)
        return max(1, 1 / math.log2(max(growth, 1.001)))

    def _separate_loose_points(self) -> None:
        """In many dimensions, a loose cluster's points lie nearer to a tight one than each other.

        With its radius as one more coordinate, each point finds its own kind.
        """
        radii = distance_of(self.lists.gaps[:, -1], self.p)
        is_loose = radii > constants.LOOSE_RADIUS * radii[self.lists.neighbors[:, 0]]
        if is_loose.mean() > constants.MOST_LOOSE:
            self.lists = self._list(np.column_stack([self.coordinates, radii]))


def split_nodes(n_nodes: int, n_ranges: int) -> list[range]:
    n_ranges = min(n_ranges, n_nodes)
    return [range(n_nodes * i // n_ranges, n_nodes * (i + 1) // n_ranges) for i in range(n_ranges)]


def split_for_threads(n_nodes: int) -> list[range]:
    """The ranges do not depend on the threads, so neither do sums over them."""
    return split_nodes(n_nodes, min(_MOST_TASKS, math.ceil(n_nodes / _NODES_PER_TASK)))


def _thin(values: Floats) -> Floats:
    return values[:: 1 + len(values) // _MOST_FOR_A_MEDIAN]


def _median(values: Floats) -> float:
    return float(np.median(_thin(values)))
