"""Rows as the core wants them: transformed, distinct and weighted."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cure import _core
from cure.space.metrics import Metric
from cure.space.rows import AnyFloats, Rows
from cure.space.statistics import measure_deviations
from cure.space.transform import Transform
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Indices, Labels

MAX_ROWS = 1_000_000_000  # In one tree: the core numbers its nodes with 32-bit integers.

_FINEST_STEP = 2.0**-511  # The smallest difference whose square keeps all its digits.
_ALREADY_ROUNDED = _FINEST_STEP * 2.0**53


def check_tree_size(n_rows: int) -> None:
    if n_rows > MAX_ROWS:
        raise ValueError(
            f"One tree holds at most {MAX_ROWS:,} rows, not {n_rows:,}. "
            "Use cure.CURE with a smaller sample_size."
        )


@dataclass(frozen=True)
class Points:
    """The distinct rows, numbered by first appearance."""

    coordinates: Floats
    weights: Labels  # How many rows each point stands for, if `per_weight` is 1.
    of_row: Labels  # Each row's point.
    transform: Transform
    per_weight: float = 1  # What a row of weight 1 adds to `weights`.

    @classmethod
    def from_rows(
        cls,
        rows: AnyFloats,
        metric: Metric,
        weights: Floats | None = None,
        standardizes: bool = False,
        execution: Execution = SERIAL,
    ) -> Self:
        """`weights` are positive. Whole ones give the points that repeating the rows would."""
        divisors = _find_divisors(Rows(rows).read(), metric, weights) if standardizes else None
        transform = Transform(metric, 1, divisors)
        coordinates, smallest, largest = _embed(Rows(rows), transform, execution)
        transform = transform.scaled_for(largest)
        of_row, first_rows = _core.group_rows(coordinates)
        if len(first_rows) < len(rows):
            coordinates = _compact(coordinates, first_rows)
        counts, per_weight = _to_counts(of_row, len(coordinates), weights)
        with np.errstate(under="ignore"):
            coordinates *= transform.factor
        if smallest * transform.factor < _ALREADY_ROUNDED and not _are_resolved(coordinates):
            raise ValueError(
                f"The range of values is too wide for float64 distances: beside "
                f"{abs(rows).max():.3g}, some rows differ too little to tell apart. "
                "Remove or round the extreme values."
            )
        return cls(coordinates, counts, of_row, transform, per_weight)

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, kept: Indices | Labels) -> Self:
        """Return some of the points, as if each were one row."""
        weights = self.weights[kept]
        of_row = np.arange(len(weights), dtype=np.int32)
        coordinates = self.coordinates.take(kept, axis=0)
        return replace(self, coordinates=coordinates, weights=weights, of_row=of_row)

    @property
    def unit(self) -> float:
        """What one row adds to `weights`: a row of weight 1, or the mean point if that is less."""
        return min(self.per_weight, float(self.weights.mean()))


def _embed(rows: Rows, transform: Transform, execution: Execution) -> tuple[Floats, float, float]:
    """Return the one float64 copy that a fit makes, and its least and greatest magnitude but 0."""
    embedded = np.empty((len(rows), rows.apply(transform.check, slice(1)).shape[1]))

    def embed(piece: slice) -> tuple[float, float]:
        embedded[piece] = rows.apply(transform.check, piece)
        bits = abs(embedded[piece]).view(np.uint64)  # They sort as the magnitudes do.
        largest = bits.max()
        bits -= np.uint64(1)  # Zero wraps around to the top.
        return float(bits.min().view(np.float64)), float(largest.view(np.float64))

    smallest, largest = zip(*execution.map(embed, rows.pieces()), strict=True)
    return embedded, float(np.fmin.reduce([*smallest, math.inf])), max(largest)


def _compact(coordinates: Floats, kept: Labels) -> Floats:
    """Move the kept rows to the front in place, where a second copy might not fit."""
    for piece in Rows(coordinates[: len(kept)]).pieces():
        coordinates[piece] = coordinates.take(kept[piece], axis=0)
    front = coordinates[: len(kept)]
    return front.copy() if 2 * len(kept) < len(coordinates) else front


def _to_counts(of_row: Labels, n_points: int, weights: Floats | None) -> tuple[Labels, float]:
    """The core counts in 32 bits, so other weights are rounded to a few 10^-9 of their total."""
    if weights is None and n_points == len(of_row):
        return np.ones(n_points, np.int32), 1
    totals = np.bincount(of_row, weights)
    if (total := totals.sum()) <= MAX_ROWS and np.array_equal(totals, totals.round()):
        return totals.astype(np.int32), 1
    exponent = min(29 - math.frexp(total)[1], 1023)
    # Rounding up lets no point vanish, and no cluster fall short of a size that it has.
    return np.ceil(np.ldexp(totals, exponent)).clip(1).astype(np.int32), 2.0**exponent


def _find_divisors(rows: Floats, metric: Metric, weights: Floats | None) -> Floats:
    """Return each column's deviation. One that is constant but for rounding is never magnified."""
    metric.check(rows)
    of_row, first_rows = _core.group_rows(rows)
    deviations = measure_deviations(rows[first_rows], np.bincount(of_row, weights).astype(float))
    sizes = abs(rows[0])
    return np.where(deviations > 16 * np.spacing(sizes), deviations, np.maximum(sizes, 1))


def _are_resolved(coordinates: Floats) -> bool:
    """Say whether the points stay distinct when rounded to the finest usable step."""
    rounded, is_tiny = coordinates.copy(), abs(coordinates) < _ALREADY_ROUNDED
    rounded[is_tiny] = np.round(coordinates[is_tiny] / _FINEST_STEP) * _FINEST_STEP
    return len(_core.group_rows(rounded)[1]) == len(coordinates)
