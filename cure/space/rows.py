"""What the fit and the model ask of a block of a user's rows, whatever holds them."""

import warnings
from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cure.support.execution import Execution
from cure.support.types import Floats, Indices

AnyFloats: TypeAlias = NDArray[np.floating[Any]]  # Contiguous float32 or float64.

_COMPARED_ROWS = 100


class Rows(Protocol):
    n_features: int

    def __len__(self) -> int: ...

    def pieces(self, at_least: int = 1) -> list[slice]:
        """Split the rows evenly into pieces that are small enough to convert."""

    def read(self, which: slice | Indices) -> Floats:
        """Return rows as contiguous float64, perhaps a view. Missing values become NaN."""

    def read_floats(self, which: slice | Indices) -> AnyFloats:
        """Do as `read` does, but return float32 if the data is float32 or float16."""


class FloatRows:
    """One piece of rows that have been read already."""

    def __init__(self, values: AnyFloats) -> None:
        self._values, self.n_features = values, values.shape[1]

    def __len__(self) -> int:
        return len(self._values)

    def pieces(self, at_least: int = 1) -> list[slice]:
        return [slice(0, len(self))] if len(self) else []

    def read(self, which: slice | Indices) -> Floats:
        return self._values[which].astype(np.float64, copy=False)

    def read_floats(self, which: slice | Indices) -> AnyFloats:
        return self._values[which]


# Gives a result for each of some rows. Its errors count them from the last argument.
RowTask: TypeAlias = Callable[[Rows, Execution, int], NDArray[Any]]


def warn_of_distances(rows: Floats, indices: Indices, n_rows: int) -> None:
    """Warn if the rows at these indices, out of `n_rows`, seem to be from a distance matrix."""
    if n_rows != rows.shape[1] or len(rows) < 3 or rows[np.arange(len(rows)), indices].any():
        return
    square = rows[:_COMPARED_ROWS, indices[:_COMPARED_ROWS]]
    if square.any() and square.min() >= 0 and np.allclose(square, square.T, atol=0):
        warnings.warn(
            "X looks like a distance matrix, but each row is clustered as a point. "
            "CURE takes means, so it needs the observations themselves.",
            stacklevel=3,
        )
