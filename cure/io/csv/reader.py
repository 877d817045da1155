"""Text tables, in chunks that Arrow parses on any thread. It is told all, and guesses nothing."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np
import pyarrow as pa
from pyarrow import csv

from cure.io.arrow import to_batch
from cure.io.cells import FIGURE, MISSING_WORDS, find_matches, is_figure, parse_numbers
from cure.io.columns import explain_value
from cure.io.compression import open_text
from cure.io.csv.header import USE_DECIMAL, USE_HEADER
from cure.io.csv.layout import find_layout
from cure.io.csv.splitting import Row
from cure.io.table_file import CHOOSE_COLUMNS, Job, TableFile, find_unnamed_index
from cure.space.rows import Rows

CHUNK_CHARACTERS = 1 << 20  # Small enough that Ctrl-C need not wait long for one.
_CHARACTERS_PER_COLUMN = 2048  # Each column costs a few calls a chunk.
_TOTAL = "(?i:(?:grand |sub)?totals?:?)"
_STATISTICS = [f"(?i:{word}:?)" for word in ("sum", "mean", "median", "average")]
_FOOTER_LINES = 10
_SUMMARY = "may mark a summary of other rows. Remove it, or keep it with columns=[...] (--columns)."


class TextFile(TableFile):
    def __init__(self, path: str, header: bool | None, decimal: str | None, encoding: str) -> None:
        super().__init__(path)
        self._encoding = encoding
        with open_text(path, encoding) as file:
            layout = find_layout(file, header, decimal)
        self.n_rows = None if layout else 0  # A header alone has no layout.
        if layout:
            self._layout, self.names, self.n_columns = layout, layout.names, layout.splitter.width
            self._index = find_unnamed_index(self.names or ())

    def find_numeric_columns(self, candidates: list[int]) -> list[int]:
        return sorted(set(candidates).intersection(self._layout.numeric).difference(self._index))

    def finish_pass(self) -> None:
        """Refuse a summary row: a word like "mean" that a column has only once, near its end."""
        super().finish_pass()
        self.n_empty_rows = sum(self._empty_rows.values()) - self._n_closing_blanks
        start = max(self._end - _FOOTER_LINES, (self._layout.first_line + self._end) / 2)
        once = [(r, c) for (c, _), v in self._statistics.items() if len(v) == 1 for r in v.values()]
        if footer := [(row, column) for row, column in once if row and row.line > start]:
            raise ValueError(f"{self.path}: {self._fault(*min(footer))}")

    def _jobs(self, weights: int | None, kept: list[int]) -> Iterator[Job]:
        self._splitter = self._layout.splitter._replace(keeps_empty_rows=self.skips_missing)
        # By column and word, each chunk that has it: the row, or None if there are several.
        self._statistics: dict[tuple[int, str], dict[int, Row | None]] = {}
        self._empty_rows: dict[int, int] = {}  # How many each chunk has, by its first line.
        size = max(CHUNK_CHARACTERS, _CHARACTERS_PER_COLUMN * self.n_columns)
        line = self._end = self._layout.first_line
        with open_text(self.path, self._encoding) as file:
            for _ in range(line - 1):
                file.readline()
            while text := self._splitter.read_whole_rows(file, size):
                n_lines = text.count("\n")
                yield partial(
                    self._parse_and_count, text, range(line, line + n_lines), weights, kept
                )
                line += n_lines
                if n_filled := len(text.rstrip()):
                    self._end = line - text.count("\n", n_filled)  # The last line with a cell.
        self._n_closing_blanks = max(0, line - 1 - self._end)

    def _parse_and_count(
        self, text: str, lines: range, weights: int | None, kept: list[int]
    ) -> Rows:
        block = self._parse(text, lines, weights, kept)
        if len(block) < len(lines):
            self._empty_rows[lines.start] = self._splitter.count_empty_rows(text)
        return block

    def _parse(self, text: str, lines: range, weights: int | None, kept: list[int]) -> Rows:
        """Read clean numbers at full speed, and anything else as text, for a closer look."""
        has_comment = "#" in text and "\n#" in f"\n{text}"
        if not has_comment and not (kept and ' "' in text):  # Arrow would not notice these.
            with suppress(ValueError):
                return self._convert(text, lines, weights, kept, pa.float64())
        try:
            return self._convert(self._splitter.tidy(text), lines, weights, kept, pa.string())
        except pa.ArrowInvalid:
            self._splitter.check_shape(text, lines.start)
            raise

    def _convert(
        self, text: str, lines: range, weights: int | None, kept: list[int], kind: pa.DataType
    ) -> Rows:
        numeric = self.chosen + ([] if weights is None else [weights])
        booleans, watched = self._layout.booleans, self.left_out + self.excluded
        types = {column: pa.string() if column in booleans else kind for column in numeric}
        cells = self._read_csv(text, types | dict.fromkeys(watched + kept, pa.string()))
        if len(cells[numeric[0]]) < len(lines) and self._splitter.has_open_quote(text):
            self._splitter.check_shape(text, lines.start)  # The quote swallowed later rows.
        for column in watched:
            self._watch(text, lines.start, column, cells[column])
        numbers = [parse_numbers(cells[i], self._layout.notation, i in booleans) for i in numeric]
        if place := self.find_bad_cell(rows := np.column_stack(numbers)):
            row = self._splitter.find_row(text, lines.start, place[0])
            raise self._fault(row, numeric[place[1]], rows[place])
        batch = to_batch([cells[column] for column in kept]) if kept else None
        features = np.ascontiguousarray(rows[:, : len(self.chosen)])
        return Rows(features, weights=None if weights is None else numbers[-1], kept=batch)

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

    def _watch(self, text: str, line: int, column: int, cells: pa.Array) -> None:
        """Make sure that a text column neither turns numeric nor marks a row as a summary."""
        faulty = _TOTAL if column in self._index + self.excluded else f"{_TOTAL}|{FIGURE}"
        if len(find_matches(cells, "|".join([faulty, *_STATISTICS]))):  # One quick test for all.
            for index in find_matches(cells, faulty):
                raise self._fault(self._splitter.find_row(text, line, index), column)
            for word in _STATISTICS:
                if len(found := find_matches(cells, word)):
                    row = self._splitter.find_row(text, line, found[0]) if len(found) == 1 else None
                    self._statistics.setdefault((column, word), {})[line] = row

    def _fault(self, row: Row, column: int, value: float | None = None) -> ValueError:
        """Explain a cell: one that was read as `value`, or else one of a watched column."""
        line, cell = row.line, row.cells[column]
        fault = f"is not a plain, finite number. Correct or remove the line, or {CHOOSE_COLUMNS}."
        if value is None:
            late = f"is a number, in a column with none above it. To go on, {CHOOSE_COLUMNS}."
            fault = late if is_figure(cell) else _SUMMARY
        elif np.isnan(value):
            fault = "is not a plain, finite number. It " * bool(cell) + explain_value(value)
        elif is_figure(cell) and self._layout.notation.thousands in cell:
            fault = f"has two readings. To tell decimals from thousands, pass {USE_DECIMAL}."
        elif line == self._layout.first_line and not self.names:
            fault += f" If this line names the columns, pass {USE_HEADER}."
        return ValueError(f"Line {line}, column {self.describe(column)}: {cell[:80]!r} {fault}")
