"""Checking a tree that comes from outside."""

import numpy as np
from numpy.typing import ArrayLike

from cure.support.types import Floats, Mask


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
