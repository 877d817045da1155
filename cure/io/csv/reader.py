"""Text tables, in chunks that Arrow parses on any thread. It is told all, and guesses nothing."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np
import pyarrow as pa
from pyarrow import csv

from cure.io.arrow import to_batch
from cure.io.cells import FIGURE, MISSING_WORDS, UNDECODED, find_matches, is_figure, parse_numbers
from cure.io.columns import REPLACEMENT, USE_ENCODING, find_index
from cure.io.compression import open_text
from cure.io.csv.header import USE_DECIMAL, USE_HEADER
from cure.io.csv.layout import Layout
from cure.io.csv.splitting import Row, count_lines
from cure.io.table_file import CHOOSE_COLUMNS, Job, TableFile, explain_value
from cure.space.rows import Rows

CHUNK_CHARACTERS = 1 << 20  # Small enough that Ctrl-C need not wait long for one.
_CHARACTERS_PER_COLUMN = 2048  # Each column costs a few calls a chunk.
_TAIL_CHARACTERS = 1 << 16
_FOOTER_ROWS = 10
_TOTAL = "(?i:(?:grand |sub)?totals?:?)"
_SUMMARY_WORD = re.compile(f"{_TOTAL}|(?i:sum|mean|median|average):?")
_SUMMARY = "may mark a summary of other rows. Remove it, or keep it with columns=[...] (--columns)."
_LATE_NUMBER = f"is a number, in a column with none above it. To go on, {CHOOSE_COLUMNS}."


class TextFile(TableFile):
    def __init__(self, path: str, header: bool | None, decimal: str | None, encoding: str) -> None:
        super().__init__(path)
        self._encoding = encoding
        with open_text(path, encoding) as file:
            self._layout = layout = Layout(file, header, decimal)
        self.n_rows, self.n_columns = 0 if layout.is_empty else None, layout.splitter.width
        self.names = layout.names and tuple(map(_show, layout.names))
        self._index = find_index(self.names or ())
        self.unused = self._index | layout.texts

    def jobs(self, weights: int | None, kept: list[int]) -> Iterator[Job]:
        for column in kept:
            if self._layout.names and UNDECODED in self._layout.names[column]:
                raise ValueError(f"The name {self.describe(column)} is garbled. {USE_ENCODING}")
        self._splitter = self._layout.splitter._replace(keeps_empty_rows=self.skips_missing)
        size = max(CHUNK_CHARACTERS, _CHARACTERS_PER_COLUMN * self.n_columns)
        line, tail, self.empty_rows = self._layout.first_line, "", []
        with open_text(self.path, self._encoding) as file:
            for _ in range(line - 1):
                file.readline()
            while text := self._splitter.finish_row(file.read(size) + file.readline(), file, size):
                text += "" if text[-1] in "\r\n" else "\n"
                lines = range(line, line + count_lines(text))
                yield partial(self._parse, text, lines, weights, kept)
                line, tail = lines.stop, (tail + text[-_TAIL_CHARACTERS:])[-_TAIL_CHARACTERS:]
        n_closing_blanks = count_lines(tail[len(tail.rstrip("\r\n ")) :]) - 1
        self.empty_rows.append(-max(0, n_closing_blanks))  # Those are no rows.
        if (self.left_out or self.excluded) and _SUMMARY_WORD.search(tail):
            self._check_footer(tail, line - count_lines(tail))

    def _check_footer(self, tail: str, first_line: int) -> None:
        """Refuse a summary row: a word like "mean" that the tail has only once, near its end."""
        rows = [r for r in self._splitter.split(tail, first_line) if len(r.cells) == self.n_columns]
        for row in rows[(len(rows) + 1) // 2 :][-_FOOTER_ROWS:]:
            for column in self.left_out + self.excluded:
                is_summary = _SUMMARY_WORD.fullmatch(word := row.cells[column])
                if is_summary and sum(other.cells[column] == word for other in rows) == 1:
                    raise self._refuse(row, column, _SUMMARY)

    def _parse(self, text: str, lines: range, weights: int | None, kept: list[int]) -> Rows:
        """Read clean numbers at full speed, and anything else as text, for a closer look."""
        block = None
        has_comment = "#" in text and ("\n#" in f"\n{text}" or "\r#" in text)
        if not has_comment and not (kept and ' "' in text):  # Arrow would not notice these.
            with suppress(ValueError):
                block = self._convert(text, lines.start, weights, kept, pa.float64())
        if block is None:
            tidy = self._splitter.tidy(text)
            try:
                block = self._convert(tidy, lines.start, weights, kept, pa.string())
            except pa.ArrowInvalid:
                self._splitter.check_shape(text, lines.start)
                raise
        if len(block) < len(lines):
            self.empty_rows.append(self._splitter.count_rows(text, lines.start) - len(block))
        return block

    def _convert(
        self, text: str, line: int, weights: int | None, kept: list[int], kind: pa.DataType
    ) -> Rows:
        numeric = self.chosen + ([] if weights is None else [weights])
        booleans, find_row = self._layout.booleans, partial(self._splitter.find_row, text, line)
        types = {column: pa.string() if column in booleans else kind for column in numeric}
        cells = self._read_csv(text, types | dict.fromkeys(self.left_out + kept, pa.string()))
        for column in self.left_out:
            may_hold_numbers = column in self._index or column in self._layout.keys
            faulty = _TOTAL if may_hold_numbers else f"{_TOTAL}|{FIGURE}"
            for row in map(find_row, find_matches(cells[column], faulty)):
                is_number = is_figure(row.cells[column])
                raise self._refuse(row, column, _LATE_NUMBER if is_number else _SUMMARY)
        for column in kept if UNDECODED in text else []:
            for row in map(find_row, find_matches(cells[column], f"(?s:.*{UNDECODED}.*)")):
                raise self._refuse(row, column, f"is not valid {self._encoding}. {USE_ENCODING}")
        numbers = [parse_numbers(cells[i], self._layout.notation, i in booleans) for i in numeric]
        if place := self.find_bad_cell(rows := np.column_stack(numbers)):
            row, column = find_row(place[0]), numeric[place[1]]
            raise self._refuse(row, column, self._explain(row, column, rows[place]))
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

    def _explain(self, row: Row, column: int, value: float) -> str:
        """Say why a cell was read as NaN or infinity."""
        cell = row.cells[column]
        if np.isnan(value):
            return "is not a plain, finite number. It " * bool(cell) + explain_value(value)
        if column in self._layout.texts and not is_figure(cell):
            return explain_value(value, is_word=True)
        if is_figure(cell) and self._layout.notation.thousands in cell:
            return f"has two readings. To tell decimals from thousands, pass {USE_DECIMAL}."
        advice = USE_ENCODING if UNDECODED in cell else "Correct or remove the line."
        if row.line == self._layout.first_line and not self.names and not is_figure(cell):
            advice = f"If this line names the columns, pass {USE_HEADER}."
        return f"is not a plain, finite number. {advice} To leave the column out, {CHOOSE_COLUMNS}."

    def _refuse(self, row: Row, column: int, fault: str) -> ValueError:
        cell = _show(row.cells[column][:80])
        return ValueError(f"Line {row.line}, column {self.describe(column)}: {cell!r} {fault}")


def _show(text: str) -> str:
    return text.replace(UNDECODED, REPLACEMENT)
