"""Telling numbers from text, and reading the numbers in a column of text.

The patterns keep to what Python's `re` and Arrow's RE2 have in common.
"""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cure.io.arrow import read_numbers, unwrap
from cure.io.columns import REPLACEMENT
from cure.space.rows import AnyFloats
from cure.support.types import Indices

FEWEST_FOR_A_PATTERN = 5  # Fewer rows can count 1, 2, 3 by chance.
UNDECODED = "\ufdd0"  # Marks bytes that the encoding does not allow. No real text has it.

# What may set off thousands besides a point or a comma: spaces and apostrophes.
_SPACES = " '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
_MINUS = "\N{MINUS SIGN}"
_SIGN = f"[-+{_MINUS}]?"
_SYMBOL = f"[$€£¥₹%°{UNDECODED}{REPLACEMENT}]"
BOOLEAN = "(?i:true|false)"
_DIGITS = (
    r"\d+(?:[.,]\d*)?|[.,]\d+"
    r"|\d{1,3}(?:,\d{2,3})+(?:\.\d*)?"
    r"|\d{1,3}(?:\.\d{3})+(?:,\d*)?"
    rf"|\d{{1,3}}(?:[{_SPACES}{UNDECODED}{REPLACEMENT}]\d{{3}})+(?:[.,]\d*)?"
)

# Whatever a person would call a number, such as (1,200.50) or 12 kg, though we may not read it.
# A column of these is never left out as text. Dates, times and codes like A12 are text.
FIGURE = (
    rf"[(\[']*{_SIGN}(?:{_SYMBOL} ?{_SIGN})?(?:{_DIGITS})(?:[eEdD][-+]?\d+)?"
    rf"(?:[{_SPACES}]?{_SYMBOL}[CF]?| [a-zA-Zµ]{{1,3}})?[-)\]']*|{BOOLEAN}"
)
is_figure = re.compile(FIGURE).fullmatch

MISSING_WORDS = ["NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "NULL", "null", "None", "?", "\\N"]
_MISSING = f"(?i:|[-+]nan|{'|'.join(map(re.escape, MISSING_WORDS))})"
# Whatever stands where a number should, and so is not a column's name.
is_placeholder = re.compile(rf"{_MISSING}|\W*|(?i:[-+]?inf(inity)?)|#.*[!?]").fullmatch


def holds_keys(cells: Iterable[str]) -> bool:
    """Say whether a column is text, even if some of its cells look like numbers.

    Keys and hashes have many different words. Dirty numbers have only a few, such as "unknown".
    """
    counts = Counter(cell for cell in cells if not is_placeholder(cell))
    words = Counter({cell: count for cell, count in counts.items() if not is_figure(cell)})
    are_most = 2 * len(words) > len(counts) and 2 * words.total() > counts.total()
    return are_most and len(words) >= FEWEST_FOR_A_PATTERN


class Notation(NamedTuple):
    decimal: str = "."
    is_certain: bool = False  # Only then is the other mark in 1,234 known to set off thousands.

    @property
    def thousands(self) -> str:
        return "," if self.decimal == "." else "."

    @property
    def pattern(self) -> str:
        """Match the numbers that have one reading."""
        fraction = rf"[{self.decimal}]\d*"
        plain = rf"(?:\d+(?:{fraction})?|[{self.decimal}]\d+)(?:[eE][-+]?\d+)?"
        spaced = rf"\d{{1,3}}(?:[{_SPACES}]\d{{3}})+(?:{fraction})?"
        grouped = rf"[1-9]\d{{0,2}}(?:[{self.thousands}]\d{{3}})+(?:{fraction})"
        return f"{_SIGN}(?:{plain}|{spaced}|{grouped}{'?' if self.is_certain else ''})"


def parse_numbers(column: pa.Array, notation: Notation, allows_booleans: bool) -> AnyFloats:
    """Convert text. A missing cell becomes NaN, and any other with no number in it, infinity."""
    if column.type == pa.float64():
        return read_numbers(column)
    cells = trim(column)
    if allows_booleans:
        cells = pc.replace_substring_regex(cells, "^(?i:true)$", "1")
        cells = pc.replace_substring_regex(cells, "^(?i:false)$", "0")
    if notation.decimal == ".":
        with suppress(pa.ArrowInvalid):
            return read_numbers(cells.cast(pa.float64()))
    is_number, is_missing = _match(cells, notation.pattern), _match(cells, _MISSING)
    cells = pc.replace_substring_regex(cells, f"[{_SPACES}{notation.thousands}]", "")
    cells = pc.replace_substring(pc.replace_substring(cells, notation.decimal, "."), _MINUS, "-")
    numbers = read_numbers(pc.if_else(is_number, cells, pa.nulls(len(cells), cells.type)))
    return np.where(read_numbers(pc.or_(is_number, is_missing)) == 0, np.inf, numbers)


def find_matches(column: pa.Array, pattern: str) -> Indices:
    """Return the rows of a text column that match, blanks aside."""
    matches = _match(trim(column), pattern)
    return np.flatnonzero(read_numbers(matches) > 0 if matches.true_count else [])


def trim(column: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(unwrap(column).cast(pa.large_string()))


def _match(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(cells, f"^(?:{pattern})$")
