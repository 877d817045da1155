"""Parquet files, a batch of rows at a time however large their row groups are."""

from collections.abc import Iterator
from functools import partial
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from cure import _core
from cure.io.arrow import Content, find_content, measure_vectors, read_column
from cure.io.cells import FIGURE, Notation, find_matches, parse_numbers
from cure.io.columns import explain_value
from cure.io.matrices import join_columns
from cure.io.table_file import (
    CHOOSE_COLUMNS,
    Job,
    TableFile,
    count_block_rows,
    find_unnamed_index,
)
from cure.sample.blocks import split_indices
from cure.space.rows import AnyFloats, Rows
from cure.support.types import Indices, Names

_BUFFER_BYTES = 1 << 16
_ROWS_TO_MEASURE = 64
_ROWS_IN_CACHE = 1 << 17
_FEWEST_VALUES_IN_TEXT = 16  # In the file, a dictionary makes repeated text look small.
_FEWEST_WIDE_ROWS = 512  # Each column costs a few calls a batch.


class ParquetFile(TableFile):
    """`partition` holds the columns that the names of its folders give, as in year=2024."""

    names: Names

    def __init__(self, path: str, partition: dict[str, str | None]) -> None:
        super().__init__(path)
        with self._open() as file:
            schema, self.n_rows = file.schema_arrow, file.metadata.num_rows
            self._sizes = _measure_columns(file.metadata)
        self._partition = {key: text for key, text in partition.items() if key not in schema.names}
        fields = [*schema, *(pa.field(key, pa.string()) for key in self._partition)]
        self.names, self.n_columns = tuple(field.name for field in fields), len(fields)
        self._types = [field.type for field in fields]
        self._contents = list(map(find_content, fields))
        index_names = [*(schema.pandas_metadata or {}).get("index_columns", []), *self._partition]
        self._index = {column for column, name in enumerate(self.names) if name in index_names}
        self._index.update(find_unnamed_index(self.names))

    def find_numeric_columns(self, candidates: list[int]) -> list[int]:
        kinds = Content.NUMBERS, Content.VECTORS, Content.NESTED_NUMBERS
        columns = [c for c in candidates if self._contents[c] in kinds and c not in self._index]
        columns = [column for column in columns if self._sizes.get(self.names[column], 1)]
        for column in columns:
            if self._contents[column] is Content.NESTED_NUMBERS:
                raise ValueError(
                    f"Column {self.describe(column)} has numbers nested in a "
                    f"{self._types[column]}. Give each a column of its own, or {CHOOSE_COLUMNS}."
                )
            if self._contents[column] is Content.VECTORS and len(columns) > 1:
                raise ValueError(
                    f"Column {self.describe(column)} holds vectors, so it is unclear whether the "
                    f"other numbers are features too. To say so, {CHOOSE_COLUMNS}."
                )
        return columns

    def choose(self, columns: list[int]) -> None:
        self.chosen, self.widths = columns, list(map(self._measure, columns))

    def _measure(self, column: int) -> int:
        content, kind = self._contents[column], self._types[column]
        if content in (Content.NUMBERS, Content.TEXT, Content.NULLS):
            return 0
        if content is not Content.VECTORS:
            raise ValueError(f"Column {self.describe(column)} holds {kind}, not numbers.")
        for _, batch in self._read_batches([column], _ROWS_TO_MEASURE):
            if width := measure_vectors(batch.columns):
                return width
        raise ValueError(f"Column {self.describe(column)} has no vector with a number in it.")

    def _jobs(self, weights: int | None, kept: list[int]) -> Iterator[Job]:
        if weights is not None and self._measure(weights):
            raise ValueError(f"Column {self.describe(weights)} holds vectors, not weights.")
        # Watch the text columns for numbers, unless the features are vectors.
        watched = [] if any(self.widths) else sorted(set(self.left_out) - self._index)
        watched = [column for column in watched if self._contents[column] is Content.TEXT]
        others = {*watched, *kept, *([] if weights is None else [weights])} - set(self.chosen)
        columns = [*self.chosen, *others]
        for first_row, batch in self._read_batches(columns, self._count_batch_rows(columns)):
            yield partial(self._convert, batch, first_row, watched, weights, kept)

    def _jobs_to_take(self, indices: Indices) -> Iterator[Job]:
        """Read only the row groups that hold an index, each on any thread."""
        metadata = pq.read_metadata(self.path)
        sizes = (metadata.row_group(group).num_rows for group in range(metadata.num_row_groups))
        starts = [0, *accumulate(sizes)]
        for group, share in split_indices(indices, starts):
            yield partial(self._take, metadata, group, starts[group], share)

    def _take(self, metadata: pq.FileMetaData, group: int, start: int, share: Indices) -> Rows:
        parts = []
        n_rows = min(_ROWS_IN_CACHE, self._count_batch_rows(self.chosen))
        for first_row, batch in self._read_batches(self.chosen, n_rows, metadata, [group]):
            _core.raise_if_stopped()
            low, high = np.searchsorted(share, [first_row, first_row + len(batch)])
            which = share[low:high] - first_row
            parts.append(self._read_features(batch, start + first_row, which))
            if high == len(share):
                break
        return Rows(np.concatenate(parts))

    def _open(self, metadata: pq.FileMetaData | None = None) -> pq.ParquetFile:
        options = {"buffer_size": _BUFFER_BYTES, "pre_buffer": False}
        return pq.ParquetFile(self.path, metadata=metadata, **options)

    def _count_batch_rows(self, columns: list[int]) -> int:
        widths = dict(zip(self.chosen, self.widths, strict=True))
        n_values = sum(widths.get(column) or self._guess_values(column) for column in columns)
        n_rows = count_block_rows(2 * n_values)  # Once in the batch, and once as rows.
        return max(n_rows, min(_FEWEST_WIDE_ROWS, len(columns) // 8))

    def _guess_values(self, column: int) -> int:
        """Say how many floats would take the room of one cell."""
        if self._contents[column] is Content.NUMBERS:
            return 1
        return max(_FEWEST_VALUES_IN_TEXT, int(self._sizes.get(self.names[column], 0) / 8))

    def _read_batches(
        self,
        columns: list[int],
        n_rows: int,
        metadata: pq.FileMetaData | None = None,
        row_groups: list[int] | None = None,
    ) -> Iterator[tuple[int, pa.RecordBatch]]:
        names, first_row = [self.names[column] for column in columns], 0
        if repeated := [name for name in names if len(self.find(name)) > 1]:
            raise ValueError(f"Several columns are named {repeated[0]!r}.")
        with self._open(metadata) as file:
            for batch in file.iter_batches(n_rows, row_groups, names, use_threads=False):
                for key in self._partition.keys() & names:
                    cell = pa.scalar(self._partition[key], pa.string())
                    batch = batch.append_column(key, pa.repeat(cell, len(batch)))
                yield first_row, batch
                first_row += len(batch)

    def _read_column(
        self, batch: pa.RecordBatch, first_row: int, column: int, width: int = 0
    ) -> AnyFloats:
        cells = batch[self.names[column]]
        if self._contents[column] is Content.TEXT:
            return parse_numbers(cells, Notation(), allows_booleans=True)
        return read_column(cells, width, first_row)

    def _read_features(
        self, batch: pa.RecordBatch, first_row: int, which: slice | Indices = slice(None)
    ) -> AnyFloats:
        columns = map(partial(self._read_column, batch, first_row), self.chosen, self.widths)
        return join_columns([values[which] for values in columns])

    def _convert(
        self,
        batch: pa.RecordBatch,
        first_row: int,
        watched: list[int],
        weights: int | None,
        kept: list[int],
    ) -> Rows:
        def fault(row: int, column: int, complaint: str) -> ValueError:
            value = batch[self.names[column]][row].as_py()
            shown = "null" if value is None else repr(value)
            shown = "a number of the vector" if isinstance(value, list) else shown
            place = f"Row {first_row + row}, column {self.describe(column)}"
            return ValueError(f"{place}: {shown} {complaint}")

        rows = self._read_features(batch, first_row)
        if cell := self.find_bad_cell(rows):
            column = np.repeat(self.chosen, np.maximum(self.widths, 1))[cell[1]]
            raise fault(cell[0], column, explain_value(rows[cell]))
        for column in watched:
            if len(found := find_matches(batch[self.names[column]], FIGURE)):
                advice = f"To use the column or leave it out, {CHOOSE_COLUMNS}."
                raise fault(found[0], column, f"is a number stored as text. {advice}")
        return Rows(
            rows,
            weights=None if weights is None else self._read_column(batch, first_row, weights),
            kept=batch.select([self.names[column] for column in kept]) if kept else None,
        )


def _measure_columns(metadata: pq.FileMetaData) -> dict[str, float]:
    """Return roughly each column's bytes a row, or 0 if its statistics show nothing but nulls."""
    sizes: dict[str, float] = {}
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns if group.num_rows else 0)):
            name, statistics = chunk.path_in_schema, chunk.statistics
            name = name.partition(".list.")[0]
            is_empty = statistics is not None and statistics.null_count == chunk.num_values
            size = 0 if is_empty else chunk.total_uncompressed_size / group.num_rows
            sizes[name] = max(sizes.get(name, 0), size)
        if all(sizes.values()) and sizes:
            break
    return sizes
