"""Dask arrays and DataFrames. Rows stay put: the sample comes here, and the model goes to them.

Dask may regroup a DataFrame's partitions whenever it optimises an expression. So sampling works on
one frozen list of chunks, and labelling assumes nothing about where a partition starts.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cure.io.arrays import (
    ArrayRows,
    check_column_types,
    check_has_features,
    check_matrix,
    check_not_empty,
    choose_columns,
    text_names,
)
from cure.io.source import Result, Source
from cure.sample.reservoir import Sample, sample_indices
from cure.space.metrics import BadRowError
from cure.space.rows import RowTask
from cure.support.execution import SERIAL, Execution
from cure.support.extras import needs_extra
from cure.support.types import Floats, Indices, Labels, Names

with needs_extra("dask", "Dask input"):
    from dask.array.core import Array
    from dask.array.utils import meta_from_array
    from dask.base import compute
    from dask.delayed import delayed


class DaskSource(Source):
    def __init__(self, data: Any, columns: Names | None = None) -> None:
        self._starts: list[int] | None = None  # Each chunk's first row, and then the total.
        if isinstance(data, Array):
            data, self.feature_names = _in_whole_rows(data), None
            self.n_features = data.shape[1]
            if not math.isnan(data.shape[0]):
                check_not_empty(data.shape[0])
                self._starts = [0, *accumulate(data.chunks[0])]
        elif hasattr(type(data), "columns") and data.ndim == 2:
            if selection := choose_columns(data, columns):
                data = data[selection]
            check_column_types(data)
            self.n_features, self.feature_names = len(data.columns), text_names(data.columns)
            check_has_features((math.nan, self.n_features))
        else:
            raise TypeError(f"Expected a Dask array or DataFrame, got a {type(data).__name__}.")
        self._data = data

    @cached_property
    def _chunks(self) -> list[Any]:
        chunks = self._data.to_delayed()
        return list(chunks.flat) if isinstance(self._data, Array) else chunks

    def _find_starts(self) -> list[int]:
        if self._starts is None:
            self._starts = [0, *accumulate(_compute(map(delayed(len), self._chunks)))]
            check_not_empty(self._starts[-1])
        return self._starts

    def count_rows(self) -> int:
        return self._find_starts()[-1]

    def sample(self, size: int, seed: int, execution: Execution) -> Sample:
        starts = self._find_starts()
        indices = sample_indices(starts[-1], size, seed)
        shares = np.split(indices, np.searchsorted(indices, starts[1:-1]))
        reads = [
            delayed(_read_rows)(chunk, share - start)
            for chunk, start, share in zip(self._chunks, starts, shares, strict=False)
            if len(share)
        ]
        return Sample(indices, np.concatenate(_compute(reads)), starts[-1])

    def scan(self, task: Callable[[Floats, int], Result]) -> Iterator[Result]:
        """Double the batch of chunks each time: a caller may stop early, or need them all."""
        scans = list(map(delayed(partial(_scan_chunk, task)), self._chunks, self._find_starts()))
        batch_size = 1
        while scans:
            for outcome in _compute(scans[:batch_size]):
                if isinstance(outcome, ValueError):
                    raise outcome
                yield from outcome
            scans, batch_size = scans[batch_size:], 2 * batch_size

    def apply(self, task: RowTask, blank: NDArray[Any], execution: Execution) -> Any:
        shipped = _ship(task)
        if not isinstance(self._data, Array):
            return self._data.map_partitions(_label_partition, shipped, meta=("label", np.int32))
        return self._data.map_blocks(
            _label_chunk, shipped, _ship(self._starts), drop_axis=1, meta=np.empty(0, np.int32)
        )


def _compute(tasks: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(compute(*tasks))  # type: ignore[no-untyped-call]


def _ship(value: object) -> Any:
    """As a task of its own, a value is sent to each worker once, not with every chunk."""
    return delayed(value, pure=False, traverse=False)


def _in_whole_rows(array: Any) -> Any:
    check_matrix(meta_from_array(array), "Dask array")  # type: ignore[no-untyped-call]
    if math.isnan(array.shape[1]):
        array = array.copy().compute_chunk_sizes()
    check_has_features(array.shape)
    return array.rechunk({1: -1}, method="tasks")


def _read_rows(chunk: Any, indices: Indices) -> Floats:
    return ArrayRows(chunk).read(indices)


def _scan_chunk(
    task: Callable[[Floats, int], Result], chunk: Any, start: int
) -> list[Result] | ValueError:
    """Return an error as a value, so that the first in row order wins, not the first in time."""
    rows = ArrayRows(chunk)
    try:
        return [task(rows.read(piece), start + piece.start) for piece in rows.pieces()]
    except ValueError as error:
        return error


def _label_chunk(
    chunk: Any, task: RowTask, starts: list[int] | None, block_id: tuple[int, ...] = ()
) -> Labels:
    if starts:
        return task(ArrayRows(chunk), SERIAL, starts[block_id[0]])
    try:
        return task(ArrayRows(chunk), SERIAL, 0)
    except BadRowError as error:
        raise ValueError(f"Row {error.row} of chunk {block_id[0]} {error.fault}") from None


def _label_partition(partition: Any, task: RowTask) -> Any:
    from pandas import Series  # Dask arrays work without pandas.

    try:
        return Series(task(ArrayRows(partition), SERIAL, 0), partition.index, name="label")
    except BadRowError as error:
        place = f"Row {error.row} of its partition, with index {partition.index[error.row]},"
        raise ValueError(f"{place} {error.fault}") from None
