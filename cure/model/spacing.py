"""How far apart the points of each cluster stand, for the outlier score.

Near-repeats of a row, or rows crowded onto a line by a column that is mostly zero, would make the
spacing look far finer than that of the next new row. So such crowds are thinned out first.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cure.space.gaps import distance_of
from cure.space.neighbors import list_neighbors
from cure.space.points import Points
from cure.support.execution import Execution
from cure.support.types import Floats, Indices, Labels, Mask

_N_NEIGHBORS = 12  # Fewer give noisy radii; more blur a cluster's edge into the noise around it.
_CROWDED = 4  # Points this many times nearer than expected are near-repeats. Few are by chance.
_WORTH_THINNING = 1 / 3  # Of a cluster's points. Chance alone makes fewer, even on a line.
_SHORTEST = 2.0**-511  # The square of a shorter distance underflows.


@dataclass(frozen=True, eq=False)
class Spacing:
    """Labelled points, each with its nearest other points."""

    coordinates: Floats
    labels: Labels
    counts: Floats  # The rows that each point stands for, with its near-repeats.
    neighbors: Labels
    distances: Floats  # To the neighbours; never 0.

    @cached_property
    def cluster_sizes(self) -> Indices:
        """For each point, the number of points in its cluster."""
        return np.bincount(self.labels)[self.labels]

    @cached_property
    def _last_neighbors(self) -> Indices:
        """A neighbourhood holds under half of its cluster, or it would reach other clusters."""
        return np.clip((self.cluster_sizes - 1) // 2, 1, self.neighbors.shape[1]) - 1

    @cached_property
    def radii(self) -> Floats:
        """The radius of each point's neighbourhood."""
        return self.distances[np.arange(len(self.labels)), self._last_neighbors]

    @cached_property
    def radii_around(self) -> Floats:
        """The mean radius of each point's neighbours."""
        sums, last = self.radii[self.neighbors].cumsum(axis=1), self._last_neighbors
        means: Floats = sums[np.arange(len(last)), last] / (last + 1)
        return means


def measure_spacing(points: Points, labels: Labels, execution: Execution) -> Spacing:
    """Measure the points that have a cluster, thinning them until no cluster is crowded."""
    # Near-repeats fold into earlier points, so in sorted data a whole line would fold into one.
    order = np.random.default_rng(0).permutation(np.flatnonzero(labels >= 0))
    coordinates, labels = points.coordinates[order], labels[order]
    counts = points.weights[order] / points.unit
    resolutions, p = _find_resolutions(coordinates, labels), points.transform.p
    while len(labels) > 1:
        neighbors, gaps = list_neighbors(coordinates, _N_NEIGHBORS, p, execution)
        distances = np.maximum(distance_of(gaps, p), _SHORTEST)
        spacing = Spacing(coordinates, labels, counts, neighbors, distances)
        originals = _find_originals(spacing, resolutions)
        kept = originals == np.arange(len(originals))
        if kept.all():
            return spacing
        counts = np.bincount(originals, counts, len(kept))[kept]
        coordinates, labels, resolutions = coordinates[kept], labels[kept], resolutions[kept]
    # A lone point is its own neighbour, and leaves no room around it.
    return Spacing(coordinates, labels, counts, np.zeros((1, 1), np.int32), np.array([[_SHORTEST]]))


def cluster_quantiles(values: Floats, labels: Labels, share: float) -> Floats:
    """Return for each point a quantile of its cluster's values; of two candidates, the lower."""
    sizes = np.bincount(labels)
    places = np.cumsum(sizes) - sizes + (share * (sizes - 1)).astype(np.int64)
    quantiles: Floats = values[np.lexsort((values, labels))[places[labels]]]
    return quantiles


def _find_resolutions(coordinates: Floats, labels: Labels) -> Floats:
    """Return half the spacing that each point's cluster would have if it filled a square."""
    by_cluster = np.argsort(labels, kind="stable")
    steps = np.zeros(len(labels))  # Between random pairs, since the points are shuffled.
    steps[by_cluster[1:]] = abs(np.diff(coordinates[by_cluster], axis=0)).max(axis=1)
    widths = cluster_quantiles(steps, labels, 0.5)
    resolutions: Floats = widths / np.sqrt(np.bincount(labels)[labels]) / 2
    return resolutions


def _find_originals(spacing: Spacing, resolutions: Floats) -> Indices:
    """Return for each point the earliest of which it is a near-repeat; if none, itself."""
    labels, neighbors, distances = spacing.labels, spacing.neighbors, spacing.distances
    # A few repeats show as a jump in the distances within a neighbourhood.
    nearer, farther = distances[:, :-1], distances[:, 1:]
    is_jump = (farther > _CROWDED * nearer) & (farther <= spacing.radii[:, None])
    limits = np.maximum(resolutions, nearer.max(axis=1, where=is_jump, initial=0))
    # Many repeats fill the neighbourhood, and cut it off from the rest of the cluster.
    is_shattered = _cluster_shares(_find_islands(spacing), spacing) > _WORTH_THINNING
    limits = np.maximum(limits, is_shattered * cluster_quantiles(spacing.radii, labels, 0.5))

    own = np.arange(len(labels))
    is_repeat = (distances <= limits[:, None]) & (labels[neighbors] == labels[:, None])
    originals = np.minimum(own, neighbors.min(axis=1, where=is_repeat, initial=len(own)))
    is_crowded = _cluster_shares(originals < own, spacing) > _WORTH_THINNING
    originals = np.where(is_crowded, originals, own)
    while not np.array_equal(originals, originals[originals]):
        originals = originals[originals]
    return originals


def _find_islands(spacing: Spacing) -> Mask:
    """Find the groups of mutually reachable neighbours that are tiny beside their cluster."""
    from scipy.sparse import csgraph, csr_array  # Slow to import, and prediction does without.

    n_points, length = spacing.neighbors.shape
    edges = np.ones(n_points * length), spacing.neighbors.ravel(), length * np.arange(n_points + 1)
    graph = csr_array(edges, (n_points, n_points))
    groups = csgraph.connected_components(graph, connection="strong")[1]
    sizes = np.bincount(groups)[groups]
    is_island: Mask = (sizes > length) & (sizes * length < spacing.cluster_sizes)
    return is_island


def _cluster_shares(is_counted: Mask, spacing: Spacing) -> Floats:
    return np.bincount(spacing.labels, is_counted)[spacing.labels] / spacing.cluster_sizes
