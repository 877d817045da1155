"""What is typical of each cluster: the source of `predict_proba` and `exemplar_indices_`.

Representatives lie on a cluster's border, so nearness to one says little about membership. Here
each cluster is split into pieces, and a piece's mean, shrunk toward the cluster's, is a
*prototype*. The shrink grows with the fraction of the cluster's variance within its pieces.
So a ring keeps its prototypes on the ring, and a cloud in many dimensions has them near its mean.

Distances between points are Euclidean here, whatever the metric.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from cure import _core
from cure.model.labeling import search_each_cluster
from cure.sample.thinning import MOST_VALUES, thin
from cure.space.points import Points
from cure.space.rows import Rows
from cure.space.searches import Search, query
from cure.support.pickling import PickledAsFields
from cure.support.types import Floats, Indices, Labels

N_EXEMPLARS = 5
MOST_SQUARINGS = 6

_N_HALVINGS = 5
_FEWEST_TO_HALVE = 16  # Members of a piece.
_WITHIN_FOR_FULL_SHRINK = 0.3  # Of the variance. Rings have far less, and clouds more.
_SOFTENING = 0.1  # Of the median squared distance from a member to its prototype.
_QUARTILE_RATIO = 0.1  # A member's weight at the upper quartile, over that at the lower.
_LEAD = 1e-6  # Of the label's weight over all others. Enough to survive rounding to float32.


@dataclass(frozen=True, eq=False)
class Prototypes(PickledAsFields):
    points: Floats
    labels: Labels
    softening: float  # Added to squared distances, so that no row is sure just by lying on a point.
    n_squarings: int  # Of the weights. Distances differ less in many dimensions, and need more.
    exemplars: Indices  # For each cluster, N_EXEMPLARS rows of the fitted data, padded with -1.

    @cached_property
    def _searches(self) -> list[Search]:
        return search_each_cluster(self.points, self.labels, p=2)

    def weigh(self, queries: Floats, labels: Labels) -> Floats:
        """Return each query's probabilities. Its label, unless that is -1, gets the highest."""
        weights = np.stack([query(search, queries).gaps[:, 0] for search in self._searches])
        weights += self.softening
        with np.errstate(under="ignore"):
            np.divide(weights.min(axis=0), weights, out=weights)
            for _ in range(self.n_squarings):  # Unlike a power, this rounds alike on every CPU.
                weights *= weights
            labelled = np.flatnonzero(labels >= 0)
            weights[labels[labelled], labelled] = 1 + _LEAD
            weights /= sum(weights)  # Unlike NumPy's sum, in one order for any number of queries.
        return weights.T


@dataclass(frozen=True, eq=False)
class Members:
    """A fit's labelled points. Finding the prototypes waits for their first use, as few need it."""

    coordinates: Floats
    weights: Labels
    labels: Labels
    rows: Indices  # Each point's first row in the fitted data.

    @classmethod
    def of(cls, points: Points, labels: Labels, sample_indices: Indices) -> Self:
        """Share the arrays of a small sample, and thin a large one."""
        rows = sample_indices
        if len(points) < len(rows):  # Points are numbered by first appearance.
            rows = rows[np.diff(np.maximum.accumulate(points.of_row), prepend=-1) > 0]
        members = cls(points.coordinates, points.weights, labels, rows)
        if points.coordinates.size <= MOST_VALUES:
            return members
        sizes = np.bincount(labels + 1)[1:]
        return members._select(thin(Rows(points.coordinates, offsets=rows), labels, sizes))

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the prototypes in place of the members, which are far larger."""
        return self.prototypes.__reduce__()

    @cached_property
    def prototypes(self) -> Prototypes:
        with np.errstate(under="ignore"):
            return _find_prototypes(self._select(np.flatnonzero(self.labels >= 0)))

    def _select(self, kept: Indices) -> Self:
        return type(self)(*(getattr(self, field.name).take(kept, axis=0) for field in fields(self)))

    def average(self, groups: Labels) -> Floats:
        return _core.cluster_means(self.coordinates, self.weights, groups)

    def measure(self, places: Floats, groups: Labels) -> Floats:
        """Return each member's squared distance to the place of its group."""
        offsets = places.take(groups, axis=0)
        offsets -= self.coordinates
        squares: Floats = np.einsum("ij,ij->i", offsets, offsets)
        return squares


def _find_prototypes(members: Members) -> Prototypes:
    labels = pieces = members.labels
    for _ in range(_N_HALVINGS):
        pieces = _halve(members, pieces)
    owners = np.empty(pieces.max() + 1, np.int32)
    owners[pieces] = labels

    means, piece_means = members.average(labels), members.average(pieces)
    to_mean = members.measure(means, labels)
    total = np.bincount(labels, members.weights * to_mean)
    within = np.bincount(labels, members.weights * members.measure(piece_means, pieces))
    shrinks = np.minimum(1, within / np.where(total > 0, total, 1) / _WITHIN_FOR_FULL_SHRINK)
    points = means[owners] + (1 - shrinks[owners, None]) * (piece_means - means[owners])

    to_prototype = members.measure(points, pieces)
    softening = max(_SOFTENING * float(np.median(to_prototype)), np.finfo(float).tiny)
    to_prototype += softening
    n_squarings = _count_squarings(to_prototype)

    # In few dimensions prototypes fill the whole cluster, so nearness to its mean counts too.
    variances = total / np.bincount(labels, members.weights)
    atypicality = np.sqrt(to_prototype) * np.sqrt(to_mean + variances[labels])
    exemplars = _list_exemplars(members, atypicality)
    # After a full shrink, all of a cluster's prototypes are equal.
    is_needed = (shrinks[owners] < 1) | (_rank_within_clusters(owners) == 0)
    return Prototypes(points[is_needed], owners[is_needed], softening, n_squarings, exemplars)


def _halve(members: Members, pieces: Labels) -> Labels:
    """Cut each large piece through its mean, across the direction of its farthest member."""
    offsets = members.coordinates - members.average(pieces)[pieces]
    sizes = np.bincount(pieces)
    order = np.lexsort([np.einsum("ij,ij->i", offsets, offsets), pieces])
    directions = offsets[order[sizes.cumsum() - 1]]
    is_ahead = np.einsum("ij,ij->i", offsets, directions[pieces]) > 0
    halves = 2 * pieces + (is_ahead & (sizes >= _FEWEST_TO_HALVE)[pieces])
    return np.unique(halves, return_inverse=True)[1].astype(np.int32)


def _count_squarings(squared_distances: Floats) -> int:
    """Count how often weights must be squared to tell far members from near ones."""
    near, far = np.quantile(squared_distances, [0.25, 0.75], method="lower")
    ratio = near / far
    for count in range(1, MOST_SQUARINGS):
        ratio *= ratio
        if ratio <= _QUARTILE_RATIO:
            return count
    return MOST_SQUARINGS


def _list_exemplars(members: Members, atypicality: Floats) -> Indices:
    order = np.argsort(atypicality, kind="stable")
    labels = members.labels[order]
    ranks = _rank_within_clusters(labels)
    is_listed = ranks < N_EXEMPLARS
    exemplars = np.full((labels.max() + 1, N_EXEMPLARS), -1, np.int64)
    exemplars[labels[is_listed], ranks[is_listed]] = members.rows[order[is_listed]]
    return exemplars


def _rank_within_clusters(labels: Labels) -> Indices:
    """Count for each point the earlier ones with its label."""
    order = np.argsort(labels, kind="stable")
    ranks = np.empty(len(labels), np.int64)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return ranks
