"""Parquet files, a batch of rows at a time however large their row groups are."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from cure import _core
from cure.io import arrow
from cure.io.arrow import Content
from cure.io.cells import FIGURE, Notation, find_matches, holds_keys, is_figure, parse_numbers, trim
from cure.io.columns import find_index
from cure.io.formats import Partition
from cure.io.matrices import join_columns
from cure.io.table_file import CHOOSE_COLUMNS, Job, TableFile, count_block_rows, explain_value
from cure.sample.blocks import split_indices
from cure.space.rows import AnyFloats, Rows
from cure.support.types import Indices, Names

_STREAMING = {"buffer_size": 1 << 16, "pre_buffer": False}  # Never load a whole row group.
_ROWS_TO_MEASURE = 64
_TEXTS_TO_STUDY = 500
_MOST_ROWS_TO_PICK_FROM = 1 << 17  # Sampling holds a batch on each thread.
_FEWEST_VALUES_IN_TEXT = 16  # In the file, a dictionary makes repeated text look small.
_FEWEST_WIDE_ROWS = 512  # Each column costs a few calls a batch.


class ParquetFile(TableFile):
    names: Names

    def __init__(self, path: str, partition: Partition) -> None:
        super().__init__(path)
        with pq.ParquetFile(path) as file:
            schema, self.n_rows = file.schema_arrow, file.metadata.num_rows
            self._sizes = _measure_columns(file.metadata)
        self._partition = {key: text for key, text in partition.items() if key not in schema.names}
        fields = [*schema, *(pa.field(key, pa.string()) for key in self._partition)]
        self.names, self.n_columns = tuple(field.name for field in fields), len(fields)
        self._types = [arrow.find_extension(field)[0] or field.type for field in fields]
        self._contents = list(map(arrow.find_content, fields))
        index_names = [*(schema.pandas_metadata or {}).get("index_columns", []), *partition]
        self.unused = find_index(self.names, index_names).union(
            column for column, name in enumerate(self.names) if self._sizes.get(name) == 0
        )

    def choose_by_default(self, candidates: Iterable[int]) -> None:
        contents = {i: self._contents[i] for i in candidates if i not in self.unused}
        kinds = Content.NUMBERS, Content.VECTORS, Content.NESTED_NUMBERS
        super().choose_by_default(i for i, content in contents.items() if content in kinds)
        for column, content in contents.items():
            if content is Content.TEXT and not any(self.widths):
                self._check_is_text(column)

    def _check_is_text(self, column: int) -> None:
        """Make sure that no numbers are left out. A column of keys needs only its first rows."""
        n_rows = max(_TEXTS_TO_STUDY, self._count_batch_rows([column]))
        for first_row, batch in self._read_batches([column], n_rows):
            cells = batch.column(0)
            if holds_keys(trim(cells).drop_null()[:_TEXTS_TO_STUDY].to_pylist()):
                return
            for row in find_matches(cells, FIGURE):
                raise ValueError(
                    f"Row {first_row + row}, column {self.describe(column)}: {cells[row].as_py()!r}"
                    f" is a number stored as text. To use it or leave it out, {CHOOSE_COLUMNS}."
                )

    def _measure(self, column: int) -> int:
        content, kind = self._contents[column], self._types[column]
        if content in (Content.NUMBERS, Content.TEXT, Content.NULLS):
            return 0
        if content is not Content.VECTORS:
            raise ValueError(
                f"Column {self.describe(column)} holds {kind}, not numbers or vectors. Give each "
                f"number a plain column of its own, or {CHOOSE_COLUMNS}."
            )
        batches = self._read_batches([column], _ROWS_TO_MEASURE)
        if not (width := arrow.measure_vectors(batch.column(0) for _, batch in batches)):
            raise ValueError(f"Column {self.describe(column)} has no vector with a number in it.")
        return width

    def jobs(self, weights: int | None, kept: list[int]) -> Iterator[Job]:
        if weights is not None and self._measure(weights):
            raise ValueError(f"Column {self.describe(weights)} holds vectors, not weights.")
        columns = sorted({*self.chosen, *kept, *([] if weights is None else [weights])})
        for first_row, batch in self._read_batches(columns, self._count_batch_rows(columns)):
            yield partial(self._convert, batch, first_row, weights, kept)

    def jobs_to_take(self, indices: Indices) -> Iterator[Job]:
        """Read only the row groups that hold an index, each on any thread."""
        metadata = pq.read_metadata(self.path)
        sizes = (metadata.row_group(group).num_rows for group in range(metadata.num_row_groups))
        starts = [0, *accumulate(sizes)]
        for group, share in split_indices(indices, starts):
            yield partial(self._take, metadata, group, starts[group], share)

    def _take(self, metadata: pq.FileMetaData, group: int, start: int, share: Indices) -> Rows:
        parts = []
        n_rows = min(_MOST_ROWS_TO_PICK_FROM, self._count_batch_rows(self.chosen))
        for first_row, batch in self._read_batches(self.chosen, n_rows, metadata, [group]):
            _core.raise_if_stopped()
            low, high = np.searchsorted(share, [first_row, first_row + len(batch)])
            read = partial(self._read_numbers, batch, start + first_row)
            columns = map(read, self.chosen, self.widths)
            parts.append(join_columns([values[share[low:high] - first_row] for values in columns]))
            if high == len(share):
                break
        return Rows(np.concatenate(parts))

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
        with pq.ParquetFile(self.path, metadata=metadata, **_STREAMING) as file:
            for batch in file.iter_batches(n_rows, row_groups, names, use_threads=False):
                for key in self._partition.keys() & names:
                    cell = pa.scalar(self._partition[key], pa.string())
                    batch = batch.append_column(key, pa.repeat(cell, len(batch)))
                yield first_row, batch
                first_row += len(batch)

    def _read_numbers(
        self, batch: pa.RecordBatch, first_row: int, column: int, width: int = 0
    ) -> AnyFloats:
        name = self.names[column]
        if self._contents[column] is Content.TEXT:
            return parse_numbers(batch[name], Notation(), allows_booleans=True)
        return arrow.read_column(batch[name], batch.field(name), width, first_row)

    def _convert(
        self, batch: pa.RecordBatch, first_row: int, weights: int | None, kept: list[int]
    ) -> Rows:
        read = partial(self._read_numbers, batch, first_row)
        rows = join_columns(list(map(read, self.chosen, self.widths)))
        if place := self.find_bad_cell(rows):
            row, column = place[0], np.repeat(self.chosen, np.maximum(self.widths, 1))[place[1]]
            cell = batch[self.names[column]][row].as_py()
            shown = "null" if cell is None else repr(cell)
            shown = "a number of the vector" if isinstance(cell, list) else shown
            is_word = isinstance(cell, str) and not is_figure(cell)
            name, fault = self.describe(column), explain_value(rows[place], is_word)
            raise ValueError(f"Row {first_row + row}, column {name}: {shown} {fault}")
        cells = batch.select([self.names[column] for column in kept]) if kept else None
        return Rows(rows, weights=None if weights is None else read(weights), kept=cells)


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
