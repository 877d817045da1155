"""Rows as the core wants them: transformed, distinct and weighted."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cure import _core
from cure.space.metrics import Metric
from cure.space.statistics import measure_deviations
from cure.space.transform import Transform
from cure.support.types import Floats, Labels, Mask

MAX_ROWS = 1_000_000_000  # In one tree: the core numbers its nodes with 32-bit integers.

_FINEST_STEP = 2.0**-511  # The smallest difference whose square keeps all its digits.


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
        cls, rows: Floats, metric: Metric, weights: Floats | None = None, standardizes: bool = False
    ) -> Self:
        """`weights` are positive. Whole ones give the points that repeating the rows would."""
        divisors = _find_divisors(rows, metric, weights) if standardizes else None
        transform, embedded = Transform.fit(rows, metric, divisors)
        of_row, first_rows = _core.group_rows(embedded)
        if len(first_rows) < len(embedded):
            embedded = embedded[first_rows]
        counts, per_weight = _to_counts(of_row, len(embedded), weights)
        with np.errstate(under="ignore"):
            coordinates = embedded * transform.factor
        if not _are_resolved(coordinates, embedded):
            raise ValueError(
                f"The range of values is too wide for float64 distances: beside "
                f"{abs(rows).max():.3g}, some rows differ too little to tell apart. "
                "Remove or round the extreme values."
            )
        return cls(coordinates, counts, of_row, transform, per_weight)

    def __len__(self) -> int:
        return len(self.weights)

    def select(self, kept: Mask) -> Self:
        """Return some of the points, as if each were one row."""
        weights = self.weights[kept]
        of_row = np.arange(len(weights), dtype=np.int32)
        return replace(self, coordinates=self.coordinates[kept], weights=weights, of_row=of_row)

    @property
    def unit(self) -> float:
        """What one row adds to `weights`: a row of weight 1, or the mean point if that is less."""
        return min(self.per_weight, float(self.weights.mean()))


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


def _are_resolved(coordinates: Floats, unscaled: Floats) -> bool:
    """Say whether the points stay distinct when rounded to the finest usable step."""
    already_rounded = _FINEST_STEP * 2.0**53
    tiny = (coordinates < already_rounded) & (coordinates > -already_rounded)
    if np.count_nonzero(tiny) == np.count_nonzero(unscaled == 0):
        return True
    rounded = coordinates.copy()
    rounded[tiny] = np.round(coordinates[tiny] / _FINEST_STEP) * _FINEST_STEP
    return len(_core.group_rows(rounded)[1]) == len(coordinates)
