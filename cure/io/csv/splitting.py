"""Splitting a few lines of text into cells, in Python."""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple


class Row(NamedTuple):
    line: int  # From 1, as in an editor.
    cells: list[str]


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
