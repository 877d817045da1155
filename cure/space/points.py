"""Rows as the core wants them: transformed, distinct and weighted."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cure import _core
from cure.space.metrics import Metric
from cure.space.transform import Transform
from cure.support.types import Floats, Labels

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
    weights: Labels  # How many rows each point stands for.
    of_row: Labels  # Each row's point.
    transform: Transform

    @classmethod
    def from_rows(cls, rows: Floats, metric: Metric) -> Self:
        transform, embedded = Transform.fit(rows, metric)
        of_row, first_rows = _core.group_rows(embedded)
        if len(first_rows) < len(embedded):
            embedded, weights = embedded[first_rows], np.bincount(of_row).astype(np.int32)
        else:
            weights = np.ones(len(embedded), np.int32)
        with np.errstate(under="ignore"):
            coordinates = embedded * transform.factor
        if not _are_resolved(coordinates):
            raise ValueError(
                f"The range of values is too wide for float64 distances: beside "
                f"{abs(rows).max():.3g}, some rows differ too little to tell apart. "
                "Remove or round the extreme values."
            )
        return cls(coordinates, weights, of_row, transform)

    def __len__(self) -> int:
        return len(self.weights)


def _are_resolved(coordinates: Floats) -> bool:
    """Say whether the points stay distinct when rounded to the finest usable step."""
    already_rounded = _FINEST_STEP * 2.0**53
    tiny = (coordinates < already_rounded) & (coordinates > -already_rounded)
    if not tiny.any():
        return True
    rounded = coordinates.copy()
    rounded[tiny] = np.round(coordinates[tiny] / _FINEST_STEP) * _FINEST_STEP
    return len(_core.group_rows(rounded)[1]) == len(coordinates)
