"""Whether the clusters of a cut are real. Any data can be cut somewhere.

Two kinds of evidence count. A thin border shows in the graph, for clusters of any shape. In many
dimensions noise hides it there, but a valley still shows along the line between two means.
"""

import math

import numpy as np

from cure import _core
from cure.auto.borders import smooth_borders
from cure.auto.graph import PointGraph, split_nodes
from cure.auto.splits import Splits
from cure.space.neighbors import find_nearest
from cure.space.partitioned import list_near_neighbors
from cure.support.types import Floats, Labels, Mask
from cure.tree.labels import cluster_sizes, set_aside

_VALUES_AT_ONCE = 1 << 16
_FEWEST_FOR_A_VALLEY = 30  # Points of a cluster. Fewer leave one by chance.
_MOST_POINTS_FOR_A_VALLEY = 4000
_MOST_VALLEYS = 3  # To look for.
_VALLEY_HEIGHT = 0.7  # At most, as a fraction of the lower peak.


def is_real(
    splits: Splits, graph: PointGraph, n_clusters: int, n_known: int, least_thinness: float
) -> bool:
    """Say whether there is evidence for any cluster that the tree lacks at `n_known`."""
    runs = splits.cut(n_clusters)
    known = np.zeros(n_clusters, np.int32)
    known[runs] = splits.cut(n_known)
    is_new = np.bincount(known)[known] > 1

    labels = smooth_borders(graph, runs, 1)
    is_outlier = splits.find_outliers(n_clusters)
    members = set_aside(labels, is_outlier)
    means = _core.cluster_means(graph.coordinates, graph.points.weights, members)
    nearest = list_near_neighbors(means, 1, graph.p).neighbors[:, 0]
    projections = _project(graph, labels, means, means[nearest] - means) * ~is_outlier
    if (
        _measure_thinness(splits, graph, labels, projections, nearest)[is_new].max()
        > least_thinness
    ):
        return True
    if graph.has_few_dimensions:
        return False
    sizes = np.bincount(labels)
    smaller = np.minimum(sizes, sizes[nearest]) * (known == known[nearest])
    largest = np.argsort(-smaller, kind="stable")[:_MOST_VALLEYS]
    tried = largest[smaller[largest] >= _FEWEST_FOR_A_VALLEY]
    return any(_has_valley(graph, labels, means, first, nearest[first]) for first in tried)


def _project(graph: PointGraph, labels: Labels, origins: Floats, axes: Floats) -> Floats:
    """Return each point's projection on the axis of its cluster."""
    axes = axes / abs(axes).max(axis=1, keepdims=True).clip(np.finfo(float).tiny)

    def project(nodes: range) -> Floats:
        own = labels[nodes.start : nodes.stop]
        offsets = graph.coordinates[nodes.start : nodes.stop] - origins.take(own, axis=0)
        return _dot(offsets, axes.take(own, axis=0))

    ranges = split_nodes(len(labels), 1 + graph.coordinates.size // _VALUES_AT_ONCE)
    return np.concatenate(graph.execution.map(project, ranges))


def _measure_thinness(
    splits: Splits, graph: PointGraph, labels: Labels, projections: Floats, nearest: Labels
) -> Floats:
    """Say by how many deviations each cluster's border is thinner than chance would make it.

    Data with one mode cannot be cut anywhere much more cheaply than by a plane through the middle.
    So the border is compared with such planes through the cluster and through its nearest one.
    """
    cuts, spans = graph.measure_borders(labels, projections)
    # An edge crosses a plane with the chance (its extent / the cluster's). The cluster's is 4 times
    # the mean distance from the middle, and `spans` counts each edge twice: hence the 8.
    volumes = splits.links.volumes
    totals, extents = (
        cluster_sizes(labels, volumes),
        cluster_sizes(labels, volumes * abs(projections)),
    )
    planes = totals * np.divide(spans, extents, out=np.ones(len(cuts)), where=extents > 0) / 8
    thinness: Floats = np.sqrt(np.minimum(planes, planes[nearest])) - np.sqrt(cuts)
    return thinness


def _has_valley(graph: PointGraph, labels: Labels, means: Floats, first: int, second: int) -> bool:
    """Say whether fewer points lie midway between two means than at either, beyond chance."""
    axis = means[second] - means[first]
    if not (square := _dot(axis, axis)):
        return False
    some = slice(None, None, 1 + len(labels) // _MOST_POINTS_FOR_A_VALLEY)
    offsets, centers = graph.coordinates[some] - means[first], means - means[first]
    projections = _dot(offsets, axis) / square  # The means are at 0 and 1.

    # Taking the two clusters' own points would leave a valley by itself. So a point counts if
    # their means are its nearest in the other directions, which is the same all along the axis.
    flat_centers = centers - np.outer(_dot(centers, axis) / square, axis)
    nearest = find_nearest(flat_centers, offsets - np.outer(projections, axis), 2)[0]
    is_counted: Mask = np.isin(nearest, [first, second])

    # Each point has drawn its own mean toward itself. Undo what that did to its projection.
    for cluster, direction in (first, 1), (second, -1):
        is_member = labels[some] == cluster
        own = offsets[is_member] - centers[cluster]
        n_others = np.count_nonzero(labels == cluster) - 1
        projections[is_member] += direction * _dot(own, own) / n_others / square
    at_first, midway, at_second = np.histogram(projections[is_counted], [-0.25, 0.25, 0.75, 1.25])[
        0
    ]
    # The root of a count has a deviation of 1/2. Adding 1 keeps that cautious for counts near 0.
    return math.sqrt(_VALLEY_HEIGHT * min(at_first, at_second)) - math.sqrt(midway + 1) > 1


def _dot(rows: Floats, others: Floats) -> Floats:
    """Unlike a matrix product, this rounds alike on every CPU."""
    products: Floats = np.einsum("...j,...j->...", rows, others)
    return products
