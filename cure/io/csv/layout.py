"""Finding where a text table's numbers are, from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from cure.io.cells import Notation, is_figure
from cure.io.csv.header import find_header
from cure.io.csv.preview import SEPARATORS, Grid, counts_rows
from cure.support.types import Names

_is_wrapped_number = re.compile(r"\D*\d+([.,]\d+)?\D*").fullmatch
_may_be_thousands = re.compile(r"[-+]?[1-9]\d{0,2}([.,]\d{3})+").fullmatch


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
    separators = SEPARATORS.replace(",", "") if decimal == "," and '"' not in text else SEPARATORS
    grids = [Grid(text, separator, len(comments) + 1) for separator in separators]
    grid = max(grids, key=Grid.rate)
    if not grid.body:
        return None
    names, start = find_header(grid, header, comments)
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
        has_row_numbers=counts_rows(columns[0]),
    )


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


def _holds_numbers(column: Sequence[str]) -> bool:
    """Fractions count even with words around them all, as in EUR 5.50. Codes have none."""
    is_wrapped = all(map(_is_wrapped_number, column)) and re.search(r"\d[.,]\d", " ".join(column))
    return bool(is_wrapped or any(map(is_figure, column)))
