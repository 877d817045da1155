"""Parquet files, a batch of rows at a time however large their row groups are."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from cure.io.cells import FIGURE, Notation, find_match, holds_text, to_floats
from cure.io.table_file import CHOOSE_COLUMNS, Job, TableFile, find_non_finite, find_unnamed_index
from cure.support.types import Floats, Indices, Names

_BUFFER_BYTES = 1 << 16
_ROWS_WITH_TEXT = 1 << 16  # Text has no fixed size, and is slower to check.


class ParquetFile(TableFile):
    names: Names

    def __init__(self, path: str) -> None:
        super().__init__(path)
        with self._open() as file:
            schema, self.n_rows = file.schema_arrow, file.metadata.num_rows
        self.names, self.width, self._types = tuple(schema.names), len(schema), schema.types
        index_names = (schema.pandas_metadata or {}).get("index_columns", [])
        self._index = [column for column, name in enumerate(self.names) if name in index_names]
        self._index += find_unnamed_index(self.names)

    def _find_numeric_columns(self) -> list[int]:
        columns = [column for column in range(self.width) if column not in self._index]
        for column in columns:
            if pa.types.is_nested(kind := self._types[column]) and _holds_numbers(kind):
                raise ValueError(
                    f"Column {self.describe(column)} has numbers nested in a {kind}. "
                    f"Give each a column of its own, or {CHOOSE_COLUMNS}."
                )
        return [column for column in columns if _holds_numbers(self._types[column])]

    def _jobs(self) -> Iterator[Job]:
        watched = [c for c in self.left_out if holds_text(self._types[c]) and c not in self._index]
        for first_row, batch in self._read_batches(self.chosen + watched, self._count_block_rows()):
            yield partial(self._convert, batch, first_row, watched)

    def _take(self, indices: Indices) -> Iterator[Floats]:
        """Read only the row groups from the first index to the last."""
        with self._open() as file:
            sizes = [file.metadata.row_group(i).num_rows for i in range(file.num_row_groups)]
        starts = np.cumsum([0, *sizes])
        first, last = np.searchsorted(starts, indices[[0, -1]], side="right") - 1
        indices = indices - starts[first]
        n_rows = max(1, self._count_block_rows() // 4)  # Batches that stay in the cache.
        for first_row, batch in self._read_batches(self.chosen, n_rows, range(first, last + 1)):
            low, high = np.searchsorted(indices, [first_row, first_row + len(batch)])
            yield self._stack(batch, indices[low:high] - first_row)
            if high == len(indices):
                return

    def _open(self) -> pq.ParquetFile:
        return pq.ParquetFile(self.path, buffer_size=_BUFFER_BYTES, pre_buffer=False)

    def _read_batches(
        self, columns: list[int], n_rows: int, row_groups: range | None = None
    ) -> Iterator[tuple[int, pa.RecordBatch]]:
        first_row = 0
        for column in columns:
            if self.names.count(self.names[column]) > 1:
                raise ValueError(f"Several columns are named {self.describe(column)}.")
            if holds_text(kind := self._types[column]) or pa.types.is_decimal(kind):
                n_rows = min(n_rows, _ROWS_WITH_TEXT)
            elif pa.types.is_nested(kind) or not _holds_numbers(kind):
                raise ValueError(f"Column {self.describe(column)} holds {kind}, not numbers.")
        names = [self.names[column] for column in columns]
        with self._open() as file:
            for batch in file.iter_batches(n_rows, row_groups, names, use_threads=False):
                yield first_row, batch
                first_row += len(batch)

    def _stack(self, batch: pa.RecordBatch, which: slice | Indices) -> Floats:
        columns = (batch[self.names[column]] for column in self.chosen)
        return np.column_stack([to_floats(column, Notation())[which] for column in columns])

    def _convert(self, batch: pa.RecordBatch, first_row: int, watched: list[int]) -> Floats:
        def fault(row: int, column: int, complaint: str) -> ValueError:
            value = batch[self.names[column]][row].as_py()
            return ValueError(
                f"Row {first_row + row}, column {self.describe(column)}: "
                f"{'null' if value is None else repr(value)} {complaint}."
            )

        rows = self._stack(batch, slice(None))
        if cell := find_non_finite(rows):
            raise fault(cell[0], self.chosen[cell[1]], "is not a finite number")
        for column in watched:
            if (row := find_match(batch[self.names[column]], FIGURE)) is not None:
                advice = f"To use the column or leave it out, {CHOOSE_COLUMNS}"
                raise fault(row, column, f"is a number stored as text. {advice}")
        return rows


def _holds_numbers(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return _holds_numbers(kind.value_type)
    if pa.types.is_nested(kind):
        return any(_holds_numbers(kind.field(i).type) for i in range(kind.num_fields))
    tests = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean
    return any(test(kind) for test in tests)
