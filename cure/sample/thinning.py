"""Choosing a bounded number of rows from each cluster, by their row numbers alone."""

import numpy as np

from cure.space.rows import Rows
from cure.support.types import Indices, Labels

MOST_VALUES = 1 << 21  # In the rows chosen from all clusters together.
_FEWEST_ROWS, _MOST_ROWS = 32, 10_000  # From one cluster.
# Rows take these random keys in turn. Their count is prime, so data is unlikely to repeat in step.
_KEYS = np.random.default_rng(0).permutation(65_521).astype(np.uint16)


def thin(rows: Rows, labels: Labels, sizes: Indices) -> Indices:
    """Return the positions of the chosen rows: all of a small cluster, and none labelled -1.

    `sizes` are those of the whole clusters. A larger size only takes rows out of the choice.
    """
    quota = np.clip(MOST_VALUES // (len(sizes) * rows.n_features), _FEWEST_ROWS, _MOST_ROWS)
    limits = np.append(len(_KEYS) * quota / np.maximum(sizes, quota), 0)  # The last is for -1.
    if rows.offsets is None:  # The same keys, many times faster.
        keys = np.resize(np.roll(_KEYS, -rows.first_row), len(rows))
    else:
        keys = _KEYS[rows.locate(slice(None)) % len(_KEYS)]
    candidates = np.flatnonzero(keys <= int(limits.max()))
    return candidates[keys[candidates] < limits[labels[candidates]]]
