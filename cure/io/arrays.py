"""Rows in memory or in a memory map, converted to floats only a piece at a time."""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cure.io.columns import SKIP_MISSING, count_features, find_features, name_features
from cure.io.frames import Frame, Vectors, open_frame
from cure.io.matrices import (
    as_array,
    check_has_features,
    check_matrix,
    check_not_empty,
    explain_shape,
    to_floats,
)
from cure.sample.blocks import Block
from cure.sample.source import Result, Source
from cure.space.metrics import BadRowError, Metric
from cure.space.points import check_tree_size
from cure.space.rows import AnyFloats, RowTask, warn_of_distances
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Indices, Names

_PIECE_VALUES = 1 << 19


class ArrayRows:
    """A 2-D array-like, a frame, or a column of vectors, of real numbers. It may have no rows.

    If it names its columns, and `columns` are given, it is read as those, in that order.
    `widths` are given for a part of a larger frame, which need not show them itself.
    """

    def __init__(
        self, data: Any, columns: Names | None = None, widths: list[int] | None = None
    ) -> None:
        if is_dask(data):
            raise TypeError("This needs its rows in memory. Use CURE.fit, or call compute first.")
        self.feature_names: Names | None = None
        self.widths: list[int] = []
        self._frame, type_name = open_frame(data), type(data).__name__
        self._data = self._frame.data if self._frame else as_array(data)
        if not self._frame and self._data.ndim == 1 and self._data.dtype == object:
            self._frame = Vectors(self._data, [0], is_series=True)
        if self._frame:
            self._choose_columns(self._frame, columns, widths)
            self.n_features = count_features(self.widths)
            if self._frame.is_series and not self.widths[0]:
                raise explain_shape((len(self),), type_name)
        else:
            check_matrix(self._data, type_name)
            self.n_features = self._data.shape[1]
        check_has_features((len(self), self.n_features))

    def __len__(self) -> int:
        return len(self._data)

    def pieces(self, at_least: int = 1) -> list[slice]:
        n_rows = len(self)
        count = min(n_rows, max(at_least, math.ceil(n_rows * self.n_features / _PIECE_VALUES)))
        return [slice(n_rows * i // count, n_rows * (i + 1) // count) for i in range(count)]

    def read(self, which: slice | Indices) -> Floats:
        return self.read_floats(which).astype(np.float64, copy=False)

    def read_floats(self, which: slice | Indices) -> AnyFloats:
        if not self._frame:
            return to_floats(self._data[which])
        try:
            return self._frame.read(which, self.widths)
        except BadRowError as error:
            rows = range(len(self))[which] if isinstance(which, slice) else which
            raise error.at_row(int(rows[error.row])) from None

    @contextmanager
    def naming_missing(self, first_row: int, advice: str = SKIP_MISSING) -> Iterator[None]:
        """Reword a complaint about a missing cell in these rows, to name its column."""
        try:
            yield
        except BadRowError as error:
            if not 0 <= error.row - first_row < len(self):
                raise
            values = self.read(np.array([error.row - first_row]))[0]
            if not np.isnan(values[feature := int(np.isfinite(values).argmin())]):
                raise
            column = repr(self.feature_names[feature]) if self.feature_names else feature
            fault = f"contains NaN or a masked value, in column {column}. {advice}"
            raise BadRowError(error.row, fault.strip()) from None

    def _choose_columns(self, frame: Frame, wanted: Names | None, widths: list[int] | None) -> None:
        names = None if frame.is_series else name_columns(frame.names)
        if names and wanted and wanted != names:
            frame.chosen = find_features(wanted, names)
        self.widths = widths or frame.measure()
        if any(self.widths) and len(self.widths) > 1 and not (widths or (names and wanted)):
            name = frame.names[int(np.argmax(self.widths))]
            raise ValueError(
                f"Column {name!r} holds vectors, so it is unclear whether the other columns are "
                f"features too. Select the columns, as in X[[{name!r}]]."
            )
        if names:
            self.feature_names = name_features((names[i] for i in frame.chosen), self.widths)


class ArraySource(Source):
    def __init__(
        self,
        data: Any,
        columns: Names | None = None,
        skips_missing: bool = False,
        weights: Any = None,
    ) -> None:
        self._rows = ArrayRows(data, columns)
        check_not_empty(len(self._rows))
        self._weights = None if weights is None else read_weights(weights, len(self._rows))
        self.n_features, self.feature_names = self._rows.n_features, self._rows.feature_names
        self.skips_missing, self.is_weighted = skips_missing, weights is not None
        self.is_in_memory = not isinstance(data, np.memmap)

    def scan(
        self, task: Callable[[Block], Result], execution: Execution = SERIAL, step: str = ""
    ) -> Generator[Result, None, None]:
        return scan_rows(task, self._rows, 0, self._weights, self.skips_missing)

    def apply(self, task: RowTask, blank: NDArray[Any], execution: Execution) -> Any:
        with self._rows.naming_missing(0):
            return task(self._rows, execution, 0)

    def count_seekable_rows(self) -> int:
        return len(self._rows)

    def _take(self, indices: Indices, execution: Execution) -> Floats:
        return self._rows.read(slice(None) if len(indices) == len(self._rows) else indices)


def scan_rows(
    task: Callable[[Block], Result],
    rows: ArrayRows,
    first_row: int,
    weights: NDArray[Any] | None,
    skips_missing: bool,
) -> Generator[Result, None, None]:
    for piece in rows.pieces():
        try:
            values = rows.read_floats(piece)
        except BadRowError as error:
            raise error.at_row(first_row + error.row) from None
        own_weights = None if weights is None else weights[piece]
        with rows.naming_missing(first_row):
            result = task(check_block(values, first_row + piece.start, own_weights, skips_missing))
        yield result


def check_block(
    rows: AnyFloats, first_row: int, weights: NDArray[Any] | None, skips: bool
) -> Block:
    floats = None if weights is None else to_floats(weights).astype(np.float64, copy=False)
    return Block.checked(ArrayRows(rows), first_row, floats, skips)


def read_weights(weights: Any, n_rows: int | None) -> NDArray[Any]:
    """Return one real number for each row. Their values are checked as they are used."""
    array = weights if np.ma.isMaskedArray(weights) else np.asarray(weights)
    if array.ndim != 1 or n_rows not in (None, len(array)):
        expected = "n_samples" if n_rows is None else n_rows
        raise ValueError(f"sample_weight must have the shape ({expected},), not {array.shape}.")
    if array.dtype.kind not in "biufO":
        raise TypeError(f"sample_weight must hold real numbers, not {array.dtype}.")
    return array


def read_all_rows(data: Any, metric: Metric) -> Floats:
    """Return rows that all have a place in the metric, for functions that do not sample or skip."""
    rows = ArrayRows(data)
    check_not_empty(len(rows))
    check_tree_size(len(rows))
    values = rows.read(slice(None))
    with rows.naming_missing(0, advice=""):
        metric.check(values)
    warn_of_distances(values, np.arange(len(values)), len(values))
    return values


def name_columns(labels: list[object]) -> Names | None:
    """Return a frame's names as text, unless it only numbers its columns."""
    return None if all(isinstance(label, Integral) for label in labels) else tuple(map(str, labels))


def is_dask(data: object) -> bool:
    """Say whether this is one of Dask's own collections, without importing Dask."""
    return hasattr(data, "__dask_graph__") and hasattr(data, "npartitions")
