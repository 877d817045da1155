"""What every way of clustering the sample returns, and its tree as SciPy's matrix."""

from dataclasses import dataclass

import numpy as np

from cure import _core
from cure.space.points import Points
from cure.support.types import Floats, Labels, Mask
from cure.tree.forest import find_roots


class TooFewClustersError(Exception):
    """The outlier phases left fewer clusters than were asked for."""


@dataclass(frozen=True, eq=False)
class Clustering:
    labels: Labels  # For each point; -1 for outliers.
    merges: Floats  # One whole tree over the points, with the heights that the user sees.
    shrink: float  # For the representatives.
    prune_size: int = 0
    min_size: float = 1  # In the units of the points' weights.
    suggestions: tuple[int, ...] = ()  # Values of k, the best first.
    means: Floats | None = None  # If the labels are exactly those of the nearest of these.
    pieces: Labels | None = None  # Small groups, whose means can represent an irregular cluster.
    reach: float | None = None  # A threshold, as a distance between points.
    is_remote: Mask | None = None  # For each point: in a far group that is too small to count.
    phases: Labels | None = None  # For each point: the outlier phase that removed it, or 0.

    def find_phases(self) -> Labels:
        """If none are given, phase 1 has labelled points -1, and phase 2 has found them remote."""
        if self.phases is not None:
            return self.phases
        is_remote = np.zeros_like(self.labels) if self.is_remote is None else self.is_remote
        return np.where(self.labels < 0, 1, 2 * is_remote).astype(np.int32)

    def without_outliers(self, labels: Labels) -> Labels:
        """Give -1 to the points that the fit set aside, whichever cluster they have joined."""
        is_outlier = self.labels < 0 if self.is_remote is None else self.is_remote
        has_others = np.bincount(labels, ~is_outlier) > 0  # No cluster is set aside whole.
        return np.where(is_outlier & has_others[labels], np.int32(-1), labels)


def tell_phases_apart(points: Points, labels: Labels, roots: Labels, prune_size: int) -> Labels:
    """`roots` labels the clusters that merging ended with. Those that phase 1 dropped are small."""
    is_dropped = np.bincount(roots, points.weights) <= prune_size * points.per_weight
    return np.where(labels < 0, 2 - is_dropped[roots], 0).astype(np.int32)


def complete_tree(points: Points, merges: Floats, max_gap: float = 0) -> Floats:
    """Turn gaps into distances, and join what never merged at twice the greatest of those."""
    heights = points.transform.to_distances(np.append(merges[:, 2], max_gap))
    heights = heights.clip(max=np.finfo(float).max / 2)
    roots = find_roots(len(points), merges)[::-1]
    last_ends = np.column_stack([roots[:-1], roots[1:]])
    ends = np.concatenate([merges[:, :2], last_ends], dtype=np.int32, casting="unsafe")
    whole = _core.join(ends, points.weights.astype(float))
    whole[:, 2] = np.append(heights[:-1], np.full(len(last_ends), 2 * heights.max() or 1))
    return whole


def merge_rows(points: Points, merges: Floats) -> Floats:
    """Turn a tree over the points into one over the rows.

    Repeats of a row join it first, at height 0: point by point, then in row order.
    """
    n_rows = len(points.of_row)
    if n_rows == len(points) == points.weights.sum():
        return merges
    rows = np.argsort(points.of_row, kind="stable")
    is_repeat = np.diff(points.of_row[rows], prepend=-1) == 0
    n_repeats = n_rows - len(points)
    nodes = np.append(rows[~is_repeat], n_rows + n_repeats + np.arange(len(merges)))
    repeats = np.column_stack([rows[:-1], rows[1:]])[is_repeat[1:]]
    ends = np.concatenate([repeats, nodes[merges[:, :2].astype(np.intp)]], dtype=np.int32)
    whole = _core.join(ends, np.ones(n_rows))
    whole[:, 2] = np.append(np.zeros(n_repeats), merges[:, 2])
    # A point keeps its age and its side, though its repeats have given it a higher number.
    tops = np.where(is_repeat, n_rows - 1 + np.cumsum(is_repeat), rows)
    nodes[: len(points)] = tops[np.append(~is_repeat[1:], True)]
    repeats[:, 0] = tops[:-1][is_repeat[1:]]
    whole[:, :2] = np.concatenate([repeats, nodes[merges[:, :2].astype(np.intp)]])
    return whole
