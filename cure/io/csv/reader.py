"""Text tables, cut into chunks of whole rows that Arrow parses on any thread.

Arrow is told the layout and every column's type, and guesses nothing.
"""

import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple, TextIO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from cure.io.cells import FIGURE, find_match, is_figure, to_floats
from cure.io.csv.header import USE_DECIMAL, USE_HEADER
from cure.io.csv.layout import find_layout
from cure.io.csv.splitting import Row, has_open_quote, split_rows, tidy
from cure.io.table_file import CHOOSE_COLUMNS, Job, TableFile, find_non_finite, find_unnamed_index
from cure.support.types import Floats

CHUNK_CHARACTERS = 1 << 20  # Small enough that Ctrl-C need not wait long for one.

_CHARACTERS_PER_COLUMN = 2048  # Each column costs a few calls a chunk.
_HEAD_LINES = range(25, 500)  # The fewest, if they are long, and the most.
_HEAD_CHARACTERS = 1 << 15
_TOTAL = "(?i:(?:grand |sub)?totals?:?)"
_SUMMARY = (
    "(?i:(?:sum|mean|median|average):?)"  # Also categories, unless only the last row has one.
)
_is_comment = re.compile(r"#+(\s|$)").match  # Neither #N/A nor #ff0000 is one.


class _Chunk(NamedTuple):
    text: str
    first_line: int
    n_lines: int


class TextFile(TableFile):
    def __init__(self, path: str, header: bool | None, decimal: str | None) -> None:
        super().__init__(path)
        with self._open() as file:
            comments, head = _read_head(file)
        if not head and not comments:
            raise ValueError("The file is empty.")
        if "\0" in head.partition("\n")[0]:
            raise ValueError("This is not UTF-8 text. Save it as UTF-8 CSV, Parquet or .npy.")
        if layout := find_layout(comments, head, header, decimal):
            self._layout, self.names, self.width = layout, layout.names, layout.width
            self._index = find_unnamed_index(self.names or ())
        elif "\n" in head.strip():
            raise ValueError("Found no column of numbers in the first lines.")
        else:
            self.n_rows = 0  # A header alone.

    def _find_numeric_columns(self) -> list[int]:
        numeric = [column for column in self._layout.numeric if column not in self._index]
        if self._layout.has_row_numbers and 0 in numeric and len(numeric) > 1:
            raise ValueError(
                f"Column {self.describe(0)} counts the rows, so it may be an index. "
                f"To use it or leave it out, {CHOOSE_COLUMNS}."
            )
        return numeric

    def _jobs(self) -> Iterator[Job]:
        size = max(CHUNK_CHARACTERS, _CHARACTERS_PER_COLUMN * self.width)
        line = self._layout.first_line
        with self._open() as file:
            for _ in range(line - 1):
                file.readline()
            while text := _read_whole_rows(file, size):
                chunk = _Chunk(text, line, text.count("\n"))
                yield partial(self._parse, chunk)
                line += chunk.n_lines

    def _open(self) -> TextIO:
        # Numbers are ASCII, so bytes of another encoding can spoil only a name or some text.
        return io.TextIOWrapper(pa.input_stream(self.path), "utf-8-sig", errors="replace")

    def _parse(self, chunk: _Chunk) -> Floats:
        table = self._read_columns(chunk)
        if not len(table):
            return np.empty((0, len(self.chosen)))
        # Arrow lets an open quote swallow the rows after it.
        if len(table) < chunk.n_lines and has_open_quote(chunk.text, self._layout.separator):
            self._check_shape(chunk)
        columns = {int(name): table[name].combine_chunks() for name in table.column_names}
        for column in self.left_out:
            self._check_left_out(chunk, column, columns[column])
        rows = np.column_stack([to_floats(columns[i], self._layout.notation) for i in self.chosen])
        if cell := find_non_finite(rows):
            raise self._explain_bad_cell(self._find_row(chunk, cell[0]), self.chosen[cell[1]])
        return rows

    def _read_columns(self, chunk: _Chunk) -> pa.Table:
        """Read clean numbers at full speed, and anything else as text, for a closer look."""
        try:
            return self._read_csv(chunk.text, pa.float64())
        except pa.ArrowInvalid:
            pass
        try:
            return self._read_csv(tidy(chunk.text, self._layout.separator), pa.string())
        except pa.ArrowInvalid:
            self._check_shape(chunk)
            raise

    def _read_csv(self, text: str, number_type: pa.DataType) -> pa.Table:
        types = {str(column): number_type for column in self.chosen}
        types |= {str(column): pa.string() for column in self.left_out}
        data = text.encode()
        return csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(
                column_names=list(map(str, range(self.width))),
                block_size=len(data) + 1,
                use_threads=False,
            ),
            csv.ParseOptions(delimiter=self._layout.separator, newlines_in_values=True),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=[],
                decimal_point=self._layout.notation.decimal,
            ),
        )

    def _check_shape(self, chunk: _Chunk) -> None:
        separator = self._layout.separator
        for line, cells in split_rows(chunk.text, separator, chunk.first_line, strict=True):
            if len(cells) != self.width:
                raise ValueError(
                    f"Line {line} does not have {self.width} cells like the other rows, but "
                    f"{len(cells)}: {separator.join(cells)[:80]!r}. Correct or remove it."
                )

    def _check_left_out(self, chunk: _Chunk, column: int, cells: pa.Array) -> None:
        """Make sure that a text column neither turns numeric nor marks a row as a summary."""
        index = find_match(cells, _TOTAL if column in self._index else f"{_TOTAL}|{FIGURE}")
        if index is None and find_match(cells, _SUMMARY) == len(cells) - 1:
            index = len(cells) - 1
        if index is None:
            return
        row = self._find_row(chunk, index)
        doubt = "may mark a summary of other rows. Remove the row or, to keep it"
        if is_figure(row.cells[column]):
            doubt = "is a number, in a column that has none above it. To leave the column out"
        raise self._fault(row, column, f"{doubt}, {CHOOSE_COLUMNS}.")

    def _find_row(self, chunk: _Chunk, index: int) -> Row:
        rows = split_rows(chunk.text, self._layout.separator, chunk.first_line)
        return next(islice(rows, index, None))

    def _explain_bad_cell(self, row: Row, column: int) -> ValueError:
        value, advice = row.cells[column], f"Correct or remove the line, or {CHOOSE_COLUMNS}."
        if is_figure(value) and self._layout.notation.thousands in value:
            advice = f"To tell decimals from thousands, pass {USE_DECIMAL}."
        elif row.line == self._layout.first_line and not self.names:
            advice += f" If this line names the columns, pass {USE_HEADER}."
        complaint = "is not a plain, finite number" if value else "is a missing value"
        return self._fault(row, column, f"{complaint}. {advice}")

    def _fault(self, row: Row, column: int, complaint: str) -> ValueError:
        value = row.cells[column][:80]
        return ValueError(f"Line {row.line}, column {self.describe(column)}: {value!r} {complaint}")


def _read_head(file: TextIO) -> tuple[list[str], str]:
    """Return the opening comments, and enough of the lines after them to find the layout."""
    comments: list[str] = []
    lines: list[str] = []
    size = 0
    for line in file:
        if not lines and (_is_comment(line) or line.isspace()):
            comments.append(line)
            continue
        lines.append(line)
        size += len(line)
        if len(lines) >= (_HEAD_LINES.start if size > _HEAD_CHARACTERS else _HEAD_LINES.stop):
            break
    return comments, "".join(lines)


def _read_whole_rows(file: TextIO, size: int) -> str:
    """Read about `size` characters, up to a line end that is not within quotes."""
    parts = [file.read(size), file.readline()]
    n_quotes = sum(part.count('"') for part in parts if '"' in part)
    # A lone quote, as in 5" nail, never closes, so the search has a limit.
    while n_quotes % 2 and size > 0 and (line := file.readline()):
        parts.append(line)
        n_quotes, size = n_quotes + line.count('"'), size - len(line)
    return "".join(parts)
