"""The exact tree of all rows, and flat clusters from it."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from cure.io.arrays import read_all_rows
from cure.settings import Rules
from cure.space.metrics import metric_named
from cure.space.points import Points, check_tree_size
from cure.support.execution import Execution
from cure.support.types import Floats, Labels, Mask
from cure.support.validation import check_integer, check_number
from cure.tree.forest import Forest
from cure.tree.outlier_phases import Growth, rank_by_size
from cure.tree.parallel.head_start import head_start


def linkage(
    X: ArrayLike,
    *,
    n_representatives: int = 10,
    shrink: float = 0.3,
    metric: str = "euclidean",
    p: float = 2,
    scatter_from: str = "members",
    n_jobs: int | None = -1,
    verbose: bool = False,
) -> Floats:
    """Build the exact CURE tree of all rows, with no sampling and no outlier phases.

    Parameters
    ----------
    X : array-like or DataFrame of shape (n_samples, n_features)
        Observations. A distance matrix will not do, because CURE needs means.
    n_representatives, shrink, metric, p, scatter_from, n_jobs, verbose
        As for `cure.CURE`, except that `shrink` must be a number.

    Returns
    -------
    Z : ndarray of shape (n_samples - 1, 4)
        SciPy's linkage matrix in merge order: older cluster, younger cluster, height, size.
        A height may be lower than the one before it, so cut the tree with `cure.cut`.
    """
    measure = metric_named(metric, p)
    rules = Rules.checked(n_representatives, shrink, scatter_from, measure.p)
    execution = Execution.from_options(n_jobs, verbose)
    points = Points.from_rows(read_all_rows(X, check_tree_size), measure)
    forest = head_start(points, rules, math.inf, execution) or Forest.of_points(points)
    merges = _merge_identical_rows(points).followed_by(forest.finish(rules, execution=execution))
    merges[:, 2] = points.transform.to_heights(merges[:, 2])
    return merges


def _merge_identical_rows(points: Points) -> Forest:
    """Join each repeated row to its earlier copies: point by point, then in row order."""
    forest, n_rows = Forest.of_points(points), len(points.of_row)
    if len(points) == n_rows:
        return forest
    rows = np.argsort(points.of_row, kind="stable")
    ends = np.cumsum(points.weights)
    n_copies = np.arange(1, n_rows + 1) - (ends - points.weights).repeat(points.weights)
    is_repeat = n_copies > 1
    nodes = np.where(is_repeat, n_rows - 1 + np.cumsum(is_repeat), rows)
    earlier, repeats = nodes[:-1][is_repeat[1:]], rows[is_repeat]
    merges = np.column_stack([earlier, repeats, np.zeros(len(repeats)), n_copies[is_repeat]])
    return replace(forest, n_leaves=n_rows, merges=merges, roots=nodes[ends - 1])


def cut(
    Z: ArrayLike,
    n_clusters: int | None = None,
    *,
    distance_threshold: float | None = None,
    min_cluster_size: int = 1,
) -> Labels:
    """Cut a tree by merge order, which is right even where heights fall.

    Parameters
    ----------
    Z : array-like of shape (n_samples - 1, 4)
        A linkage matrix.
    n_clusters : int, optional
        Stop at the last moment at which this many clusters have `min_cluster_size` rows.
    distance_threshold : float, optional
        Or stop at the first merge above this height.
    min_cluster_size : int, default 1
        Smaller clusters are outliers.

    Returns
    -------
    labels : ndarray of int32, shape (n_samples,)
        0 for the largest cluster, 1 for the next, and so on; -1 for outliers.
    """
    merges = check_linkage_matrix(Z)
    weights = np.ones(len(merges) + 1, np.int32)
    min_size = check_integer("min_cluster_size", min_cluster_size, 1)
    if (n_clusters is None) == (distance_threshold is None):
        raise ValueError("Give exactly one of n_clusters and distance_threshold.")
    growth = Growth(merges, weights)
    if n_clusters is None:
        too_high = merges[:, 2] > check_number("distance_threshold", distance_threshold, 0)
        moment = int(np.append(too_high, True).argmax())
    else:
        n_clusters = check_integer("n_clusters", n_clusters, 1, len(weights))
        if (found := growth.last_moment_with(n_clusters, min_size)) is None:
            raise ValueError(
                f"The tree never has n_clusters={n_clusters} clusters of at least "
                f"min_cluster_size={min_size} rows at once."
            )
        moment = found
    return rank_by_size(growth.label(min_size, moment), weights)


def check_linkage_matrix(Z: ArrayLike) -> Floats:
    """Return `Z` as float64 if it is one whole binary tree with the right sizes."""
    merges = np.asarray(Z)
    if merges.dtype.kind not in "iuf":
        raise TypeError(f"A linkage matrix holds real numbers, not {merges.dtype}.")
    if merges.ndim != 2 or merges.shape[1] != 4:
        raise ValueError(f"A linkage matrix has shape (n_samples - 1, 4), not {merges.shape}.")
    merges, n_leaves = np.ascontiguousarray(merges, np.float64), len(merges) + 1
    _require(np.isfinite(merges), "holds NaN or infinity")
    _require(merges[:, 2] >= 0, "has a negative height")
    children = merges[:, :2].T.copy()
    exists = (children >= 0) & (children < n_leaves + np.arange(len(merges)))
    _require((exists & (children == np.floor(children))).T, "merges a cluster that does not exist")
    nodes = children.astype(np.intp)
    _require((np.bincount(nodes.ravel())[nodes] == 1).T, "merges a cluster that is merged twice")
    sizes = np.concatenate([np.ones(n_leaves), merges[:, 3]])
    _require(sizes[nodes].sum(axis=0) == merges[:, 3], "has the wrong size")
    return merges


def _require(holds: Mask, fault: str) -> None:
    if not holds.all():
        raise ValueError(f"Row {np.argwhere(~holds)[0, 0]} of the linkage matrix {fault}.")
