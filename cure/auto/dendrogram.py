"""The default fit's tree as the user sees it, whose cut is exactly the final labels.

Settling the borders moves some points to other clusters. Each of those joins a listed neighbour in
its new cluster at the bottom of the tree. All other merges stay as they were.
"""

import numpy as np

from cure import _core
from cure.auto.splits import Splits
from cure.support.types import Floats, Indices, Labels
from cure.tree.clustering import order_for_balance


def draw_tree(
    splits: Splits, neighbors: Labels, stand_ins: Labels, weights: Labels, labels: Labels
) -> Floats:
    """Return the merges of all points. `stand_ins` gives each one's leaf, or the nearest leaf."""
    n_clusters, n_merges = int(labels.max()) + 1, len(splits.order)
    positions = _find_positions(splits, neighbors, stand_ins, labels)
    row = np.argsort(positions * np.int64(n_clusters) + labels, kind="stable")
    row = row[np.argsort(_rank_clusters(labels, positions)[labels[row]], kind="stable")]

    # Two points that stand side by side merge when the last boundary between them is undone.
    turns = np.zeros(n_merges + 1, np.int64)
    turns[splits.boundaries[splits.order]] = np.arange(n_merges, 0, -1)
    keys = np.maximum.reduceat(turns, positions[row])[:-1]
    keys[np.diff(positions[row]) == 0] = 0
    keys[np.diff(labels[row]) != 0] += n_merges + 1
    ties = np.flatnonzero(keys == 0)
    keys[ties[order_for_balance(len(ties))]] = np.arange(-len(ties), 0)

    order = np.argsort(keys, kind="stable")
    ends = np.column_stack([row[order], row[order + 1]]).astype(np.int32)
    merges = _core.join(ends, weights.astype(float))
    merges[:, 2] = _list_heights(splits, len(merges))
    return merges


def _find_positions(
    splits: Splits, neighbors: Labels, stand_ins: Labels, labels: Labels
) -> Indices:
    """Give each point a position within its cluster's home, the run that holds its middle point."""
    n_clusters = int(labels.max()) + 1
    positions, runs = splits.positions[stand_ins].astype(np.int64), splits.cut(n_clusters)
    middles = _find_middles(labels, positions)
    homes = runs[splits.leaves[middles]]
    is_home = runs[stand_ins] == homes[labels]
    leaf_labels = np.full(len(runs), -1, np.int32)
    leaf_labels[stand_ins[is_home]] = labels[is_home]

    moved = np.flatnonzero(~is_home)
    listed = neighbors[stand_ins[moved]]
    is_anchor = leaf_labels[listed] == labels[moved, None]
    anchors = listed[np.arange(len(moved)), is_anchor.argmax(axis=1)]
    by_anchor = splits.positions[anchors]
    positions[moved] = np.where(is_anchor.any(axis=1), by_anchor, middles[labels[moved]])
    return positions


def _find_middles(labels: Labels, positions: Indices) -> Indices:
    """Return the median position of each cluster."""
    counts, width = np.bincount(labels), np.int64(len(labels))
    middles: Indices = np.sort(labels * width + positions)[counts.cumsum() - (counts + 1) // 2]
    return middles % width


def _rank_clusters(labels: Labels, positions: Indices) -> Labels:
    ranks = np.argsort(np.argsort(_find_middles(labels, positions), kind="stable"))
    return ranks.astype(np.min_scalar_type(len(ranks)))


def _list_heights(splits: Splits, n_merges: int) -> Floats:
    """Heights have no unit. They rise strictly, so that a cut at one height can give any k."""
    # A fourth root turns the weakness of a link into something like the width of a valley.
    n_top = np.flatnonzero(splits.is_split[splits.order]).max(initial=-1) + 1
    top = np.sqrt(np.sqrt(np.minimum.accumulate(splits.weaknesses[splits.order[:n_top]])))[::-1]
    low = np.linspace(0, top.min() if n_top else 1, n_merges - n_top + 2)[1:-1]
    least_rise = np.arange(n_merges) << 20  # On the bits, which sort as the numbers do.
    bits = np.append(low, top).view(np.int64)
    rising: Indices = np.maximum.accumulate(bits - least_rise) + least_rise
    return rising.view(np.float64)
