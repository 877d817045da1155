"""What a sampler takes and gives: blocks of rows, and a sample of them.

A row is usable unless its weight is zero, or it has a missing cell and such rows are skipped.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, Self

import numpy as np

from cure.space.rows import AnyFloats, Rows
from cure.support.types import Floats, Indices

_EXACT_TERMS = 1 << 25  # So many halves of a float64 add up with no rounding.


class Sample(NamedTuple):
    indices: Indices  # Ascending.
    rows: Floats
    weights: Floats | None  # Positive. How many rows each one counts as, if not one.
    n_source_rows: int  # Usable or not.
    total: float  # The weight of the source's usable rows, or their count if they have none.
    is_whole: bool  # Whether every usable row is in.


class Census(NamedTuple):
    n_rows: int = 0
    n_usable: int = 0
    weight: Fraction = Fraction()  # Exact, so that it does not depend on where blocks end.

    @classmethod
    def add_up(cls, parts: Iterable[Self]) -> Self:
        n_rows, n_usable, weights = zip(*parts, strict=True)
        return cls(sum(n_rows), sum(n_usable), sum(weights, Fraction()))

    @property
    def total(self) -> float:
        if self.weight > sys.float_info.max:
            raise ValueError("The sum of the weights is too large for float64.")
        return int(self.weight) if self.weight == self.n_usable else float(self.weight)


class Block(NamedTuple):
    """Some consecutive rows of a source."""

    rows: Rows
    first_row: int
    usable: Indices | None = None  # Positions in `rows`. None stands for all.
    weights: Floats | None = None  # Of the usable rows.

    @classmethod
    def checked(cls, rows: Rows, first_row: int, weights: Floats | None, skips: bool) -> Self:
        """Find the usable rows. Where missing cells are skipped, a missing weight counts as 0."""
        if weights is None and not skips:
            return cls(rows, first_row)
        is_usable = np.ones(len(rows), bool) if weights is None else weights > 0
        if weights is not None:
            is_bad = (weights < 0) | (np.isinf(weights) if skips else ~np.isfinite(weights))
            if is_bad.any():
                raise ValueError(
                    f"Row {first_row + is_bad.argmax()} has the weight {weights[is_bad][0]}, "
                    "but weights must be finite and not negative."
                )
        if skips:
            missing_cells = np.flatnonzero(np.isnan(rows.read_floats(slice(None))))
            is_usable[missing_cells // rows.n_features] = False
        if is_usable.all():
            return cls(rows, first_row, None, weights)
        usable = np.flatnonzero(is_usable)
        return cls(rows, first_row, usable, None if weights is None else weights[usable])

    @property
    def n_usable(self) -> int:
        return len(self.rows if self.usable is None else self.usable)

    def locate(self, ranks: Indices) -> Indices:
        """Return the source's indices of some usable rows, given by their order among those."""
        return self.first_row + (ranks if self.usable is None else self.usable[ranks])

    def read(self, indices: Indices) -> AnyFloats:
        return self.rows.read_floats(indices - self.first_row)

    def take_census(self) -> Census:
        weight = Fraction(self.n_usable) if self.weights is None else _add_exactly(self.weights)
        return Census(len(self.rows), self.n_usable, weight)


def split_indices(indices: Indices, starts: Sequence[int]) -> Iterator[tuple[int, Indices]]:
    """Yield each chunk that holds some of the ascending indices, and their positions in it."""
    bounds = np.searchsorted(indices, starts)
    for chunk in np.flatnonzero(np.diff(bounds)).tolist():
        yield chunk, indices[bounds[chunk] : bounds[chunk + 1]] - starts[chunk]


def _add_exactly(values: Floats) -> Fraction:
    """Add positive values with no rounding.

    Each is split into its upper and lower bits. Halves with one exponent add up exactly in float64.
    """
    total = Fraction()
    for start in range(0, len(values), _EXACT_TERMS):
        terms = values[start : start + _EXACT_TERMS]
        bits = terms.view(np.int64)
        exponents, upper = bits >> 52, (bits & -(1 << 26)).view(np.float64)
        for half in (upper, terms - upper):
            sums = np.bincount(exponents, half)
            if np.isinf(sums).any():
                return Fraction(2**1024)  # Beyond float64, which `Census.total` reports.
            total += sum(map(Fraction, sums[sums > 0].tolist()))
    return total
