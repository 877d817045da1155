"""Dask arrays and DataFrames. Tasks run on the workers, and only the sample comes back.

Dask may regroup a DataFrame's partitions whenever it optimises an expression. So sampling works on
one frozen list of chunks, and `apply` assumes nothing about where a partition starts.
"""

import math
import operator
from collections.abc import Callable, Generator, Iterable
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from cure.io.columns import find_features
from cure.io.frames import Frame, is_dask, name_columns, open_rows
from cure.io.matrices import check_has_features, check_matrix, check_not_empty, read_weights
from cure.sample.blocks import Sample, split_indices
from cure.sample.reservoir import sample_indices
from cure.sample.source import Source
from cure.space.metrics import BadRowError
from cure.space.rows import AnyFloats, Result, Rows, RowTask
from cure.support.execution import SERIAL, Execution
from cure.support.extras import needs_extra
from cure.support.types import Floats, Indices, Names

with needs_extra("dask", "Dask input"):
    from dask.array.core import Array, asarray
    from dask.array.utils import meta_from_array
    from dask.base import compute
    from dask.delayed import delayed

_MOST_CHUNKS_AT_ONCE = 256  # Their results wait in memory.


class DaskSource(Source):
    is_remote = True

    def __init__(self, data: Any, columns: Names | None, skips_missing: bool, weights: Any) -> None:
        self._open: Callable[[Any, int], Rows] = open_rows
        if isinstance(data, Array):
            data, self.feature_names = _in_whole_rows(data), None
            self.n_features = data.shape[1]
            if not math.isnan(data.shape[0]):
                check_not_empty(data.shape[0])
                self._starts = [0, *accumulate(data.chunks[0])]
        elif hasattr(type(data), "dtypes") or hasattr(type(data), "to_frame"):
            names = name_columns(list(data.columns)) if data.ndim == 2 else None
            if names and columns and columns != names:
                data = data[[data.columns[i] for i in find_features(columns, names)]]
            example = open_rows(_find_example(data), columns=columns)
            self.n_features, self.feature_names = example.n_features, example.feature_names
            self._open = partial(open_rows, like=cast(Frame, example.data))
        else:
            raise TypeError(f"Expected a Dask array or DataFrame, got a {type(data).__name__}.")
        self._data, self._weights = data, weights
        self.skips_missing, self.is_weighted = skips_missing, weights is not None

    def scan(
        self, task: Callable[[Rows], Result], execution: Execution = SERIAL, step: str = "reading"
    ) -> Generator[Result, None, None]:
        open_chunk, select_usable = self._open, self._select_usable  # `self` must not be sent.

        def run(chunk: Any, start: int, weights: NDArray[Any] | None) -> list[Result] | ValueError:
            """Return an error, so that the first in row order wins and not the first in time."""
            try:
                rows = open_chunk(chunk, start)
                if weights is not None:
                    rows = replace(rows, weights=read_weights(weights, len(rows)))
                return [task(select_usable(rows.cut(piece))) for piece in rows.pieces()]
            except ValueError as error:
                return error

        scan = partial(delayed(operator.call), _as_task(run))
        scans = list(map(scan, self._chunks, self._starts, self._chunks_of_weights))
        for start in range(0, len(scans), _MOST_CHUNKS_AT_ONCE):
            for outcome in _compute(scans[start : start + _MOST_CHUNKS_AT_ONCE]):
                if isinstance(outcome, ValueError):
                    raise outcome
                yield from outcome

    def apply(self, task: RowTask, blank: NDArray[Any], execution: Execution) -> Any:
        sent = _as_task(task)
        if isinstance(self._data, Array):
            layout: dict[str, Any] = {"drop_axis": 1}
            if blank.ndim == 2:
                layout = {"chunks": (self._data.chunks[0], blank.shape[1:])}
            starts = _as_task(vars(self).get("_starts"))  # Labelling does not count rows first.
            return self._data.map_blocks(_apply_to_chunk, sent, starts, meta=blank, **layout)
        meta = _to_pandas(blank, self._data._meta.index)
        return self._data.map_partitions(_apply_to_partition, sent, _as_task(self._open), meta=meta)

    def count_seekable_rows(self) -> int:
        return self._starts[-1]

    def _take(self, indices: Indices, execution: Execution) -> Floats:
        open_chunk, starts = self._open, self._starts
        read = delayed(lambda chunk, start, own: open_chunk(chunk, start).read_floats(own))
        reads = [read(self._chunks[i], starts[i], own) for i, own in split_indices(indices, starts)]
        return np.concatenate([np.empty((0, self.n_features)), *_compute(reads)])

    def _sample_complete_rows(self, size: int, seed: int, execution: Execution) -> Sample:
        """Count each block's rows first, so that only the sampled ones have to be sent."""
        counts = dict(self.scan(lambda block: (block.first_row, len(block)), execution, "counting"))
        first_rows, ranks = list(counts), [0, *accumulate(counts.values())]
        shares = split_indices(sample_indices(total := ranks[-1], size, seed), ranks)
        read = partial(_read_usable, {first_rows[block]: own for block, own in shares})
        indices, parts = zip(*self.scan(read, execution, "sampling"), strict=True)
        rows = np.concatenate(parts, dtype=np.float64)
        return Sample(np.concatenate(indices), rows, None, self._starts[-1], total, total <= size)

    @cached_property
    def _chunks(self) -> list[Any]:
        return _to_chunks(self._data)

    @cached_property
    def _chunks_of_weights(self) -> list[Any]:
        weights, starts = self._weights, self._starts
        if weights is None:
            return [None] * len(self._chunks)
        if not is_dask(weights):
            weights = read_weights(weights, starts[-1])
        array = asarray(weights).copy().compute_chunk_sizes()  # type: ignore[no-untyped-call]
        read_weights(np.broadcast_to(0, array.shape), starts[-1])  # Checks the shape alone.
        return _to_chunks(array.rechunk((tuple(np.diff(starts).tolist()),), method="tasks"))

    @cached_property
    def _starts(self) -> list[int]:
        """Each chunk's first row, and then the total."""
        starts = [0, *accumulate(_compute(map(delayed(len), self._chunks)))]
        check_not_empty(starts[-1])
        return starts


def _compute(tasks: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(compute(*tasks))  # type: ignore[no-untyped-call]


def _as_task(value: object) -> Any:
    """As a task of its own, a value is sent to each worker once, not with every chunk."""
    return delayed(value, pure=False, traverse=False)


def _to_chunks(collection: Any) -> list[Any]:
    chunks = collection.to_delayed()
    return list(chunks.flat if isinstance(collection, Array) else chunks)


def _in_whole_rows(array: Any) -> Any:
    check_matrix(meta_from_array(array), "Dask array")  # type: ignore[no-untyped-call]
    if math.isnan(array.shape[1]):
        array = array.copy().compute_chunk_sizes()
    check_has_features(array.shape)
    return array.rechunk({1: -1}, method="tasks")


def _find_example(frame: Any) -> Any:
    """Return a pandas frame like this one. Only a row can show the length of its vectors."""
    dtypes = frame.dtypes if frame.ndim == 2 else [frame.dtype]
    if any(dtype.kind in "OV" and dtype.type is not str for dtype in dtypes):
        firsts = frame.map_partitions(lambda rows: rows.dropna().head(1), meta=frame._meta)
        for partition in firsts.partitions:
            if len(rows := partition.compute()):
                return rows
    return frame._meta


def _read_usable(ranks: dict[int, Indices], block: Rows) -> tuple[Indices, AnyFloats]:
    own = ranks.get(block.first_row, np.empty(0, np.int64))
    return block.locate(own), block.read_floats(own)


def _apply_to_chunk(
    chunk: Any, task: RowTask, starts: list[int] | None, block_id: tuple[int, ...] = ()
) -> NDArray[Any]:
    try:
        return task(open_rows(chunk, starts[block_id[0]] if starts else 0), SERIAL)
    except BadRowError as error:
        error.place = "" if starts else f" of chunk {block_id[0]}"
        raise


def _apply_to_partition(partition: Any, task: RowTask, open_chunk: Callable[..., Rows]) -> Any:
    try:
        return _to_pandas(task(open_chunk(partition), SERIAL), partition.index)
    except BadRowError as error:
        error.place = f" of its partition, with index {partition.index[error.row]},"
        raise


def _to_pandas(results: NDArray[Any], index: Any) -> Any:
    import pandas as pd  # Dask arrays work without it.

    if results.ndim == 2:
        return pd.DataFrame(results, index)
    return pd.Series(results, index, name="label" if results.dtype.kind == "i" else "score")
