"""Text tables, cut into chunks of whole rows that Arrow parses on any thread.

Arrow is told the layout and every column's type, and guesses nothing.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from cure.io.arrow import read_numbers, to_batch
from cure.io.cells import FIGURE, MISSING_WORDS, find_match, is_figure, parse_numbers
from cure.io.columns import explain_value
from cure.io.compression import open_text
from cure.io.csv.footer import TOTAL, Footer
from cure.io.csv.header import USE_DECIMAL, USE_HEADER
from cure.io.csv.layout import find_layout
from cure.io.table_file import CHOOSE_COLUMNS, FileBlock, Job, TableFile, find_unnamed_index, naming

CHUNK_CHARACTERS = 1 << 20  # Small enough that Ctrl-C need not wait long for one.
_CHARACTERS_PER_COLUMN = 2048  # Each column costs a few calls a chunk.


class _Chunk(NamedTuple):
    text: str
    first_line: int
    n_lines: int
    weights: int | None
    kept: list[int]


class TextFile(TableFile):
    def __init__(self, path: str, header: bool | None, decimal: str | None) -> None:
        super().__init__(path)
        with open_text(path) as file:
            layout = find_layout(file, header, decimal)
        if not layout:
            self.n_rows = 0  # A header alone.
            return
        self._layout, self.names, self.n_columns = layout, layout.names, layout.splitter.width
        self._index, self._footer = find_unnamed_index(self.names or ()), Footer()

    def find_numeric_columns(self, candidates: list[int]) -> list[int]:
        return sorted(set(candidates).intersection(self._layout.numeric).difference(self._index))

    def finish_pass(self) -> None:
        super().finish_pass()
        with naming(self.path):
            self._footer.check()

    def _jobs(self, weights: int | None, kept: list[int]) -> Iterator[Job]:
        self._splitter = self._layout.splitter._replace(keeps_empty_rows=self.skips_missing)
        size = max(CHUNK_CHARACTERS, _CHARACTERS_PER_COLUMN * self.n_columns)
        line = self._layout.first_line
        with open_text(self.path) as file:
            for _ in range(line - 1):
                file.readline()
            while text := _read_whole_rows(file, size, self._splitter.separator):
                chunk = _Chunk(text, line, text.count("\n"), weights, kept)
                yield partial(self._parse, chunk)
                line += chunk.n_lines

    def _parse(self, chunk: _Chunk) -> FileBlock:
        """Read clean numbers at full speed, and anything else as text, for a closer look."""
        text = chunk.text
        has_comment = "#" in text and "\n#" in f"\n{text}"
        if not has_comment and not (chunk.kept and ' "' in text):  # Arrow would not notice these.
            with suppress(ValueError):
                return self._convert(chunk, text, pa.float64())
        try:
            return self._convert(chunk, self._splitter.tidy(text), pa.string())
        except pa.ArrowInvalid:
            self._check_shape(chunk)
            raise

    def _convert(self, chunk: _Chunk, text: str, number_type: pa.DataType) -> FileBlock:
        numeric = self.chosen + ([] if chunk.weights is None else [chunk.weights])
        booleans, watched = self._layout.booleans, self.left_out + self.excluded
        types = {column: pa.string() if column in booleans else number_type for column in numeric}
        cells = self._read_csv(text, types | dict.fromkeys(watched + chunk.kept, pa.string()))
        n_rows = len(cells[numeric[0]])
        if n_rows < chunk.n_lines and self._splitter.has_open_quote(text):
            self._check_shape(chunk)  # Arrow lets an open quote swallow the rows after it.
        for column in watched:
            self._watch(chunk, column, cells[column])
        numbers = [
            read_numbers(cells[column])
            if cells[column].type == pa.float64()
            else parse_numbers(cells[column], self._layout.notation, column in booleans)
            for column in numeric
        ]
        rows = np.column_stack(numbers)
        if place := self.find_bad_cell(rows):
            raise self._fault(chunk, place[0], numeric[place[1]], value=rows[place])
        kept = to_batch([cells[column] for column in chunk.kept]) if chunk.kept else None
        weights = None if chunk.weights is None else numbers[-1]
        return FileBlock(np.ascontiguousarray(rows[:, : len(self.chosen)]), weights, kept)

    def _read_csv(self, text: str, types: dict[int, pa.DataType]) -> dict[int, pa.Array]:
        data, names = (text or "\n").encode(), list(map(str, range(self.n_columns)))
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
            csv.ParseOptions(delimiter=self._splitter.separator, newlines_in_values=True),
            csv.ConvertOptions(
                column_types={names[column]: kind for column, kind in types.items()},
                include_columns=[names[column] for column in types],
                null_values=MISSING_WORDS + [""] * (self._splitter.separator != " "),
                decimal_point=self._layout.notation.decimal,
            ),
        )
        return dict(zip(types, map(pa.ChunkedArray.combine_chunks, table.columns), strict=True))

    def _check_shape(self, chunk: _Chunk) -> None:
        for line, _, cells in self._splitter.split(chunk.text, chunk.first_line, strict=True):
            if len(cells) != self.n_columns:
                shown = self._splitter.separator.join(cells)[:80]
                raise ValueError(
                    f"Line {line} does not have {self.n_columns} cells like the other rows, but "
                    f"{len(cells)}: {shown!r}. Correct or remove it."
                )

    def _watch(self, chunk: _Chunk, column: int, cells: pa.Array) -> None:
        """Make sure that a text column neither turns numeric nor marks a row as a summary."""
        may_be_numeric = column in self._index or column in self.excluded
        index = find_match(cells, TOTAL if may_be_numeric else f"{TOTAL}|{FIGURE}")
        if index is not None:
            raise self._fault(chunk, index, column)
        self._footer.note(chunk.first_line, column, cells, lambda i: self._fault(chunk, i, column))

    def _fault(
        self, chunk: _Chunk, index: int, column: int, value: float | None = None
    ) -> ValueError:
        """Explain a cell: one that was read as `value`, or else one of a watched column."""
        row = next(islice(self._splitter.split(chunk.text, chunk.first_line), index, None), None)
        line, cell = (row.line, row.cells[column]) if row else (0, "")
        fault = f"is not a plain, finite number. Correct or remove the line, or {CHOOSE_COLUMNS}."
        if value is None and is_figure(cell):
            fault = f"is a number, in a column with none above it. To go on, {CHOOSE_COLUMNS}."
        elif value is None:
            fault = (
                "may mark a summary of rows. Remove it, or keep it with columns=[...] (--columns)."
            )
        elif np.isnan(value):
            fault = explain_value(value)
        elif is_figure(cell) and self._layout.notation.thousands in cell:
            fault = f"has two readings. To tell decimals from thousands, pass {USE_DECIMAL}."
        elif line == self._layout.first_line and not self.names:
            fault += f" If this line names the columns, pass {USE_HEADER}."
        return ValueError(f"Line {line}, column {self.describe(column)}: {cell[:80]!r} {fault}")


def _read_whole_rows(file: TextIO, size: int, separator: str) -> str:
    """Read about `size` characters, up to a line end that is not within quotes."""
    parts, is_open = [file.read(size) + file.readline()], False
    while True:
        if '"' in parts[-1]:
            # The last quote that is not doubled shows by its place whether it opens or closes.
            before, quote, after = f"\n{parts[-1]}\n".replace('""', "").rpartition('"')
            if quote:
                is_odd = is_open ^ parts[-1].count('"') % 2
                is_open = before[-1] in f"\n {separator}" and (
                    after[0] not in f"\n{separator}" or bool(is_odd)
                )
        # A quote may never close, so the search has a limit.
        if not is_open or size <= 0 or not (line := file.readline()):
            return "".join(parts)
        parts.append(line)
        size -= len(line)
