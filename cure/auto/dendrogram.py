"""The default fit's tree as the user sees it, whose cut is exactly the final labels.

Settling the borders moves some points to other clusters. Each of those joins a listed neighbour in
its new cluster at the bottom of the tree. All other merges stay as they were.
"""

import numpy as np

from cure import _core
from cure.auto.splits import Splits
from cure.support.types import Floats, Indices, Labels
from cure.tree.clustering import order_for_balance

_LOW_BITS = (1 << 31) - 1


def build_merges(
    splits: Splits, neighbors: Labels, leaf_of_point: Labels, weights: Labels, labels: Labels
) -> Floats:
    """Return the merges of all points."""
    n_merges = len(splits.order)
    positions, ranks = _find_positions(splits, neighbors, leaf_of_point, labels)
    sequence = _sort_stably(positions)
    sequence = sequence[np.argsort(ranks[labels[sequence]], kind="stable")]
    positions, labels = positions[sequence], labels[sequence]

    # Two adjacent points merge at the latest of the merges whose boundaries lie between them.
    turns = np.zeros(n_merges + 1, np.int64)
    turns[splits.boundaries[splits.order]] = np.arange(n_merges, 0, -1)
    keys = np.maximum.reduceat(turns, positions)[:-1]
    keys[np.diff(positions) == 0] = 0
    keys[np.diff(labels) != 0] += n_merges + 1
    ties = np.flatnonzero(keys == 0)
    keys[ties[order_for_balance(len(ties))]] = np.arange(-len(ties), 0)

    order = _sort_stably(keys)
    ends = np.column_stack([sequence[order], sequence[order + 1]]).astype(np.int32)
    merges = _core.join(ends, weights.astype(float))
    merges[:, 2] = _list_heights(splits, len(merges))
    return merges


def _sort_stably(keys: Indices | Labels) -> Indices:
    """Sorting the keys with their indices in the low bits is several times faster than argsort."""
    return np.sort(keys.astype(np.int64) << 31 | np.arange(len(keys))) & _LOW_BITS


def _find_positions(
    splits: Splits, neighbors: Labels, leaf_of_point: Labels, labels: Labels
) -> tuple[Labels, Labels]:
    """Give each point a position in its cluster's home, the run that holds its median position.

    Also rank the clusters from left to right.
    """
    counts = np.bincount(labels)
    positions, runs = splits.positions[leaf_of_point], splits.cut(len(counts))
    by_cluster = np.sort(labels.astype(np.int64) << 31 | positions)
    medians = by_cluster[counts.cumsum() - (counts + 1) // 2] & _LOW_BITS
    is_home = runs[leaf_of_point] == runs[splits.leaves[medians]][labels]
    leaf_labels = np.full(len(runs), -1, np.int32)
    leaf_labels[leaf_of_point[is_home]] = labels[is_home]

    moved = np.flatnonzero(~is_home)
    listed = neighbors[leaf_of_point[moved]]
    is_anchor = leaf_labels[listed] == labels[moved, None]
    anchors = listed[np.arange(len(moved)), is_anchor.argmax(axis=1)]
    by_anchor = splits.positions[anchors]
    positions[moved] = np.where(is_anchor.any(axis=1), by_anchor, medians[labels[moved]])
    ranks = np.argsort(np.argsort(medians, kind="stable"))
    return positions, ranks.astype(np.min_scalar_type(len(ranks)))  # Gets a radix sort.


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
