"""Rows in files, which are read once to sample and once to label."""

import math
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cure import _core
from cure.io.arrays import ArrayRows, read_weights
from cure.io.read_ahead import MOST_THREADS, read_blocks
from cure.io.table import Table
from cure.io.table_file import TableFile, naming
from cure.sample.blocks import Block
from cure.sample.source import Result, Source
from cure.space.rows import RowTask
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Indices, Labels, Names


class FileSource(Source):
    def __init__(
        self,
        table: Table,
        columns: Names | None = None,
        skips_missing: bool = False,
        weights: Any = None,
    ) -> None:
        self.files, self._name = table.open(columns), str(table)
        self.n_features, self.feature_names = len(self.files[0].chosen), self.files[0].feature_names
        self._counts = [file.n_rows for file in self.files if file.n_rows is not None]
        self._n_rows = self._count_seekable_rows()
        self._weights = None if weights is None else read_weights(weights, self._n_rows)
        self.skips_missing, self.is_weighted = skips_missing, weights is not None

    def _count_seekable_rows(self) -> int | None:
        return sum(self._counts) if len(self._counts) == len(self.files) else None

    def scan(
        self, task: Callable[[Block], Result], execution: Execution = SERIAL, step: str = "reading"
    ) -> Generator[Result, None, None]:
        def run(rows: Floats, start: int) -> Result:
            weights = (
                None
                if self._weights is None
                else self._weights[start : start + len(rows)].astype(float)
            )
            return task(Block.checked(ArrayRows(rows), start, weights, self.skips_missing))

        return self._scan(run, execution, step)

    def apply(self, task: RowTask, blank: NDArray[Any], execution: Execution) -> Any:
        with closing(self.label_blocks(task, execution)) as blocks:
            if self._n_rows is None:
                return np.concatenate(list(blocks))
            labels, start = np.empty((self._n_rows, *blank.shape[1:]), blank.dtype), 0
            for block in blocks:
                labels[start : start + len(block)] = block
                start += len(block)
            return labels

    def label_blocks(self, task: RowTask, execution: Execution) -> Generator[Labels, None, None]:
        """Yield the labels a block at a time. Close it to end the threads early."""
        quiet = replace(execution, verbose=False)
        return self._scan(partial(_label_block, task, quiet), execution, "labelling")

    def _take(self, indices: Indices, execution: Execution) -> Floats:
        starts = np.cumsum([0, *self._counts])
        shares = np.split(indices, np.searchsorted(indices, starts[1:-1]))
        readers = Execution(min(execution.n_threads, MOST_THREADS))
        stretches = [
            (file, stretch - start)
            for file, start, share in zip(self.files, starts, shares, strict=False)
            for stretch in np.array_split(share, math.ceil(readers.n_threads / len(self.files)))
            if len(stretch)
        ]
        with execution.progress("sampling", len(indices), "rows") as add_progress:

            def fetch(stretch: tuple[TableFile, Indices]) -> Floats:
                (file, wanted), parts = stretch, []
                for rows in file.take(wanted):
                    _core.raise_if_stopped()
                    parts.append(rows)
                    add_progress(len(rows))
                return np.concatenate(parts)

            return np.concatenate(readers.map(fetch, stretches))

    def _scan(
        self, task: Callable[[Floats, int], Result], execution: Execution, step: str
    ) -> Generator[Result, None, None]:
        n_rows = 0
        with (
            execution.progress(step, self._n_rows, "rows") as add_progress,
            closing(read_blocks(self.files, execution.n_threads)) as blocks,
        ):
            for rows in blocks:
                first_row, n_rows = n_rows, n_rows + len(rows)
                if self._n_rows and n_rows > self._n_rows:
                    break
                with naming(self._name):
                    result = task(rows, first_row)
                yield result
                add_progress(len(rows))
        # A file's size and time can miss a change, as on a network drive.
        if self._n_rows not in (None, n_rows):
            raise ValueError(f"{self._name} changed while it was being read.")
        self._n_rows = n_rows


def _label_block(task: RowTask, execution: Execution, rows: Floats, first_row: int) -> Labels:
    return task(ArrayRows(rows), execution, first_row)
