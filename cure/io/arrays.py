"""Rows in memory or in a memory map, converted to floats only a piece at a time."""

from collections.abc import Callable, Generator
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cure.io.columns import check_vectors_alone, find_features, name_features
from cure.io.frames import open_frame
from cure.io.matrices import check_has_features, check_not_empty, explain_shape, to_floats
from cure.sample.source import Source
from cure.space.metrics import BadRowError, Metric
from cure.space.points import check_tree_size
from cure.space.rows import AnyFloats, Result, Rows, RowTask, warn_of_distances
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Indices, Names


def open_rows(
    data: Any, first_row: int = 0, columns: Names | None = None, widths: list[int] | None = None
) -> Rows:
    """Open a 2-D array-like, a frame, or a column of vectors. It may have no rows.

    If it names its columns, and `columns` are given, it is read as those, in that order.
    `widths` are given for a part of a larger frame, which need not show them itself.
    """
    if is_dask(data):
        raise TypeError("This needs its rows in memory. Use CURE.fit, or call compute first.")
    frame = open_frame(data)
    names = None if frame.is_series else name_columns(frame.names)
    if names and columns and columns != names:
        frame.chosen = find_features(columns, names)
    elif names and not columns and (index := frame.find_index()):
        frame.chosen = [column for column in frame.chosen if column not in index]
    frame.widths = widths or list(map(frame.measure, frame.chosen))
    if not (widths or (names and columns)):
        check_vectors_alone([frame.names[column] for column in frame.chosen], frame.widths)
    if frame.is_series and not frame.widths[0]:
        raise explain_shape(frame.shape[:1], type(data).__name__)
    check_has_features(frame.shape)
    features = names and name_features((names[i] for i in frame.chosen), frame.widths)
    return Rows(frame, first_row, feature_names=features)


class ArraySource(Source):
    def __init__(
        self,
        data: Any,
        columns: Names | None = None,
        skips_missing: bool = False,
        weights: Any = None,
    ) -> None:
        self._rows = open_rows(data, columns=columns)
        check_not_empty(len(self._rows))
        self._weights = None if weights is None else read_weights(weights, len(self._rows))
        self.n_features, self.feature_names = self._rows.n_features, self._rows.feature_names
        self.skips_missing, self.is_weighted = skips_missing, weights is not None
        self.is_in_memory = not isinstance(data, np.memmap)

    def scan(
        self, task: Callable[[Rows], Result], execution: Execution = SERIAL, step: str = ""
    ) -> Generator[Result, None, None]:
        for block in split_into_blocks(self._rows, self._weights):
            yield task(self._select_usable(block))

    def apply(self, task: RowTask, blank: NDArray[Any], execution: Execution) -> Any:
        return task(self._rows, execution)

    def count_seekable_rows(self) -> int:
        return len(self._rows)

    def _take(self, indices: Indices, execution: Execution) -> AnyFloats:
        return self._rows.read_floats(slice(None) if len(indices) == len(self._rows) else indices)


def split_into_blocks(rows: Rows, weights: NDArray[Any] | None) -> Generator[Rows, None, None]:
    for piece in rows.pieces():
        block = rows.cut(piece)
        yield block if weights is None else replace(block, weights=to_floats(weights[piece]))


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
    rows = open_rows(data)
    check_not_empty(len(rows))
    check_tree_size(len(rows))
    values = rows.read()
    try:
        replace(rows, data=values).apply(metric.check)
    except BadRowError as error:
        error.advice = ""  # It names an option that only the estimator has.
        raise
    warn_of_distances(values, np.arange(len(values)), len(values))
    return values


def name_columns(labels: list[object]) -> Names | None:
    """Return a frame's names as text, unless it only numbers its columns."""
    return None if all(isinstance(label, Integral) for label in labels) else tuple(map(str, labels))


def is_dask(data: object) -> bool:
    """Say whether this is one of Dask's own collections, without importing Dask."""
    return hasattr(data, "__dask_graph__") and hasattr(data, "npartitions")
