"""Rows in memory or in a memory map, converted to float64 only a piece at a time."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cure.arrays import Floats, Indices

Names: TypeAlias = tuple[str, ...]

_PIECE_VALUES = 1 << 19


class ArrayRows:
    """A 2-D array-like, or a pandas or Polars frame, of real numbers. It may have no rows."""

    def __init__(self, data: Any) -> None:
        if hasattr(data, "nnz"):
            raise TypeError("Sparse input is not supported, because means are dense. Use toarray.")
        self._library = _frame_library(data)
        self.feature_names: Names | None = None
        if self._library:
            self.feature_names = text_names(data.columns)
            check_column_types(data)
        else:
            data = _as_matrix(data)
        self._data = data
        self.n_features: int = data.shape[1]
        if not self.n_features:
            raise ValueError(
                f"Found 0 feature(s) (shape={data.shape}) while a minimum of 1 is required."
            )

    def __len__(self) -> int:
        return len(self._data)

    def pieces(self, at_least: int = 1) -> list[slice]:
        """Split the rows evenly into pieces that are small enough to convert."""
        n_rows = len(self)
        count = min(n_rows, max(at_least, math.ceil(n_rows * self.n_features / _PIECE_VALUES)))
        return [slice(n_rows * i // count, n_rows * (i + 1) // count) for i in range(count)]

    def read(self, which: slice | Indices) -> Floats:
        """Return rows as contiguous float64, perhaps a view. Missing values become NaN."""
        if self._library == "pandas":
            rows = self._data.iloc[which]
            if not any(dtype == np.dtype(object) for dtype in rows.dtypes):
                return _to_floats(rows.to_numpy(np.float64, na_value=np.nan))
            return _to_floats(rows.to_numpy(object, na_value=np.nan))
        if self._library == "polars":
            return _to_floats(self._data[which].cast(float).to_numpy(order="c"))
        return _to_floats(self._data[which])


def read_all_rows(data: Any, check_size: Callable[[int], None]) -> Floats:
    rows = ArrayRows(data)
    check_not_empty(len(rows))
    check_size(len(rows))
    return rows.read(slice(None))


def check_not_empty(n_rows: int) -> None:
    if not n_rows:
        raise ValueError("Found no rows: 0 samples, while a minimum of 1 is required.")


def text_names(columns: Sequence[object]) -> Names | None:
    """Return the column names, unless some are not text, as when pandas numbers them."""
    names = tuple(str(name) for name in columns if isinstance(name, str))
    return names if len(names) == len(columns) else None


def match_columns(wanted: Names, available: Names) -> None:
    """Check that each wanted name picks exactly one of the available columns."""
    counts = Counter(available)
    if missing := [name for name in wanted if not counts[name]]:
        raise ValueError(
            f"The model's columns {missing} are missing; the data has {list(available)}."
        )
    if repeated := [name for name in wanted if counts[name] > 1]:
        raise ValueError(f"The columns cannot be matched by name: {repeated[0]!r} is repeated.")


def check_column_types(frame: Any) -> None:
    """Refuse a frame with a column that holds neither numbers nor booleans."""
    for name, dtype in zip(frame.columns, frame.dtypes, strict=True):
        if hasattr(dtype, "is_numeric"):
            is_real = dtype.is_numeric() or dtype.to_python() is bool
        else:
            is_real = dtype.kind in "biuf" or dtype == np.dtype(object)
        if not is_real:
            raise TypeError(
                f"Column {name!r} has type {dtype}, but CURE needs real numbers, "
                "not text, categories, dates or complex numbers."
            )


def _frame_library(data: object) -> str | None:
    if hasattr(data, "columns") and hasattr(data, "dtypes"):
        if hasattr(data, "iloc"):
            return "pandas"
        if hasattr(data, "get_column"):
            return "polars"
    return None


def _as_matrix(data: Any) -> NDArray[Any]:
    if isinstance(data, list | tuple) and any(map(np.ma.isMaskedArray, data[:1])):
        data = np.ma.stack(data)
    try:
        matrix: NDArray[Any] = data if np.ma.isMaskedArray(data) else np.asarray(data)
    except ValueError as error:
        raise ValueError("The rows are ragged: all must have the same length.") from error
    if matrix.dtype.kind == "c":
        raise ValueError("Complex data not supported: CURE needs real numbers.")
    if matrix.dtype.kind not in "biufO":
        found = "text" if matrix.dtype.kind in "SUT" else f"values of type {matrix.dtype}"
        raise TypeError(f"Found {found}, but CURE needs real numbers.")
    if matrix.shape == (0,):
        check_not_empty(0)
    if matrix.ndim != 2:
        raise ValueError(
            f"Expected a 2-D array of rows, got a {matrix.ndim}-D {type(data).__name__}. "
            "Reshape your data: X.reshape(-1, 1) for one column, X.reshape(1, -1) for one row."
        )
    return matrix


def _to_floats(rows: NDArray[Any]) -> Floats:
    if rows.dtype.kind == "O":
        # NumPy would parse "1.5" and drop the imaginary part of its own complex scalars.
        for value in np.asarray(rows).flat:
            if isinstance(value, str | bytes | complex | np.complexfloating):
                found = "text" if isinstance(value, str | bytes) else "the complex number"
                raise TypeError(f"Found {found} {value!r}, but CURE needs real numbers.")
    if np.ma.isMaskedArray(rows):
        rows = np.ma.filled(rows.astype(np.float64), np.nan)
    return np.require(rows, np.float64, ["C_CONTIGUOUS", "ALIGNED"])
