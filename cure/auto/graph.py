"""The neighbour graph of the sample."""

import math
from functools import cached_property

import numpy as np

from cure import _core
from cure.auto import constants
from cure.auto.wide_gaps import split_at_wide_gaps
from cure.space.gaps import distance_of
from cure.space.neighbors import list_neighbors
from cure.space.points import Points
from cure.support.execution import Execution
from cure.support.types import Floats, Labels

_RADIUS_RANGE = 2.0**100  # Around the spacing. It keeps the core's costs within float64.


class NeighborGraph:
    """Each of at least two points has edges to its nearest others, but none across a wide gap."""

    def __init__(self, points: Points, execution: Execution) -> None:
        self.points, self.execution = points, execution
        p = points.transform.p
        self.profile = constants.profile_for(points.coordinates.shape[1])
        most = max(constants.FEWEST_NEIGHBORS, len(points) // constants.POINTS_PER_NEIGHBOR)
        length = min(self.profile.n_neighbors, most, max(2, len(points) // 5))
        lists = list_neighbors(points.coordinates, length, p, execution)
        distances = distance_of(lists.gaps, p)
        self.groups = split_at_wide_gaps(points, distances, execution)
        if _share_unlisted(lists.neighbors) > constants.MOST_UNLISTED:
            # In many dimensions, a loose cluster's points lie nearer to a tight cluster than to
            # each other. With its radius as one more coordinate, each point finds its own kind.
            lifted = np.column_stack([points.coordinates, distances[:, -1]])
            lists = list_neighbors(lifted, length, p, execution)
            distances = distance_of(lists.gaps, p)
        self.neighbors, self.gaps = lists.neighbors, lists.gaps
        self.spacing = float(np.median(distances[:, -1]))  # A usual neighbourhood's radius.
        self.lengths: Floats = distances / self.spacing
        # A point that stands for more rows has heavier edges, and is in a denser place.
        self._masses = np.sqrt(points.weights / points.weights.mean())
        self.core = _core.Graph(
            self.neighbors,
            self.lengths / constants.HALF_WEIGHT_LENGTH,
            self._masses,
            self.groups,
            constants.ONE_SIDED,
        )

    @cached_property
    def radii(self) -> Floats:
        """How sparse each point's surroundings are, as a length in units of the spacing."""
        radii: Floats = self.lengths[:, : constants.RADIUS_NEIGHBORS].mean(axis=1) / self._masses
        return radii.clip(1 / _RADIUS_RANGE, _RADIUS_RANGE)

    @cached_property
    def dimension(self) -> float:
        """The data's local dimension, from how fast distances grow (Levina and Bickel, 2004)."""
        lengths = self.lengths[:, [(self.lengths.shape[1] - 1) // 2, -1]]
        growth = float(np.median(lengths[:, 1] / lengths[:, 0].clip(1 / _RADIUS_RANGE)))
        estimate = 1 / math.log2(max(growth, 1.001))
        return float(np.clip(estimate, 1, self.points.coordinates.shape[1]))


def _share_unlisted(neighbors: Labels) -> float:
    return float(np.mean(np.bincount(neighbors.ravel(), minlength=len(neighbors)) == 0))
