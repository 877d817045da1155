"""How densely the sample's points are surrounded."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cure.space.gaps import distance_of
from cure.space.neighbors import NeighborLists, list_neighbors
from cure.space.points import Points
from cure.support.execution import Execution
from cure.support.types import Floats, Labels, Mask

_MOST_NEIGHBORS = 10
_MOST_NEIGHBORS_ON_A_LINE = 16  # There, one chance gap between fewer would cut a cluster in two.
_SPARSE_DENSITY = 1 / 12  # Of the usual density in the point's cluster.
_ABRUPT_RADIUS = 1.3  # Times the neighbours' radii.


@dataclass
class Neighborhoods:
    """The nearest other points of each of at least two points, found on first use."""

    points: Points
    n_clusters: int
    execution: Execution

    @cached_property
    def lists(self) -> NeighborLists:
        is_line = self.points.coordinates.shape[1] == 1
        most = _MOST_NEIGHBORS_ON_A_LINE if is_line else _MOST_NEIGHBORS
        # In tiny data, a full neighbourhood would span several clusters.
        length = min(most, max(2, len(self.points) // (2 * self.n_clusters)))
        return list_neighbors(
            self.points.coordinates, length, self.points.transform.p, self.execution
        )

    @cached_property
    def distances(self) -> Floats:
        return distance_of(self.lists.gaps, self.points.transform.p)

    @cached_property
    def radii(self) -> Floats:
        """How far each point must look to see as many more rows as it has listed neighbours.

        Its own repeats count, but it always looks as far as one other point.
        """
        neighbors, distances = self.lists.neighbors, self.distances
        weights = self.points.weights
        if len(weights) == len(self.points.of_row):
            return distances[:, -1]
        rows_seen = weights[:, None] + np.cumsum(weights[neighbors], axis=1)
        enough = (rows_seen > neighbors.shape[1]).argmax(axis=1, keepdims=True)
        return np.take_along_axis(distances, enough, axis=1)[:, 0]

    @cached_property
    def radii_around(self) -> Floats:
        """The mean radius of each point's neighbours."""
        around: Floats = self.radii[self.lists.neighbors].mean(axis=1)
        return around

    def usual_radii(self, labels: Labels) -> Floats:
        """Return for each point the median radius among the points with its label."""
        counts = np.bincount(labels + 1)
        middles = np.cumsum(counts) - counts // 2 - 1
        return self.radii[np.lexsort((self.radii, labels))[middles]][labels + 1]

    def find_sparse(self, labels: Labels) -> Mask:
        """Find the points that are too thinly surrounded to belong with their cluster.

        A cluster's tail thins out gradually and gets more leeway than noise beside a sharp edge.
        """
        dimensions = min(2, self.points.coordinates.shape[1])
        radii, usual = self.radii, self.usual_radii(labels)
        sparse_radii = usual * _SPARSE_DENSITY ** (-1 / dimensions)
        is_remote = np.maximum(radii, self.radii_around) > sparse_radii
        is_abrupt = (radii > 2 * usual) & (radii > _ABRUPT_RADIUS * self.radii_around)
        # Half of each cluster always stays, and so does a much repeated row.
        is_lonely = (radii > usual) & (self.points.weights <= _MOST_NEIGHBORS)
        is_sparse: Mask = is_lonely & (is_remote | is_abrupt)
        return is_sparse
