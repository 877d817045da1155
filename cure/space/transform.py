"""The one way from a user's rows to the core's points, and back.

A row's columns are divided by their deviations if the user asks, it is mapped to the sphere if the
metric needs that, and it is multiplied by a power of two. That last step changes no bit of any
result. With the largest value just under 2^480, no squared distance overflows, and distances some
10^298 times smaller still do not underflow.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cure.space.gaps import distance_of
from cure.space.metrics import Metric
from cure.support.types import Floats

_TOP_EXPONENT = 480
MAX_COORDINATE = 2.0 ** (_TOP_EXPONENT + 1)  # Leaves room for rounding in means.
_LARGEST_FACTOR_EXPONENT = 1000  # The factor itself must be a float64.


@dataclass(frozen=True, eq=False)
class Transform:
    metric: Metric
    factor: float = 1  # The power of two.
    divisors: Floats | None = None  # For each column.

    def scaled_for(self, largest: float) -> Self:
        """Choose the factor for embedded rows of this largest magnitude."""
        exponent = _TOP_EXPONENT - math.frexp(largest)[1]
        return replace(self, factor=2.0 ** min(exponent, _LARGEST_FACTOR_EXPONENT))

    @property
    def p(self) -> float:
        """The exponent of the Lp distance between points."""
        return self.metric.p

    def embed(self, rows: Floats) -> Floats:
        """Do all but multiply by `factor`, which the core does as it labels, without a copy.

        It may let NaN and infinity through.
        """
        return self.metric.embed(self._divide(rows))

    def check(self, rows: Floats) -> Floats:
        """Embed rows, or name the first that has no place in the metric."""
        return self.metric.check(self._divide(rows))

    def _divide(self, rows: Floats) -> Floats:
        if self.divisors is None:
            return rows
        with np.errstate(over="ignore", under="ignore"):
            return rows / self.divisors

    def to_points(self, rows: Floats) -> Floats:
        """Map rows to points, or name the first row that has none."""
        embedded = self.check(rows)
        # As in labelling, a row too remote to measure is scaled down, keeping its direction.
        largest = abs(embedded).max(axis=1, keepdims=True)
        with np.errstate(all="ignore"):
            points: Floats = embedded * np.minimum(self.factor, MAX_COORDINATE * 2**17 / largest)
        return points

    def to_rows(self, points: Floats) -> Floats:
        rows = self.metric.project(points / self.factor)
        return rows if self.divisors is None else rows * self.divisors

    def to_distances(self, gaps: Floats) -> Floats:
        """Convert the core's gaps to the user's distances, which may overflow to infinity."""
        with np.errstate(over="ignore", under="ignore"):
            return self.metric.from_core(distance_of(gaps, self.p) / self.factor)

    def to_heights(self, gaps: Floats) -> Floats:
        """Convert gaps to distances for a tree, where they must be finite."""
        heights = self.to_distances(gaps)
        if not np.isfinite(heights).all():
            raise ValueError("The range of values is too wide: some distances overflow float64.")
        return heights

    def to_gap(self, threshold: float | None) -> float:
        """Return the largest gap whose distance is at most `threshold`.

        Searching, not inverting, lets a height copied from a tree work as a threshold exactly.
        """
        if threshold is None:
            return math.inf
        bits = np.zeros(1, np.int64)  # Positive floats sort as their bits do.
        infinity = np.array([math.inf]).view(np.int64)
        for place in reversed(range(63)):
            trial = bits | 1 << place
            if trial < infinity and self.to_distances(trial.view(np.float64)) <= threshold:
                bits = trial
        return float(bits.view(np.float64)[0])
