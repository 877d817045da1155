"""Checking NumPy arrays, and converting them to floats."""

import math
from collections.abc import Iterable, Sequence
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cure.space.metrics import BadRowError
from cure.space.rows import AnyFloats

_NOT_REAL = (str, bytes, complex, np.complexfloating, np.datetime64, np.timedelta64)
_VECTORS = (np.ndarray, list, tuple)


def as_array(data: Any) -> NDArray[Any]:
    """Convert an array-like, but keep its mask, and leave a sparse matrix to be refused."""
    array: NDArray[Any] = data
    try:
        if isinstance(data, list | tuple) and any(map(np.ma.isMaskedArray, data)):
            array = np.ma.stack(data)
        elif not np.ma.isMaskedArray(data) and not hasattr(data, "nnz"):
            array = np.asarray(data)
    except ValueError as error:
        raise ValueError("The rows are ragged: all must have the same length.") from error
    if array.shape == (0,):
        check_not_empty(0)
    return array


def check_matrix(matrix: NDArray[Any], type_name: str) -> None:
    """Refuse an array that is not dense, real and 2-D. No value is read."""
    if hasattr(matrix, "nnz"):
        raise TypeError(
            "Sparse input is not supported, because means are dense. Reduce it to about 100 "
            "columns with sklearn.decomposition.TruncatedSVD first, as docs/recipes.md shows."
        )
    if matrix.dtype.kind == "c":
        raise ValueError("Complex data not supported: CURE needs real numbers.")
    if matrix.dtype.kind not in "biufO":
        found = "text" if matrix.dtype.kind in "SUT" else f"values of type {matrix.dtype}"
        raise TypeError(f"Found {found}, but CURE needs real numbers.")
    if matrix.ndim != 2:
        raise explain_shape(matrix.shape, type_name)


def explain_shape(shape: tuple[int, ...], type_name: str) -> ValueError:
    advice = "Reshape your data: X.reshape(-1, 1) for one column, X.reshape(1, -1) for one row."
    # The pairs of n points number n (n - 1) / 2.
    if len(shape) == 1 and shape[0] > 3 and math.sqrt(8 * shape[0] + 1).is_integer():
        advice = (
            "If it is a condensed distance matrix, pass the observations instead, because CURE "
            "takes means. If it is one column, pass numpy.c_[X]; if it is one row, [X]."
        )
    return ValueError(f"Expected a 2-D array of rows, got a {len(shape)}-D {type_name}. {advice}")


def check_has_features(shape: tuple[float, int]) -> None:
    if not shape[1]:
        raise ValueError(f"Found 0 feature(s) (shape={shape}) while a minimum of 1 is required.")


def check_not_empty(n_rows: int) -> None:
    if not n_rows:
        raise ValueError("Found no rows: 0 samples, while a minimum of 1 is required.")


def to_floats(values: NDArray[Any]) -> AnyFloats:
    """Return contiguous floats, perhaps a view: float32 for floats that fit it, or else float64."""
    kind = np.float32 if values.dtype.kind == "f" and values.itemsize <= 4 else np.float64
    if values.dtype.kind not in "biuf":
        _check_objects(np.asarray(values))
    try:
        with np.errstate(over="raise"):
            if np.ma.isMaskedArray(values):
                values = np.ma.filled(values.astype(kind), np.nan)
            return np.require(values, kind, ["C_CONTIGUOUS", "ALIGNED"])
    except (OverflowError, FloatingPointError) as error:
        raise ValueError("Found a number that is too large for float64.") from error


def read_weights(weights: Any, n_rows: int | None) -> NDArray[Any]:
    """Return one number for each row. Their values are checked as they are used."""
    array = weights if np.ma.isMaskedArray(weights) else np.asarray(weights)
    if array.ndim != 1 or n_rows not in (None, len(array)):
        expected = "n_samples" if n_rows is None else n_rows
        raise ValueError(f"sample_weight must have the shape ({expected},), not {array.shape}.")
    if array.dtype.kind not in "biufO":
        raise TypeError(f"sample_weight must hold real numbers, not {array.dtype}.")
    return to_floats(array) if array.dtype == object or np.ma.isMaskedArray(array) else array


def join_columns(columns: Sequence[AnyFloats]) -> AnyFloats:
    """Put columns of numbers or of vectors side by side. One of vectors alone is not copied."""
    is_whole = len(columns) == 1 and columns[0].ndim == 2
    return columns[0] if is_whole else np.column_stack(columns)


def measure_objects(cells: Iterable[object]) -> int:
    """Return the width of a column of objects. Its first vector or number decides."""
    for cell in cells:
        if isinstance(cell, _VECTORS) and len(cell):
            return len(cell)
        if isinstance(cell, Number | str) and not _is_null(cell):
            break
    return 0


def read_objects(cells: NDArray[Any], width: int) -> AnyFloats:
    """Convert numbers, or turn a column of vectors into rows. A null becomes NaN."""
    if not width:
        return to_floats(cells)
    vectors, missing = cells.tolist(), np.full(width, np.nan, np.float32)
    for row, cell in enumerate(vectors):
        if not isinstance(cell, _VECTORS):
            if not _is_null(cell):
                raise BadRowError(row, f"has {cell!r} in place of a vector")
            vectors[row] = missing
        elif len(cell) != width:
            raise ragged(row, len(cell), width)
    matrix = as_array(vectors or missing[None][:0])
    check_matrix(matrix, "column of vectors")
    return to_floats(matrix)


def ragged(row: int, length: int, width: int) -> BadRowError:
    return BadRowError(row, f"has a vector of length {length}, but the first has length {width}")


def _is_null(cell: object) -> bool:
    return cell is None or (isinstance(cell, float | np.floating) and math.isnan(cell))


def _check_objects(values: NDArray[Any]) -> None:
    """NumPy would parse "1.5", count a date's ticks, and drop an imaginary part."""
    for value in values.flat:
        if isinstance(value, _NOT_REAL):
            found = "text" if isinstance(value, str | bytes) else f"the {type(value).__name__}"
            raise TypeError(f"Found {found} {value!r}, but CURE needs real numbers.")
