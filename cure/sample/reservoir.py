"""Drawing rows uniformly: reservoir sampling."""

from collections.abc import Iterable

import numpy as np

from cure.sample.blocks import Sample
from cure.space.rows import Rows
from cure.support.types import Indices


def sample_indices(n_rows: int, size: int, seed: int) -> Indices:
    """Return the rows that `sample_uniformly` would draw if all were usable. None is read."""
    indices = np.arange(min(size, n_rows))
    if size < n_rows:
        _Reservoir(indices, seed).advance_to(n_rows)
        indices.sort()
    return indices


def sample_uniformly(blocks: Iterable[Rows], size: int, seed: int) -> Sample:
    """Draw `size` usable rows in one pass, reading only those that enter the reservoir."""
    first_indices, first_rows = [], []  # Until there are enough to fill the reservoir.
    reservoir, n_rows, n_usable = None, 0, 0
    for block in blocks:
        first_rank, n_usable = n_usable, n_usable + len(block)
        n_rows += len(block) + block.n_dropped
        if reservoir is None:
            firsts = np.arange(min(n_usable, size) - first_rank)
            first_indices.append(block.locate(firsts))
            first_rows.append(block.read_floats(firsts))
            if n_usable <= size:
                continue
            reservoir = _Reservoir(np.arange(size), seed)
            indices, rows = np.concatenate(first_indices), np.concatenate(first_rows, dtype=float)
            first_rows.clear()
        slots = reservoir.advance_to(n_usable)
        entering = reservoir.ranks[slots] - first_rank
        indices[slots], rows[slots] = block.locate(entering), block.read_floats(entering)
    if not n_rows:
        raise ValueError("There are no rows to sample.")
    if reservoir is None:
        indices, rows = np.concatenate(first_indices), np.concatenate(first_rows, dtype=float)
    else:
        order = np.argsort(indices)
        indices, rows = indices[order], rows[order]
    return Sample(indices, rows, None, n_rows, n_usable, n_usable <= size)


class _Reservoir:
    """Vitter's skipping, by Li's Algorithm L, drawn a batch of replacements at a time.

    Give each row a uniform key and keep the lowest keys. The highest kept key is the chance that
    the next row enters, so the wait is geometric, and each entry multiplies that key by a
    Beta(size, 1) variate. No draw depends on how far the caller advances at once.
    """

    def __init__(self, ranks: Indices, seed: int) -> None:
        self.ranks = ranks  # Of the row in each slot, among the usable rows.
        self._generator = np.random.default_rng(seed)
        self._chance, self._last_drawn = 1.0, len(ranks) - 1
        self._rows = self._slots = np.empty(0, np.int64)  # Replacements still to come.

    def advance_to(self, n_rows: int) -> Indices:
        """Offer the rows before `n_rows`, and return the slots that changed, in row order."""
        while self._last_drawn < n_rows:
            self._draw_batch()
        count = np.searchsorted(self._rows, n_rows)
        rows, self._rows = self._rows[:count], self._rows[count:]
        slots, self._slots = self._slots[:count], self._slots[count:]
        np.maximum.at(self.ranks, slots, rows)
        changed: Indices = slots[self.ranks[slots] == rows]
        return changed

    def _draw_batch(self) -> None:
        size = len(self.ranks)
        # From exponentials, which NumPy draws several times faster than either distribution.
        for_keys, for_waits = self._generator.standard_exponential((2, size))
        chances = self._chance * np.exp(for_keys.cumsum() / -size)
        waits = (for_waits / -np.log1p(-chances)).astype(np.int64) + 1
        rows = self._last_drawn + waits.cumsum()
        self._chance, self._last_drawn = chances[-1], rows[-1]
        self._rows = np.concatenate([self._rows, rows])
        self._slots = np.concatenate([self._slots, self._generator.integers(size, size=size)])
