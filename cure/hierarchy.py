"""The exact tree of all rows, and flat clusters from it."""

import math

import numpy as np
from numpy.typing import ArrayLike

from cure.io.arrays import read_all_rows
from cure.settings import Rules
from cure.space.metrics import metric_named
from cure.space.points import Points
from cure.support.execution import Execution
from cure.support.types import Floats, Labels
from cure.support.validation import check_integer, check_number
from cure.tree.clustering import merge_rows
from cure.tree.head_start import head_start
from cure.tree.labels import rank_by_size
from cure.tree.linkage_matrix import check_linkage_matrix
from cure.tree.outlier_phases import Growth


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
    points = Points.from_rows(read_all_rows(X, measure), measure)
    forest = head_start(points, rules, math.inf, execution)
    merges = merge_rows(points, forest.finish(rules, execution=execution))
    merges[:, 2] = points.transform.to_heights(merges[:, 2])
    return merges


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
