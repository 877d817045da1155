"""Finding a text table's header, or saying why it is in doubt.

Only a preamble and a header are ever skipped. Whatever follows is data, and is checked as it is
read, so that a wrong finding here ends in an error rather than in missing rows.
A refusal names first the option that most likely suits the file.
"""

import re

from cure.io.cells import FEWEST_FOR_A_PATTERN, is_figure, is_placeholder
from cure.io.csv.preview import SEPARATORS, Preview
from cure.io.csv.splitting import Row
from cure.support.types import Names

USE_HEADER = "header=True (--header)"
USE_NO_HEADER = "header=False (--no-header)"
USE_DECIMAL = "decimal='.' or ',' (--decimal)"

_WHOLE, _YEAR = r"\d{1,18}", r"(19|20)\d\d"


def find_header(
    head: Preview, header: bool | None, comments: list[str]
) -> tuple[Names | None, int]:
    """Return the names, and the first row of data."""
    rows, start = head.rows, head.find_first_full_row()
    while start and not head.read_names(rows[start - 1]) and _may_be_data(head, rows[start - 1]):
        start -= 1
    first = next(row for row in head.body if row.line >= rows[start].line)
    is_numbered = _may_be_numbered_columns(head, first)

    # Above a header of numbers, a line that leaves the last column unnamed is only a note.
    names = head.read_names(rows[start - 1]) if start else None
    if names and (head.pick_numeric(names)[-1] or not is_numbered):
        if not header:
            _check_title(head, start - 1)
        return (None if header is False else _choose_names(head, start - 1, header)), start
    if header is False:
        return None, next((i for i in range(start) if head.is_data(rows[i])), start)
    if comments and not start:  # As numpy.savetxt writes a header.
        for row in head.splitter.split(comments[-1].lstrip("#"), len(comments)):
            if names := head.read_names(row):
                return names, start

    is_pandas_header = head.width > 1 and first.cells == ["", *map(str, range(head.width - 1))]
    may_be_header = is_numbered or (start > 0 and _may_end_a_preamble(head, first))
    has_other_names = any(map(head.read_names, rows[:start]))
    if is_pandas_header or (header and (may_be_header or not has_other_names)):
        return tuple(first.cells), rows.index(first) + 1
    if may_be_header:
        raise ValueError(
            f"Line {first.line} ({', '.join(first.cells[:5])}) may be a header of numbers. "
            f"If so, pass {USE_HEADER}; if it is data, pass {USE_NO_HEADER}."
        )
    if start:
        line, _, cells = rows[start - 1]
        advice = f"To skip it and any lines above it, pass {USE_NO_HEADER}."
        splits_decimals = head.width == 2 * len(cells) and "." not in "".join(first.cells)
        if splits_decimals and head.separator == ",":
            advice = f"If commas mark decimals, pass {USE_DECIMAL}. {advice}"
        raise ValueError(
            f"Line {line} does not name the {head.width} columns below it: it splits into "
            f"{cells[:5]}. {advice}"
        )
    return None, start


def _check_title(head: Preview, index: int) -> None:
    """Check that what is above the header is a title, and not the start of the table."""
    above = head.rows[:index]
    with_numbers = [row for row in above if sum(map(bool, map(is_figure, row.cells))) > 1]
    if data := [row for row in above if _is_numbers(row) or row in with_numbers[:-1]]:
        raise ValueError(
            f"Line {data[0].line} seems to be data, but line {head.rows[index].line} starts "
            f"another table. To read only that one, pass {USE_HEADER}."
        )


def _choose_names(head: Preview, index: int, header: bool | None) -> Names | None:
    """Of rows of words with no blank line between, the top one names the columns.

    The lower ones are most often units, but may be dirty data, so only `header` skips them.
    """
    lowest = chosen = head.rows[index]
    for distance, row in enumerate(reversed(head.rows[:index]), 1):
        is_alike = row.line == lowest.line - distance and len(row.cells) == len(lowest.cells)
        names = head.pick_numeric(head.read_names(row) or ())
        if is_alike and names and all(names[-2:]):
            if not header:
                raise ValueError(
                    f"Line {row.line} may be the header, but then line {lowest.line} has "
                    f"{head.pick_numeric(lowest.cells)[:5]} in place of numbers. "
                    f"To start below both lines, pass {USE_HEADER}."
                )
            # Repeated words name groups of columns, and a lone cell is a title.
            if len(set(names)) == len(names) and head.width > 1:
                chosen = row
    return head.read_names(chosen)


def _is_numbers(row: Row) -> bool:
    words = re.findall(f"[^{SEPARATORS}]+", " ".join(row.cells))
    return all(is_figure(w) or is_placeholder(w) for w in words) and any(map(is_figure, words))


def _may_be_data(head: Preview, row: Row) -> bool:
    cells, fits = head.pick_numeric(row.cells), len(row.cells) == head.width
    is_prose = head.separator == " " and not fits  # Then a number or two may be part of a title.
    has_number = sum(map(bool, map(is_figure, row.cells))) > (len(row.cells) / 2 if is_prose else 0)
    return has_number or _is_numbers(row) or (fits and all(map(is_placeholder, cells)))


def _may_be_numbered_columns(head: Preview, row: Row) -> bool:
    """Spot 0, 1, 2, and rising years or other whole numbers above rows of other numbers."""
    cells = head.pick_numeric(row.cells)
    if any(each == list(map(str, range(len(each)))) for each in (row.cells, cells)):
        return True
    stands_out = _is_only_row_of(_WHOLE, head, row) or _is_only_row_of(_YEAR, head, row)
    return stands_out and len(cells) > 1 and cells == sorted(set(cells), key=int)


def _may_end_a_preamble(head: Preview, row: Row) -> bool:
    """Spot words among numbers, and a line of counts that starts with the number of rows."""
    is_count = _is_only_row_of(_WHOLE, head, row) and row.cells[0].isdecimal()
    return not head.is_data(row) or (is_count and int(row.cells[0]) >= len(head.body) - 1)


def _is_only_row_of(pattern: str, head: Preview, row: Row) -> bool:
    matches = re.compile(pattern).fullmatch
    alike = [each for each in head.body if all(map(matches, head.pick_numeric(each.cells)))]
    return alike == [row] and len(head.body) >= FEWEST_FOR_A_PATTERN
