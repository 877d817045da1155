"""How many rows to draw, and drawing them."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cure.io.arrays import ArrayRows
from cure.support.types import Floats, Indices
from cure.support.validation import (
    RandomState,
    check_fraction,
    check_integer,
    check_number,
    seed_from,
)

DELTA = 0.001  # The accepted chance that a sample shortchanges a cluster.


class Sample(NamedTuple):
    indices: Indices  # Ascending.
    rows: Floats
    n_source_rows: int
    weights: Floats | None = None  # Positive. How many rows each one counts as, if not one.


def chernoff_sample_size(
    n_samples: int, min_cluster_size: int, *, fraction: float, delta: float = DELTA
) -> int:
    """Return how many rows to sample so that no cluster is shortchanged (the paper's Theorem 1).

    Parameters
    ----------
    n_samples : int
        Rows in the data. The result is never more.
    min_cluster_size : int
        Rows in the smallest cluster that matters.
    fraction : float
        The share of that cluster's rows that the sample should hold.
    delta : float, default 0.001
        The accepted chance that it holds fewer.
    """
    n_samples = check_integer("n_samples", n_samples, 1)
    size = check_integer("min_cluster_size", min_cluster_size, 1, n_samples)
    wanted = check_number("fraction", fraction, 0, 1) * size
    expected = expected_count_for(wanted, check_fraction("delta", delta))
    return min(n_samples, math.ceil(expected * n_samples / size))


def expected_count_for(count: float, delta: float = DELTA) -> float:
    """Return the mean that a cluster's rows in the sample need, to reach `count` all but surely."""
    log_odds = -math.log(delta)
    return count + log_odds + math.sqrt(log_odds**2 + 2 * count * log_odds)


def sure_count_from(expected: float) -> float:
    """Invert `expected_count_for`."""
    return expected - math.sqrt(-2 * math.log(DELTA) * expected)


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
    return sample_blocks(map(ArrayRows, blocks), size, seed).rows


def sample_indices(n_rows: int, size: int, seed: int) -> Indices:
    """Return the rows that `sample_blocks` would draw, without reading any."""
    indices = np.arange(min(size, n_rows))
    if size < n_rows:
        _Reservoir(indices, seed).advance_to(n_rows)
    return np.sort(indices)


def sample_blocks(blocks: Iterable[ArrayRows], size: int, seed: int) -> Sample:
    """Draw `size` rows in one pass, converting only those that enter the reservoir."""
    placed = _place(blocks)
    head = []
    for start, block in placed:
        head.append(block.read(np.arange(min(len(block), size - start))))
        if start + len(block) >= size:
            break
    if not head:
        raise ValueError("There are no rows to sample.")
    rows = np.concatenate(head)
    reservoir = _Reservoir(np.arange(len(rows)), seed)
    for start, block in chain([(start, block)], placed):  # noqa: B020 - resumes the first loop
        if start + len(block) > size:
            slots = reservoir.advance_to(start + len(block))
            rows[slots] = block.read(reservoir.indices[slots] - start)
    order = np.argsort(reservoir.indices)
    return Sample(reservoir.indices[order], rows[order], start + len(block))


def _place(blocks: Iterable[ArrayRows]) -> Iterator[tuple[int, ArrayRows]]:
    start, n_features, names = 0, None, None
    for block in filter(len, blocks):
        if n_features not in (None, block.n_features):
            raise ValueError(
                f"The block at row {start} has {block.n_features} columns, not {n_features}."
            )
        if names and block.feature_names not in (None, names):
            raise ValueError(
                f"The block at row {start} has the columns {block.feature_names}, not {names}."
            )
        yield start, block
        start, n_features = start + len(block), block.n_features
        names = names or block.feature_names


class _Reservoir:
    """Vitter's skipping, by Li's Algorithm L, drawn a batch of replacements at a time.

    Give each row a uniform key and keep the lowest keys. The highest kept key is the chance that
    the next row enters, so the wait is geometric, and each entry multiplies that key by a
    Beta(size, 1) variate. No draw depends on how far the caller advances at once.
    """

    def __init__(self, indices: Indices, seed: int) -> None:
        self.indices = indices  # The row in each slot.
        self._generator = np.random.default_rng(seed)
        self._chance, self._last_drawn = 1.0, len(indices) - 1
        self._rows = self._slots = np.empty(0, np.int64)  # Replacements still to come.

    def advance_to(self, n_rows: int) -> Indices:
        """Offer the rows before `n_rows`, and return the slots that changed, in row order."""
        while self._last_drawn < n_rows:
            self._draw_batch()
        count = np.searchsorted(self._rows, n_rows)
        rows, self._rows = self._rows[:count], self._rows[count:]
        slots, self._slots = self._slots[:count], self._slots[count:]
        np.maximum.at(self.indices, slots, rows)
        changed: Indices = slots[self.indices[slots] == rows]
        return changed

    def _draw_batch(self) -> None:
        size = len(self.indices)
        chances = self._chance * np.cumprod(self._generator.beta(size, 1, size))
        rows = self._last_drawn + np.cumsum(self._generator.geometric(chances))
        self._chance, self._last_drawn = chances[-1], rows[-1]
        self._rows = np.concatenate([self._rows, rows])
        self._slots = np.concatenate([self._slots, self._generator.integers(size, size=size)])
