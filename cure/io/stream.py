"""Rows that arrive once, as a user's own blocks."""

from collections.abc import Iterable, Iterator

from numpy.typing import ArrayLike

from cure.io.frames import open_rows
from cure.sample.reservoir import sample_uniformly
from cure.space.rows import Rows
from cure.support.types import Floats
from cure.support.validation import RandomState, check_integer, seed_from


def reservoir_sample(
    blocks: Iterable[ArrayLike], size: int, *, random_state: RandomState = 0
) -> Floats:
    """Draw rows uniformly without replacement, in one pass and in memory for the sample alone.

    Parameters
    ----------
    blocks : iterable of array-like of shape (n_rows, n_features)
        The data. How it is split into blocks does not affect the sample.
    size : int
        Rows to draw. If there are fewer, all are returned.
    random_state : int, RandomState, Generator or None, default 0

    Returns
    -------
    rows : ndarray of float64, shape (size, n_features)
        In their original order.
    """
    size, seed = check_integer("size", size, 1), seed_from(random_state)
    return Rows(sample_uniformly(_open_blocks(blocks), size, seed).rows).read()


def _open_blocks(blocks: Iterable[ArrayLike]) -> Iterator[Rows]:
    start, n_features, names = 0, None, None
    for block in filter(len, (open_rows(data, start) for data in blocks)):
        place = f"The block at row {start}"
        if n_features not in (None, block.n_features):
            raise ValueError(f"{place} has {block.n_features} columns, not {n_features}.")
        if names and block.feature_names not in (None, names):
            raise ValueError(f"{place} has the columns {block.feature_names}, not {names}.")
        yield block
        start, n_features = start + len(block), block.n_features
        names = names or block.feature_names
