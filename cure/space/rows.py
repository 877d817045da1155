"""The one container in which a user's rows travel, from any source to the sample and the labels."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from cure.space.metrics import BadRowError
from cure.support.execution import Execution
from cure.support.types import Floats, Indices, Names

AnyFloats: TypeAlias = NDArray[np.floating[Any]]  # Contiguous float32 or float64.
Which: TypeAlias = slice | Indices
Result = TypeVar("Result")

_ALL = slice(None)
_PIECE_VALUES = 1 << 19
_COMPARED_ROWS = 100


class Matrix(Protocol):
    """An array of floats, or a table that converts its rows to one when they are indexed."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, which: Which, /) -> AnyFloats: ...


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of a source. They know their numbers in it, and give those to any error."""

    data: Matrix
    first_row: int = 0
    offsets: Indices | None = None  # Each row's, from `first_row`. None stands for 0, 1, 2, ...
    n_dropped: int = 0  # Rows of the same stretch of the source that `select` has left out.
    feature_names: Names | None = None
    weights: NDArray[Any] | None = None
    kept: Any = None  # An Arrow batch of a file's columns, to be written beside the labels.

    def __len__(self) -> int:
        return self.data.shape[0]

    @property
    def n_features(self) -> int:
        return self.data.shape[1]

    def locate(self, which: Which) -> Indices:
        """Return some rows' numbers in the source."""
        if self.offsets is not None:
            return self.first_row + self.offsets[which]
        if isinstance(which, slice):
            which = np.arange(*which.indices(len(self)))
        return self.first_row + which

    def pieces(self, at_least: int = 1) -> list[slice]:
        """Split the rows evenly into pieces that are small enough to convert."""
        n_rows = len(self)
        count = min(n_rows, max(at_least, math.ceil(n_rows * self.n_features / _PIECE_VALUES)))
        return [slice(n_rows * i // count, n_rows * (i + 1) // count) for i in range(count)]

    def read_floats(self, which: Which = _ALL) -> AnyFloats:
        """Return float32 if the data fits it, or else float64. Missing values become NaN."""
        try:
            return self.data[which]
        except BadRowError as error:
            raise self._place(error, which) from None

    def read(self, which: Which = _ALL) -> Floats:
        """Return contiguous float64, perhaps a view."""
        return self.read_floats(which).astype(np.float64, copy=False)

    def apply(self, function: Callable[[Floats], Result], which: Which = _ALL) -> Result:
        """Call a function on the rows as float64, and place any bad row that it finds."""
        values = self.read(which)
        try:
            return function(values)
        except BadRowError as error:
            raise self._place(error, which) from None

    def cut(self, piece: slice) -> Self:
        """Convert one of the `pieces`, so that reading it again costs nothing."""
        data = self.read_floats(piece)
        weights = None if self.weights is None else self.weights[piece]
        if self.offsets is not None:
            return replace(self, data=data, weights=weights, offsets=self.offsets[piece])
        return replace(self, data=data, weights=weights, first_row=self.first_row + piece.start)

    def select(self, is_wanted: NDArray[np.bool_]) -> Self:
        if is_wanted.all():
            return self
        wanted = np.flatnonzero(is_wanted)
        return replace(
            self,
            data=self.read_floats().take(wanted, axis=0),
            offsets=wanted if self.offsets is None else self.offsets[wanted],
            n_dropped=self.n_dropped + len(self) - len(wanted),
            weights=None if self.weights is None else self.weights[wanted],
        )

    def _place(self, error: BadRowError, which: Which) -> BadRowError:
        """Give an error the row's number in the source, and the column's name."""
        error.row = int(self.locate(which)[error.row])
        if self.feature_names and isinstance(error.column, int):
            error.column = self.feature_names[error.column]
        return error


RowTask: TypeAlias = Callable[[Rows, Execution], NDArray[Any]]  # Gives a result for each row.


def warn_of_distances(rows: AnyFloats, indices: Indices, n_rows: int) -> None:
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
