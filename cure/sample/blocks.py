"""Which rows of a block a sampler may use, how they are counted, and what a sample is.

A row is usable unless its weight is zero, or it has a missing cell and such rows are skipped.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple, Self

import numpy as np

from cure.space.metrics import BadRowError, Metric
from cure.space.rows import AnyFloats, Rows
from cure.support.types import Floats, Indices


class Sample(NamedTuple):
    indices: Indices  # Ascending.
    rows: AnyFloats
    weights: Floats | None  # Positive. How many rows each one counts as, if not one.
    n_source_rows: int  # Usable or not.
    total: float  # The weight of the source's usable rows, or their count if they have none.
    is_whole: bool  # Whether every usable row is in.

    @property
    def fraction(self) -> float:
        return 1 if self.is_whole else len(self.rows) / self.n_source_rows


class Census(NamedTuple):
    n_rows: int = 0
    n_usable: int = 0
    weight: Fraction = Fraction()  # Exact, so that it does not depend on where blocks end.

    @classmethod
    def of(cls, usable: Rows) -> Self:
        weight = Fraction(len(usable)) if usable.weights is None else _add_exactly(usable.weights)
        return cls(len(usable) + usable.n_dropped, len(usable), weight)

    @classmethod
    def add_up(cls, parts: Iterable[Self]) -> Self:
        n_rows, n_usable, weights = zip(*parts, strict=True)
        return cls(sum(n_rows), sum(n_usable), sum(weights, Fraction()))

    @property
    def total(self) -> float:
        if self.weight > sys.float_info.max:
            raise ValueError("The sum of the weights is too large for float64.")
        return int(self.weight) if self.weight == self.n_usable else float(self.weight)


def select_usable(block: Rows, skips_missing: bool, metric: Metric) -> Rows:
    """Where missing cells are skipped, a missing weight counts as 0."""
    if block.weights is None:
        return block.select(metric.find_complete(block.read_floats())) if skips_missing else block
    weights = block.weights.astype(np.float64, copy=False)
    is_bad = (weights < 0) | (np.isinf(weights) if skips_missing else ~np.isfinite(weights))
    if is_bad.any():
        fault = f"has the weight {weights[is_bad][0]}, but weights must be finite and not negative"
        raise BadRowError(block.first_row + int(is_bad.argmax()), fault)
    is_usable = weights > 0
    if skips_missing:
        is_usable &= metric.find_complete(block.read_floats())
    return replace(block, weights=weights).select(is_usable)


def join_blocks(blocks: Iterable[AnyFloats], n_rows: int, n_features: int) -> AnyFloats:
    """Concatenate blocks while holding one at a time. The result is float32 if all of them are."""
    rows: AnyFloats = np.empty((n_rows, n_features), np.float32)
    start = 0
    for block in blocks:
        if block.itemsize > rows.itemsize:
            filled, rows = rows[:start], np.empty(rows.shape)
            rows[:start] = filled
        rows[start : start + len(block)] = block
        start += len(block)
    return rows


def split_indices(indices: Indices, starts: Sequence[int]) -> Iterator[tuple[int, Indices]]:
    """Yield each chunk that holds some of the ascending indices, and their positions in it."""
    bounds = np.searchsorted(indices, starts)
    for chunk in np.flatnonzero(np.diff(bounds)).tolist():
        yield chunk, indices[bounds[chunk] : bounds[chunk + 1]] - starts[chunk]


def _add_exactly(values: Floats) -> Fraction:
    """Add up to 2**25 positive values, which is more than any block has, with no rounding.

    Each is split into its upper and lower bits. Halves with one exponent add up exactly in float64.
    """
    bits = values.view(np.int64)
    exponents, upper = bits >> 52, (bits & -(1 << 26)).view(np.float64)
    sums = np.append(np.bincount(exponents, upper), np.bincount(exponents, values - upper))
    if np.isinf(sums).any():
        return Fraction(2**1024)  # Beyond float64, which `Census.total` reports.
    return sum(map(Fraction, sums[sums > 0].tolist()), Fraction())
