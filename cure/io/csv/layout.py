"""Finding where a text table's numbers are, from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TextIO

from cure.io.cells import BOOLEAN, UNDECODED, Notation, holds_keys, is_figure
from cure.io.csv.header import find_header
from cure.io.csv.preview import SEPARATORS, Preview
from cure.io.csv.splitting import COMMENT, Splitter, count_lines
from cure.io.formats import CONVERT

_LONGEST_HEAD = 1 << 20
# Reading stops at any of these numbers of lines, once there are that many characters too.
_HEAD_SIZES = {500: 0, 25: 1 << 15, 8: _LONGEST_HEAD}

_is_wrapped_number = re.compile(r"\D*\d+([.,]\d+)?\D*").fullmatch
_is_boolean = re.compile(BOOLEAN).fullmatch
_may_be_thousands = re.compile(r"[-+]?[1-9]\d{0,2}([.,]\d{3})+").fullmatch


class Layout:
    """How a file splits into cells, where its data starts, and what its columns hold."""

    def __init__(self, file: TextIO, header: bool | None, decimal: str | None) -> None:
        comments, text = _read_head(file)
        head = _find_separator(text, len(comments) + 1, decimal)
        self.names, start = find_header(head, header, comments) if head.body else (None, 0)
        self.first_line = head.rows[start - 1].next_line if start else len(comments) + 1
        rows = [row.cells for row in head.rows[start:] if len(row.cells) == head.width]
        self.is_empty = not rows
        columns = list(zip(*rows, strict=True))
        figures = [list(filter(is_figure, column)) for column in columns]
        self.splitter = Splitter(head.separator, head.width, starts_with_text=not any(figures[:1]))
        self.notation = Notation(decimal or _find_decimal(figures, head.separator), bool(decimal))
        # The columns with no numbers, with true or false, and with keys that may look like numbers.
        self.texts = {index for index, column in enumerate(columns) if not _holds_numbers(column)}
        self.booleans = {i for i, own in enumerate(figures) if own and all(map(_is_boolean, own))}
        self.keys = {index for index, column in enumerate(columns) if holds_keys(column)}


def _find_separator(text: str, first_line: int, decimal: str | None) -> Preview:
    if text[:2] == 2 * UNDECODED and text[2:4].count("\0") == 1:
        raise ValueError("It is UTF-16, not UTF-8. Pass encoding='utf-16' (--encoding utf-16).")
    if text[:1000].count("\0") > 2:  # Text may have a stray one.
        raise ValueError(f"The file is binary, in a format that CURE cannot read. {CONVERT}")
    # Beside decimal commas, a comma can separate only quoted cells.
    marks = SEPARATORS.replace(",", "") if decimal == "," and '"' not in text else SEPARATORS
    found = [mark for mark in marks if mark in text or mark in (marks[0], " ")]
    head = max((Preview(text, mark, first_line) for mark in found), key=Preview.rate)
    if not head.body and count_lines(text.strip()):
        raise ValueError("Found no column of numbers in the first lines.")
    return head


def _read_head(file: TextIO) -> tuple[list[str], str]:
    """Return the opening comments, and enough of the lines after them to find the layout."""
    comments, lines, size = list[str](), list[str](), 0
    for line in file:
        is_opening = not lines and (re.match(COMMENT, line.rstrip()) or line.isspace())
        (comments if is_opening else lines).append(line)
        size += 0 if is_opening else len(line)
        if any(len(lines) >= count and size >= least for count, least in _HEAD_SIZES.items()):
            break
    return comments, Splitter(SEPARATORS).finish_row("".join(lines), file, _LONGEST_HEAD)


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
    return bool(is_wrapped or (any(map(is_figure, column)) and not holds_keys(column)))
