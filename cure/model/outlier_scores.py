"""For `mark_outliers`: how far a row lies from the clusters, relative to their local spacing.

The sampled points that are well inside a cluster are its *anchors*. Each has a *reach*, a little
more than the radius of the neighbourhoods around it. A row scores minus its distance to the nearest
anchor over that anchor's reach, so a score under -1 is out of reach. This is a local outlier factor
(Breunig and others, 2000) that needs one neighbour for each row, and so costs what labelling does.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from cure.model.labeling import Labeler
from cure.model.spacing import Spacing, cluster_quantiles, measure_spacing
from cure.space.gaps import distance_of
from cure.space.points import Points
from cure.space.rows import Rows
from cure.space.split_search import SplitSearch
from cure.space.transform import Transform
from cure.support.execution import Execution
from cure.support.pickling import PickledAsFields
from cure.support.types import Floats, Indices, Labels, Mask
from cure.tree.clustering import GraphFit

# Every row is compared with the anchors, and a model stores them. So only some points take part.
_MOST_POINTS = 10_000
_MOST_VALUES = 1 << 18  # Narrow points are cheap, so there may be more, up to this many values.
_FEWEST_PER_CLUSTER = 33  # Enough for whole neighbourhoods. This overrides both limits.

_LEAST_REACH = 1.25  # In radii. In many dimensions even the nearest point is about a radius away.
_FEWEST_FOR_QUARTILES = 5  # Points. With fewer, one stray would be a cluster's upper quartile.
_COMMON_FRACTION, _COMMON_COUNT = 0.01, 10  # A row with so many repeats is usual wherever it is.


@dataclass(frozen=True, eq=False)
class OutlierScorer(PickledAsFields):
    transform: Transform
    anchors: Floats  # Points, at least one.
    reaches: Floats  # For each anchor, a positive distance between points.
    own_scores: Floats  # For each anchor, in [-1, 0]: its score had it not been sampled.

    @classmethod
    def fit(
        cls, points: Points, labels: Labels, graph_fit: GraphFit | None, execution: Execution
    ) -> Self:
        """Learn the clusters' extent. Points labelled -1 take no part."""
        chosen = _choose_points(points, labels)
        spacing, chosen, counts = measure_spacing(points, labels, chosen, graph_fit, execution)
        fences = _find_fences(spacing)
        radii = np.minimum(spacing.radii_around, fences).clip(spacing.least_radii)
        reaches = _find_reaches(spacing, radii)
        is_clump = spacing.find_islands(_COMMON_FRACTION)
        is_sure = _find_sure_anchors(spacing, counts, is_clump)
        is_anchor = is_sure | (spacing.radii <= fences) & ~is_clump
        while True:  # An anchor must be in reach of another, which may itself be dropped.
            own_scores = _score_by_other_anchors(spacing, is_anchor, reaches)
            is_alone = is_anchor & ~is_sure & (own_scores < -1)
            if not is_alone.any():
                break
            is_anchor &= ~is_alone
        # The more often a row was seen, the more usual it is.
        own_scores = np.maximum(own_scores, -1) / np.maximum(counts, 1)
        anchors = points.coordinates[chosen[is_anchor]]
        return cls(points.transform, anchors, reaches[is_anchor], own_scores[is_anchor])

    def score(self, rows: Rows, execution: Execution) -> Floats:
        """Lower is more unusual."""
        scores, search = np.empty(len(rows)), self._search

        def score_piece(piece: slice) -> None:
            queries = rows.apply(self.transform.to_points, piece)
            neighbors, gaps = search.query(queries)
            nearest, distances = neighbors[:, 0], distance_of(gaps[:, 0], self.transform.p)
            with np.errstate(over="ignore", under="ignore"):
                ratios = distances / self.reaches[nearest]
            scores[piece] = np.where(distances > 0, -ratios, self.own_scores[nearest])

        execution.map(score_piece, rows.pieces(execution.count_shares(len(rows) * rows.n_features)))
        return scores

    def marks(self, rows: Rows, execution: Execution) -> Mask:
        """Say where `score` is under -1. In few dimensions most rows need no search for that."""
        if self._search.split:
            return self.score(rows, execution) < -1
        return self._labeler.label(rows, execution) < 0

    @cached_property
    def _search(self) -> SplitSearch:
        return SplitSearch(self.anchors, self.transform.p, float(np.median(self.reaches)))

    @cached_property
    def _labeler(self) -> Labeler:
        inside = np.zeros(len(self.anchors), np.int32)
        return Labeler(self.transform, self.anchors, inside, self.reaches)


def _choose_points(points: Points, labels: Labels) -> Indices:
    """Draw the same fraction of each cluster, in random order. Heavy points tend to come first."""
    members = np.flatnonzero(labels >= 0)
    most = max(_MOST_POINTS, _MOST_VALUES // points.coordinates.shape[1])
    keys = np.random.default_rng(0).random(len(members)) / points.weights[members]
    sizes = np.bincount(labels[members])
    fractions = np.maximum(most / len(members), _FEWEST_PER_CLUSTER / sizes.clip(1)).clip(max=1)
    is_drawn = keys <= cluster_quantiles(keys, labels[members], fractions)
    return members[is_drawn][np.argsort(keys[is_drawn], kind="stable")]


def _find_fences(spacing: Spacing) -> Floats:
    """Return the radius beyond which a point is too sparse for its cluster.

    It is Tukey's fence on the logarithms of the radii. So a cluster that thins out gradually keeps
    its tail, while an even one sheds the noise beside it.
    """
    radii, has_quartiles = spacing.radii, spacing.cluster_sizes >= _FEWEST_FOR_QUARTILES
    low, high = (
        np.where(
            has_quartiles,
            cluster_quantiles(radii, spacing.labels, fraction),
            np.quantile(radii, fraction, method="lower"),
        )
        for fraction in (0.25, 0.75)
    )
    with np.errstate(over="ignore"):  # Unlike a power, a square root rounds alike on every CPU.
        fences: Floats = high * (high / low) * np.sqrt(high / low)
    return fences


def _find_reaches(spacing: Spacing, radii: Floats) -> Floats:
    """Stretch the radii until the points themselves seldom lie beyond their nearest one's.

    That takes more where rows differ in how noisy they are, and the quietest are nearest to all.
    """
    with np.errstate(under="ignore"):
        ratios = spacing.distances[:, 0] / radii[spacing.neighbors[:, 0]]
    low, high = np.quantile(ratios, [0.25, 0.75], method="lower")
    stretch: float = max(_LEAST_REACH, high + 2.5 * (high - low))
    return stretch * spacing.allowances * radii


def _find_sure_anchors(spacing: Spacing, counts: Floats, is_clump: Mask) -> Mask:
    """Find the common rows, and each cluster's densest point, so that no cluster is all marked."""
    room = np.where(is_clump, np.inf, spacing.radii / counts)
    is_densest: Mask = room == cluster_quantiles(room, spacing.labels, 0)
    return is_densest | (counts >= max(_COMMON_COUNT, _COMMON_FRACTION * counts.sum()))


def _score_by_other_anchors(spacing: Spacing, is_anchor: Mask, reaches: Floats) -> Floats:
    """A point with no anchor among its neighbours scores minus infinity."""
    is_listed = is_anchor[spacing.neighbors]
    nearest = np.arange(len(is_anchor)), is_listed.argmax(axis=1)
    with np.errstate(under="ignore"):
        ratios = spacing.distances[nearest] / reaches[spacing.neighbors[nearest]]
    return np.where(is_listed[nearest], -ratios, -np.inf)
