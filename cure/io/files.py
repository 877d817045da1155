"""Rows in files, which are read once to sample and once to label."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cure.io.identifiers import suspect_identifier
from cure.io.matrices import read_weights
from cure.io.read_ahead import read_blocks, run_ahead
from cure.io.table import Table
from cure.io.table_file import naming
from cure.sample.blocks import Sample, join_blocks, split_indices
from cure.sample.source import Source
from cure.space.rows import AnyFloats, Result, Rows, RowTask
from cure.support.execution import SERIAL, Execution
from cure.support.types import Indices, Names


class FileSource(Source):
    def __init__(self, data: Any, columns: Names | None, skips_missing: bool, weights: Any) -> None:
        self._table = data if isinstance(data, Table) else Table(data)
        if weights is not None and self._table.weights is not None:
            raise ValueError("Give either sample_weight or the table's weights, not both.")
        self.files = self._table.open(columns)
        for file in self.files:
            file.skips_missing = skips_missing
        first = self.files[0]
        self.n_features, self.feature_names = first.n_features, first.feature_names
        self.positions = [] if any(first.widths) else first.chosen
        self._counts = [file.n_rows for file in self.files if file.n_rows is not None]
        self._n_rows = self.count_seekable_rows()  # Or else known after the first pass.
        self._weights = None if weights is None else read_weights(weights, self._n_rows)
        self.skips_missing = skips_missing
        self.is_weighted = weights is not None or first.weights is not None

    def keep(self, columns: Sequence[str] | None) -> list[str]:
        """Have `stream` pass these columns along, or all of the first file's. Return the names."""
        first = self.files[0]
        with naming(first.path):
            kept = list(map(first.locate, columns) if columns else range(first.n_columns))
        names = [first.names[column] if first.names else str(column) for column in kept]
        for file in self.files:
            with naming(file.path):
                is_alike = (file.names, file.n_columns) == (first.names, first.n_columns)
                file.kept = kept if is_alike else list(map(file.locate, names))
        return names

    def stream(
        self, task: Callable[[Rows, Execution], Result], execution: Execution
    ) -> Generator[Result, None, None]:
        """Yield the task's result for each block. Close it to end the threads early."""
        quiet = replace(execution, verbose=False)
        return self._read(lambda rows: task(rows, quiet), execution, "labelling", is_labelling=True)

    def apply(self, task: RowTask, blank: NDArray[Any], execution: Execution) -> NDArray[Any]:
        with closing(self.stream(task, execution)) as blocks:
            if self._n_rows is None:
                return np.concatenate(list(blocks))
            results, start = np.empty((self._n_rows, *blank.shape[1:]), blank.dtype), 0
            for block in blocks:
                results[start : start + len(block)] = block
                start += len(block)
            return results

    def scan(
        self, task: Callable[[Rows], Result], execution: Execution = SERIAL, step: str = "reading"
    ) -> Generator[Result, None, None]:
        def run(block: Rows) -> Result:
            if self._weights is not None:
                weights = self._weights[block.first_row :][: len(block)]
                if len(weights) < len(block):
                    raise ValueError(f"There are more rows than the {len(self._weights)} weights.")
                block = replace(block, weights=weights)
            return task(self._select_usable(block))

        yield from self._read(run, execution, step, is_labelling=False)
        if self._weights is not None:
            read_weights(self._weights, self._n_rows)

    def check_features(self, sample: Sample) -> None:
        file = self.files[0]
        if self._table.columns is not None or len(file.chosen) < 2:
            return
        for column, values in zip(file.chosen, sample.rows.T, strict=True):
            name = file.names[column] if file.names else ""
            if reason := suspect_identifier(name, values, len(self.files)):
                raise ValueError(
                    f"{self._table}: Column {file.describe(column)} {reason}, so it may be an "
                    "identifier. Leave it out with exclude=[...] (--exclude), or use it by listing "
                    "the features in columns=[...] (--columns)."
                )

    def count_seekable_rows(self) -> int | None:
        return sum(self._counts) if len(self._counts) == len(self.files) else None

    def _take(self, indices: Indices, execution: Execution) -> AnyFloats:
        starts = [0, *accumulate(self._counts)]
        files = ((self.files[number], own) for number, own in split_indices(indices, starts))
        jobs = (job for file, own in files for job in file.guard(file.jobs_to_take(own)))

        def read(block: Rows) -> AnyFloats:
            add_progress(len(block))
            return block.read_floats()

        with (
            execution.progress("sampling", len(indices), "rows") as add_progress,
            closing(run_ahead(jobs, execution.n_threads)) as blocks,
        ):
            return join_blocks(map(read, blocks), len(indices), self.n_features)

    def _read(
        self, task: Callable[[Rows], Result], execution: Execution, step: str, is_labelling: bool
    ) -> Generator[Result, None, None]:
        n_rows = 0
        with (
            execution.progress(step, self._n_rows, "rows") as add_progress,
            closing(read_blocks(self.files, execution.n_threads, is_labelling)) as blocks,
        ):
            for block in blocks:
                first_row, n_rows = n_rows, n_rows + len(block)
                if self._n_rows and n_rows > self._n_rows:
                    break
                with naming(str(self._table)):
                    result = task(replace(block, first_row=first_row))
                yield result
                add_progress(len(block))
        # A file's size and time can miss a change, as on a network drive.
        if self._n_rows not in (None, n_rows):
            raise ValueError(f"{self._table} changed while it was being read.")
        self._n_rows = n_rows
