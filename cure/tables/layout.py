"""Finding where a text table's numbers are, from its first lines.

Only a title and a header are ever skipped. Whatever follows is data, and is checked as it is read,
so that a wrong finding here ends in an error rather than in missing rows.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from cure.sources.arrays import Names
from cure.tables.cells import Notation, is_figure

USE_HEADER = "header=True (--header)"
USE_NO_HEADER = "header=False (--no-header)"
USE_DECIMAL = "decimal='.' or ',' (--decimal)"

is_comment = re.compile(r"#+(\s|$)").match  # Neither #N/A nor #ff0000 is one.
_is_missing = re.compile(
    r"(?i)\W*|[-+]?(n/?a|nan|null|none|inf|infinity)|<na>|#n/a|#.*[!?]"
).fullmatch
_is_whole = re.compile(r"\d{1,18}").fullmatch
_is_wrapped_number = re.compile(r"\D*\d+([.,]\d+)?\D*").fullmatch
_may_be_thousands = re.compile(r"[-+]?[1-9]\d{0,2}([.,]\d{3})+").fullmatch

_SEPARATORS = ",;\t| "  # A space stands for any run of blanks.
_ROWS_FOR_A_PATTERN = 5  # Fewer can count 1, 2, 3 by chance.


class Row(NamedTuple):
    line: int  # From 1, as in an editor.
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    separator: str
    notation: Notation
    names: Names | None
    first_line: int  # Of the data.
    width: int
    numeric: list[int]  # The columns with a number in the first lines.
    has_row_numbers: bool  # In the first column.


def find_layout(
    comments: list[str], text: str, header: bool | None, decimal: str | None
) -> Layout | None:
    """Study a file's opening comments and the lines after them. None means it has no numbers."""
    # Beside decimal commas, a comma can separate only quoted cells.
    separators = _SEPARATORS.replace(",", "") if decimal == "," and '"' not in text else _SEPARATORS
    grids = [_Grid(text, separator, len(comments) + 1) for separator in separators]
    grid = max(grids, key=_Grid.rate)
    if not grid.body:
        return None
    names, start = _find_header(grid, header, comments)
    rows = [row.cells for row in grid.rows[start:] if len(row.cells) == grid.width]
    if not rows:
        return None
    columns = list(zip(*rows, strict=True))
    figures = [list(filter(is_figure, column)) for column in columns]
    return Layout(
        separator=grid.separator,
        notation=Notation(decimal or _find_decimal(figures, grid.separator), bool(decimal)),
        names=names,
        first_line=grid.rows[start].line,
        width=grid.width,
        numeric=[index for index, column in enumerate(columns) if _holds_numbers(column)],
        has_row_numbers=_numbers_rows(columns[0]),
    )


def tidy(text: str, separator: str) -> str:
    """Empty the blank rows and remove padding, keeping every line in its place."""
    if separator == " ":
        return "\n".join([" ".join(line.split()) for line in text.split("\n")])
    return re.sub(rf'(?m)^[ \t{separator}]+$|(?<=[{separator}]) +(?=")', "", text)


def split_rows(text: str, separator: str, first_line: int, strict: bool = False) -> Iterator[Row]:
    """Yield the rows that are not blank. This is slow: it serves to study and to explain."""
    lines = [f"{line}\n" for line in tidy(text, separator).split("\n")]
    reader, line = csv.reader(lines, delimiter=separator, strict=strict), first_line
    try:
        for cells in reader:
            if cells:
                yield Row(line, [cell.strip() for cell in cells])
            line = first_line + reader.line_num
    except csv.Error as error:
        raise ValueError(
            f"Line {line} has a quote that does not close properly: {error}."
        ) from None


def has_open_quote(text: str, separator: str) -> bool:
    """Say whether a cell starts with a quote and does not end with one."""
    opening = rf'"(?<![^\n{separator}]")'
    closed = rf'{opening}[^"]*+(?:""[^"]*+)*+" *(?![^\n{separator}])'
    return bool(re.search(opening, re.sub(closed, "", text)))


class _Grid:
    """The first lines, as one separator would split them."""

    def __init__(self, text: str, separator: str, first_line: int) -> None:
        self.separator = separator
        self.rows: list[Row] = []
        with suppress(ValueError):  # The text may end within quotes, or have another separator.
            self.rows.extend(split_rows(text, separator, first_line))
        with_figures = [row for row in self.rows if any(map(is_figure, row.cells))]
        widths = Counter(len(row.cells) for row in with_figures)
        self.width = max(widths, key=widths.__getitem__, default=0)
        self.body = [row for row in with_figures if len(row.cells) == self.width]
        self._columns = list(zip(*(row.cells for row in self.body), strict=True))
        self._figures = [list(filter(is_figure, column)) for column in self._columns]
        most = max(map(len, self._figures), default=0)
        self._numeric = [i for i, found in enumerate(self._figures) if 2 * len(found) > most]

    def rate(self) -> tuple[int, ...]:
        """The right separator splits the header like the rows, and sets every number apart."""
        above = self.rows[: self.find_first_full_row()]
        has_header = self.width > 1 and any(map(self.read_names, above))
        cells = (cell for row in self.body[:_ROWS_FOR_A_PATTERN] for cell in row.cells)
        is_clean = self.width > 1 and not any(map(_joins_numbers, cells))
        n_digits = sum(map(str.isdigit, "".join(map("".join, self._figures))))
        # Text has spaces in it far more often than it has other separators.
        return has_header, is_clean and self.separator != " ", n_digits, is_clean

    def pick_numeric(self, cells: Sequence[str]) -> list[str]:
        """Return a row's cells in the columns that are mostly numbers."""
        return [cells[column] for column in self._numeric if column < len(cells)]

    def find_first_full_row(self) -> int:
        full = (row for row in self.body if all(map(is_figure, self.pick_numeric(row.cells))))
        return self.rows.index(next(full, self.body[0])) if self.body else 0

    def read_names(self, row: Row) -> Names | None:
        """Return the row as the columns' names, if it has the shape and the words for that."""
        names = row.cells
        if len(names) == self.width - 1:
            if not any(self._columns[-1]):  # Only the data has trailing separators.
                names = [*names, ""]
            elif not self._figures[0] or _numbers_rows(self._columns[0]):  # R's row names.
                names = ["", *names]
        above_numbers = self.pick_numeric(names)
        if len(names) < self.width or any(names[self.width :]):
            return None
        if any(map(is_figure, above_numbers)) or all(map(_is_missing, above_numbers)):
            return None
        return tuple(names[: self.width])


def _find_header(grid: _Grid, header: bool | None, comments: list[str]) -> tuple[Names | None, int]:
    """Return the names, and the first row of data."""
    rows, first_full = grid.rows, grid.find_first_full_row()
    for index in reversed(range(first_full)):
        if names := grid.read_names(rows[index]):
            if header is None:
                _check_title(grid, index)
            return (None if header is False else names), index + 1

    start = next(i for i, row in enumerate(rows) if _may_be_data(grid, row))
    if comments and header is not False and not start:  # As numpy.savetxt writes a header.
        for row in split_rows(comments[-1].lstrip("#"), grid.separator, len(comments)):
            if names := grid.read_names(row):
                return names, start
    line, cells = rows[start]
    is_pandas_header = len(cells) > 1 and cells == ["", *map(str, range(len(cells) - 1))]
    if header or (header is None and is_pandas_header):
        start = rows.index(grid.body[0])
        return tuple(rows[start].cells), start + 1
    if header is None and start:
        line, cells = rows[start - 1]
        raise ValueError(
            f"Line {line} does not name the {grid.width} columns below it: it splits into {cells}. "
            f"To skip it, pass {USE_NO_HEADER}; if commas are decimal marks, pass {USE_DECIMAL}."
        )
    if header is None and _may_be_numbered_columns(grid, cells):
        raise ValueError(
            f"Line {line} ({', '.join(cells[:5])}) may be data, or a header of numbers such as "
            f"pandas writes. Pass {USE_HEADER} or {USE_NO_HEADER}."
        )
    return None, start


def _check_title(grid: _Grid, index: int) -> None:
    """Check that what is above the header is a title, and not the start of the table."""
    header, above = grid.rows[index], grid.rows[:index]
    with_numbers = [row for row in above if sum(map(bool, map(is_figure, row.cells))) > 1]
    if len(with_numbers) > 1:
        raise ValueError(
            f"Line {with_numbers[0].line} seems to be data, but line {header.line} starts another "
            f"table. To read only that one, pass {USE_HEADER}."
        )
    # Of two rows of names with no blank line between, the lower may be dirty data.
    for distance, row in enumerate(reversed(above), 1):
        is_alike = row.line == header.line - distance and len(row.cells) == len(header.cells)
        if is_alike and (names := grid.read_names(row)) and all(grid.pick_numeric(names)[-2:]):
            raise ValueError(
                f"Line {row.line} may be the header, but then line {header.line} has "
                f"{grid.pick_numeric(header.cells)[:5]} in place of numbers. "
                f"To start below both lines, pass {USE_HEADER}."
            )


def _may_be_data(grid: _Grid, row: Row) -> bool:
    cells = grid.pick_numeric(row.cells)
    is_all_missing = len(row.cells) == grid.width and all(map(_is_missing, cells))
    return is_all_missing or row in grid.body or all(map(is_figure, row.cells))


def _may_be_numbered_columns(grid: _Grid, cells: list[str]) -> bool:
    """Spot 0, 1, 2, and rising whole numbers, such as years, above rows of other numbers."""
    numbers = [int(cell) for cell in grid.pick_numeric(cells) if _is_whole(cell)]
    whole_rows = [row for row in grid.body if all(map(_is_whole, grid.pick_numeric(row.cells)))]
    if not whole_rows or whole_rows[0].cells is not cells:
        return False
    is_rising = len(numbers) > 1 and numbers == sorted(set(numbers))
    stands_out = len(whole_rows) == 1 and len(grid.body) >= _ROWS_FOR_A_PATTERN
    is_from_zero = any(
        list(map(str, range(len(c)))) == c for c in (cells, grid.pick_numeric(cells))
    )
    return is_from_zero or (is_rising and stands_out)


def _find_decimal(figures: list[list[str]], separator: str) -> str:
    """If the file leaves it open, choose the mark that makes a doubtful number an error."""
    telling = (cell for column in figures for cell in column if not _may_be_thousands(cell))
    marks = Counter(mark for cell in telling for mark in re.findall("[.,]", cell)[-1:])
    if marks:
        return str(marks.most_common(1)[0][0])
    # Semicolons are the custom where 1,234 is a fraction, and 1.234 beside 987 is a thousand.
    has_commas = any("," in cell for column in figures for cell in column)
    has_some_points = any(len({"." in cell for cell in column}) > 1 for column in figures)
    return "," if separator == ";" and (has_commas or has_some_points) else "."


def _joins_numbers(cell: str) -> bool:
    words = cell.split(" ") if is_figure(cell) else re.split(f"[{_SEPARATORS}]+", cell)
    return any(is_figure(left) and is_figure(right) for left, right in pairwise(words))


def _holds_numbers(column: Sequence[str]) -> bool:
    """Fractions count even with words around them all, as in EUR 5.50. Codes have none."""
    is_wrapped = all(map(_is_wrapped_number, column)) and re.search(r"\d[.,]\d", " ".join(column))
    return bool(is_wrapped or any(map(is_figure, column)))


def _numbers_rows(cells: Sequence[str]) -> bool:
    counts = ([str(first + i) for i in range(len(cells))] for first in (0, 1))
    return len(cells) >= _ROWS_FOR_A_PATTERN and list(cells) in counts
