"""What every way of clustering the sample returns, and its tree as SciPy's matrix."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cure import _core
from cure.space.points import Points
from cure.space.searches import NeighborLists
from cure.support.types import Floats, Indices, Labels
from cure.tree.forest import find_roots


class TooFewClustersError(Exception):
    """The outlier phases left fewer clusters than were asked for."""


class GraphFit(NamedTuple):
    """What the default fit has learned of the points, for the steps that follow it."""

    lists: NeighborLists  # Of the tree's leaves, between coordinates that may have been adjusted.
    leaf_of_point: Labels  # The nearest leaf, if phase 1 dropped the point.
    cut: Callable[[int], Labels]  # Labels the leaves with any number of branches.
    has_few_dimensions: bool


@dataclass(frozen=True, eq=False)
class Clustering:
    labels: Labels  # For each point; -1 for outliers.
    phases: Labels  # For each point: the outlier phase that removed it, or 0.
    # One whole tree over the points, with the heights that the user sees. The default's tree
    # follows the final labels, so it is a function of those.
    merges: Floats | Callable[[Labels], Floats]
    shrink: float  # For the representatives.
    prune_size: int = 0
    min_size: float = 1  # In the units of the points' weights.
    suggestions: tuple[int, ...] = ()  # Values of k, the best first.
    means: Floats | None = None  # If the labels are exactly those of the nearest of these.
    graph_fit: GraphFit | None = None
    is_clear: bool = False  # There are several clusters, and they hardly touch.
    threshold: float | None = None  # As a distance between points.


def tell_phases_apart(points: Points, labels: Labels, roots: Labels, prune_size: int) -> Labels:
    """`roots` labels the clusters that merging ended with. Those that phase 1 dropped are small."""
    is_dropped = np.bincount(roots, points.weights) <= prune_size * points.per_weight
    return np.where(labels < 0, 2 - is_dropped[roots], 0).astype(np.int32)


def order_for_balance(count: int) -> Indices:
    """Order the merges between neighbours in a row so that any run of them makes a balanced tree.

    A chain would be too deep for SciPy to draw. So every other one goes first, and so on.
    """
    numbers = np.arange(1, count + 1)
    return np.argsort(numbers & -numbers, kind="stable")


def complete_tree(
    points: Points, merges: Floats, max_gap: float = 0, is_balanced: bool = False
) -> Floats:
    """Turn gaps into distances, and join what never merged at twice the greatest of those."""
    heights = points.transform.to_distances(np.append(merges[:, 2], max_gap))
    heights = heights.clip(max=np.finfo(float).max / 2)
    roots = find_roots(len(points), merges)[::-1]
    last_ends = np.column_stack([roots[:-1], roots[1:]])
    if is_balanced:  # Not for the paper's tree, where outliers would then look like clusters.
        last_ends = last_ends[order_for_balance(len(last_ends))]
    ends = np.concatenate([merges[:, :2], last_ends], dtype=np.int32, casting="unsafe")
    whole = _core.join(ends, points.weights.astype(float))
    whole[:, 2] = np.append(heights[:-1], np.full(len(last_ends), 2 * heights.max() or 1))
    return whole


def merge_rows(points: Points, merges: Floats, is_balanced: bool = False) -> Floats:
    """Turn a tree over the points into one over the rows.

    Repeats of a row join it first, at height 0: in a balanced tree, or else as the reference has
    it, point by point and then in row order.
    """
    n_rows = len(points.of_row)
    if n_rows == len(points) == points.weights.sum():
        return merges
    rows = np.argsort(points.of_row, kind="stable")
    is_repeat = np.diff(points.of_row[rows], prepend=-1) == 0
    n_repeats = n_rows - len(points)
    nodes = np.append(rows[~is_repeat], n_rows + n_repeats + np.arange(len(merges)))
    repeats = np.column_stack([rows[:-1], rows[1:]])[is_repeat[1:]]
    if is_balanced:
        repeats = repeats[order_for_balance(n_repeats)]
    ends = np.concatenate([repeats, nodes[merges[:, :2].astype(np.intp)]], dtype=np.int32)
    whole = _core.join(ends, np.ones(n_rows))
    whole[:, 2] = np.append(np.zeros(n_repeats), merges[:, 2])
    if is_balanced:
        return whole
    # Keep the order of the children, though its repeats have given a point a higher number.
    tops = np.where(is_repeat, n_rows - 1 + np.cumsum(is_repeat), rows)
    nodes[: len(points)] = tops[np.append(~is_repeat[1:], True)]
    repeats[:, 0] = tops[:-1][is_repeat[1:]]
    whole[:, :2] = np.concatenate([repeats, nodes[merges[:, :2].astype(np.intp)]])
    return whole
