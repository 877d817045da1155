"""Rows in memory or in a memory map, converted to float64 only a piece at a time."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cure.space.rows import AnyFloats
from cure.support.types import Floats, Indices, Names

_PIECE_VALUES = 1 << 19
_NOT_REAL = (str, bytes, complex, np.complexfloating, np.datetime64, np.timedelta64)


class ArrayRows:
    """A 2-D array-like, or a pandas or Polars frame, of real numbers. It may have no rows.

    If it names its columns, and `columns` are given, it is read as those, in that order.
    """

    def __init__(self, data: Any, columns: Names | None = None) -> None:
        if is_dask(data):
            raise TypeError("This needs its rows in memory. Use CURE.fit, or call compute first.")
        self._library = _frame_library(data)
        self._data: Any = data if self._library else _as_matrix(data)
        # Selecting from a pandas frame may copy it, so that too is done a piece at a time.
        self._selection = choose_columns(data, columns) if self._library else None
        no_rows = self._slice(slice(0))
        self.feature_names = text_names(no_rows.columns) if self._library else None
        self.n_features: int = no_rows.shape[1]
        check_has_features((len(self), self.n_features))
        if self._library:
            check_column_types(no_rows)

    def __len__(self) -> int:
        return len(self._data)

    def pieces(self, at_least: int = 1) -> list[slice]:
        """Split the rows evenly into pieces that are small enough to convert."""
        n_rows = len(self)
        count = min(n_rows, max(at_least, math.ceil(n_rows * self.n_features / _PIECE_VALUES)))
        return [slice(n_rows * i // count, n_rows * (i + 1) // count) for i in range(count)]

    def read(self, which: slice | Indices) -> Floats:
        """Return rows as contiguous float64, perhaps a view. Missing values become NaN."""
        return self.read_floats(which).astype(np.float64, copy=False)

    def read_floats(self, which: slice | Indices) -> AnyFloats:
        rows = self._slice(which)
        if self._library == "pandas":
            has_objects = any(dtype == np.dtype(object) for dtype in rows.dtypes)
            rows = rows.to_numpy(object if has_objects else np.float64, na_value=np.nan)
        elif self._library == "polars":
            rows = rows.cast(float).to_numpy(order="c")
        return _to_floats(rows)

    def _slice(self, which: slice | Indices) -> Any:
        rows = self._data.iloc[which] if self._library == "pandas" else self._data[which]
        return rows[self._selection] if self._selection else rows


def read_all_rows(data: Any, check_size: Callable[[int], None]) -> Floats:
    rows = ArrayRows(data)
    check_not_empty(len(rows))
    check_size(len(rows))
    return rows.read(slice(None))


def is_dask(data: object) -> bool:
    """Say whether this is one of Dask's own collections, without importing Dask."""
    return hasattr(data, "__dask_graph__") and hasattr(data, "npartitions")


def check_has_features(shape: tuple[float, int]) -> None:
    if not shape[1]:
        raise ValueError(f"Found 0 feature(s) (shape={shape}) while a minimum of 1 is required.")


def check_not_empty(n_rows: int) -> None:
    if not n_rows:
        raise ValueError("Found no rows: 0 samples, while a minimum of 1 is required.")


def text_names(columns: Sequence[object]) -> Names | None:
    """Return the column names, unless some are not text, as when pandas numbers them."""
    names = tuple(str(name) for name in columns if isinstance(name, str))
    return names if len(names) == len(columns) else None


def choose_columns(frame: Any, wanted: Names | None) -> list[str] | None:
    """Return what to select from a frame to get the wanted columns, or None to take it as it is."""
    available = tuple(name for name in frame.columns if isinstance(name, str))
    if not wanted or not available or text_names(frame.columns) == wanted:
        return None
    match_columns(wanted, available)
    return list(wanted)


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
        if isinstance(dtype, np.dtype) and not dtype.isnative:
            raise TypeError(
                f"Column {name!r} has a foreign byte order, in which pandas cannot select rows. "
                "Pass the array itself, or convert the frame with astype(float)."
            )


def _frame_library(data: object) -> str | None:
    if hasattr(data, "columns") and hasattr(data, "dtypes"):
        if hasattr(data, "iloc"):
            return "pandas"
        if hasattr(data, "get_column"):
            return "polars"
    return None


def _as_matrix(data: Any) -> NDArray[Any]:
    matrix: NDArray[Any] = data
    try:
        if isinstance(data, list | tuple) and any(map(np.ma.isMaskedArray, data)):
            matrix = np.ma.stack(data)
        elif not np.ma.isMaskedArray(data) and not hasattr(data, "nnz"):
            matrix = np.asarray(data)
    except ValueError as error:
        raise ValueError("The rows are ragged: all must have the same length.") from error
    if matrix.shape == (0,):
        check_not_empty(0)
    check_matrix(matrix, type(data).__name__)
    return matrix


def check_matrix(matrix: NDArray[Any], type_name: str) -> None:
    """Refuse an array that is not dense, real and 2-D. No value is read."""
    if hasattr(matrix, "nnz"):
        raise TypeError("Sparse input is not supported, because means are dense. Use toarray.")
    if matrix.dtype.kind == "c":
        raise ValueError("Complex data not supported: CURE needs real numbers.")
    if matrix.dtype.kind not in "biufO":
        found = "text" if matrix.dtype.kind in "SUT" else f"values of type {matrix.dtype}"
        raise TypeError(f"Found {found}, but CURE needs real numbers.")
    if matrix.ndim != 2:
        raise ValueError(
            f"Expected a 2-D array of rows, got a {matrix.ndim}-D {type_name}. "
            "Reshape your data: X.reshape(-1, 1) for one column, X.reshape(1, -1) for one row."
        )


def _to_floats(rows: NDArray[Any]) -> AnyFloats:
    kind = np.float32 if rows.dtype.kind == "f" and rows.itemsize <= 4 else np.float64
    if rows.dtype.kind == "O":
        _check_objects(np.asarray(rows))
    try:
        with np.errstate(over="raise"):
            if np.ma.isMaskedArray(rows):
                rows = np.ma.filled(rows.astype(kind), np.nan)
            return np.require(rows, kind, ["C_CONTIGUOUS", "ALIGNED"])
    except (OverflowError, FloatingPointError) as error:
        raise ValueError("Found a number that is too large for float64.") from error


def _check_objects(values: NDArray[np.object_]) -> None:
    """NumPy would parse "1.5", count a date's ticks, and drop an imaginary part."""
    for value in values.flat:
        if isinstance(value, _NOT_REAL):
            found = "text" if isinstance(value, str | bytes) else f"the {type(value).__name__}"
            raise TypeError(f"Found {found} {value!r}, but CURE needs real numbers.")
