"""Rows as the core wants them: distinct, weighted, and scaled to the top of float64's range.

Scaling by a power of two changes no bit of any result. With the largest value just under 2^480,
no squared distance overflows, and distances some 10^298 times smaller still do not underflow.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from cure import _core
from cure.arrays import Floats, Indices, Labels
from cure.clusters import Clusters
from cure.gaps import distance_of
from cure.metrics import Metric

MAX_ROWS = 1_000_000_000  # In one tree: the core numbers its nodes with 32-bit integers.

_TOP_EXPONENT = 480
MAX_COORDINATE = 2.0 ** (_TOP_EXPONENT + 1)  # Leaves room for rounding in means.
_LARGEST_SCALE_EXPONENT = 1000  # The scale itself must be a float64.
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
    weights: Labels  # How many rows each point stands for.
    of_row: Labels  # Each row's point.
    metric: Metric
    scale: float

    @classmethod
    def from_rows(cls, rows: Floats, metric: Metric) -> Self:
        embedded = metric.check(rows)
        of_row, first_rows = _core.group_rows(embedded)
        if len(first_rows) < len(embedded):
            embedded, weights = embedded[first_rows], np.bincount(of_row).astype(np.int32)
        else:
            weights = np.ones(len(embedded), np.int32)
        largest = max(embedded.max(), -embedded.min())
        scale = 2.0 ** min(_TOP_EXPONENT - math.frexp(largest)[1], _LARGEST_SCALE_EXPONENT)
        with np.errstate(under="ignore"):
            coordinates = embedded * scale
        if not _are_resolved(coordinates):
            raise ValueError(
                f"The range of values is too wide for float64 distances: beside {largest:.3g}, "
                "some rows differ too little to tell apart. Remove or round the extreme values."
            )
        return cls(coordinates, weights, of_row, metric, scale)

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, leaves: Indices) -> Clusters:
        """Return some of the points, each as a cluster."""
        return Clusters.of_points(self.coordinates.take(leaves, axis=0), self.weights[leaves])

    def to_heights(self, gaps: Floats) -> Floats:
        """Convert the core's gaps to the user's distances, which must fit in float64."""
        heights = self._unscale(gaps)
        if not np.isfinite(heights).all():
            raise ValueError("The range of values is too wide: some distances overflow float64.")
        return heights

    def _unscale(self, gaps: Floats) -> Floats:
        with np.errstate(over="ignore", under="ignore"):
            return self.metric.from_core(distance_of(gaps, self.metric.p) / self.scale)

    def core_threshold(self, threshold: float | None) -> float:
        """Return the largest gap whose height is at most `threshold`.

        Searching, not inverting, lets a height copied from a tree work as a threshold exactly.
        """
        if threshold is None:
            return math.inf
        bits = np.zeros(1, np.int64)  # Positive floats sort as their bits do.
        infinity = np.array([math.inf]).view(np.int64)
        for place in reversed(range(63)):
            trial = bits | 1 << place
            if trial < infinity and self._unscale(trial.view(np.float64)) <= threshold:
                bits = trial
        return float(bits.view(np.float64)[0])


def _are_resolved(coordinates: Floats) -> bool:
    """Say whether the points stay distinct when rounded to the finest usable step."""
    already_rounded = _FINEST_STEP * 2.0**53
    tiny = (coordinates < already_rounded) & (coordinates > -already_rounded)
    if not tiny.any():
        return True
    rounded = coordinates.copy()
    rounded[tiny] = np.round(coordinates[tiny] / _FINEST_STEP) * _FINEST_STEP
    return len(_core.group_rows(rounded)[1]) == len(coordinates)
