"""Finding a text table's header, or saying why it is in doubt.

Only a title and a header are ever skipped. Whatever follows is data, and is checked as it is read,
so that a wrong finding here ends in an error rather than in missing rows.
"""

import re

from cure.io.cells import is_figure, is_placeholder
from cure.io.csv.preview import ROWS_FOR_A_PATTERN, SEPARATORS, Preview
from cure.io.csv.splitting import Row
from cure.support.types import Names

USE_HEADER = "header=True (--header)"
USE_NO_HEADER = "header=False (--no-header)"
USE_DECIMAL = "decimal='.' or ',' (--decimal)"

_is_whole = re.compile(r"\d{1,18}").fullmatch


def find_header(
    head: Preview, header: bool | None, comments: list[str]
) -> tuple[Names | None, int]:
    """Return the names, and the first row of data."""
    rows, first_full = head.rows, head.find_first_full_row()
    for index in reversed(range(first_full)):
        if names := head.read_names(rows[index]):
            if not header:
                _check_title(head, index, header)
            return (None if header is False else names), index + 1

    start = next(i for i, row in enumerate(rows) if _may_be_data(head, row))
    if comments and header is not False and not start:  # As numpy.savetxt writes a header.
        for row in head.splitter.split(comments[-1].lstrip("#"), len(comments)):
            if names := head.read_names(row):
                return names, start
    line, _, cells = rows[start]
    is_pandas_header = len(cells) > 1 and cells == ["", *map(str, range(len(cells) - 1))]
    if header or (header is None and is_pandas_header):
        start = rows.index(head.body[0])
        return tuple(rows[start].cells), start + 1
    if header is None and start:
        line, _, cells = rows[start - 1]
        raise ValueError(
            f"Line {line} does not name the {head.width} columns below it: it splits into {cells}. "
            f"To skip it, pass {USE_NO_HEADER}; if commas are decimal marks, pass {USE_DECIMAL}."
        )
    if header is None and _may_be_numbered_columns(head, cells):
        raise ValueError(
            f"Line {line} ({', '.join(cells[:5])}) may be data, or a header of numbers such as "
            f"pandas writes. Pass {USE_HEADER} or {USE_NO_HEADER}."
        )
    return None, start


def _check_title(head: Preview, index: int, has_header: bool | None) -> None:
    """Check that what is above the header is a title, and not the start of the table."""
    header, above = head.rows[index], head.rows[:index]
    with_numbers = [row for row in above if sum(map(bool, map(is_figure, row.cells))) > 1]
    if data := [row for row in above if _is_numbers(row) or row in with_numbers[:-1]]:
        raise ValueError(
            f"Line {data[0].line} seems to be data, but line {header.line} starts another "
            f"table. To read only that one, pass {USE_HEADER}."
        )
    # Of two rows of names with no blank line between, the lower may be dirty data.
    for distance, row in enumerate(reversed(above) if has_header is None else [], 1):
        is_alike = row.line == header.line - distance and len(row.cells) == len(header.cells)
        if is_alike and (names := head.read_names(row)) and all(head.pick_numeric(names)[-2:]):
            raise ValueError(
                f"Line {row.line} may be the header, but then line {header.line} has "
                f"{head.pick_numeric(header.cells)[:5]} in place of numbers. "
                f"To start below both lines, pass {USE_HEADER}."
            )


def _is_numbers(row: Row) -> bool:
    words = re.findall(f"[^{SEPARATORS}]+", " ".join(row.cells))
    return all(is_figure(w) or is_placeholder(w) for w in words) and any(map(is_figure, words))


def _may_be_data(head: Preview, row: Row) -> bool:
    cells, fits = head.pick_numeric(row.cells), len(row.cells) == head.width
    has_number = any(map(is_figure, row.cells if fits or head.separator != " " else []))
    return has_number or _is_numbers(row) or (fits and all(map(is_placeholder, cells)))


def _may_be_numbered_columns(head: Preview, cells: list[str]) -> bool:
    """Spot 0, 1, 2, and rising whole numbers, such as years, above rows of other numbers."""
    whole = [row.cells for row in head.body if all(map(_is_whole, head.pick_numeric(row.cells)))]
    numbers = list(map(int, head.pick_numeric(cells))) if whole[:1] == [cells] else []
    is_rising = len(numbers) > 1 and numbers == sorted(set(numbers))
    stands_out = len(whole) == 1 and len(head.body) >= ROWS_FOR_A_PATTERN
    counts = (list(map(str, range(len(c)))) == c for c in (cells, head.pick_numeric(cells)))
    return any(counts) or (is_rising and stands_out)
