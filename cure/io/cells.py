"""Telling numbers from text, and turning Arrow's columns into float64.

The patterns keep to what Python's `re` and Arrow's RE2 have in common.
"""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cure.support.types import Floats

_GAPS = " '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
_MINUS = "\N{MINUS SIGN}"
_UNDECODED = "\N{REPLACEMENT CHARACTER}"
_SIGN = f"[-+{_MINUS}]?"
_SYMBOL = f"[$€£¥₹%°{_UNDECODED}]"
_BOOLEAN = "(?i:true|false)"
_DIGITS = (
    r"\d+(?:[.,]\d*)?|[.,]\d+"
    r"|\d{1,3}(?:,\d{2,3})+(?:\.\d*)?"
    r"|\d{1,3}(?:\.\d{3})+(?:,\d*)?"
    rf"|\d{{1,3}}(?:[{_GAPS}{_UNDECODED}]\d{{3}})+(?:[.,]\d*)?"
)

# Whatever a person would call a number, such as (1,200.50) or 12 kg, though we may not read it.
# A column of these is never left out as text. Dates, times and codes like A12 are text.
FIGURE = (
    rf"[(\[']*{_SIGN}(?:{_SYMBOL} ?{_SIGN})?(?:{_DIGITS})(?:[eEdD][-+]?\d+)?"
    rf"(?:[{_GAPS}]?{_SYMBOL}[CF]?| [a-zA-Zµ]{{1,3}})?[-)\]']*|{_BOOLEAN}"
)
is_figure = re.compile(FIGURE).fullmatch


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
        spaced = rf"\d{{1,3}}(?:[{_GAPS}]\d{{3}})+(?:{fraction})?"
        grouped = rf"[1-9]\d{{0,2}}(?:[{self.thousands}]\d{{3}})+(?:{fraction})"
        return f"{_SIGN}(?:{plain}|{spaced}|{grouped}{'?' if self.is_certain else ''})"


def holds_text(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    return bool(kind in (pa.string(), pa.large_string(), pa.string_view()))


def to_floats(column: pa.Array, notation: Notation) -> Floats:
    """Convert a column, perhaps as a view. A cell with no number in it becomes NaN."""
    # Arrow's direct conversion of a decimal does not always give the nearest float.
    if holds_text(column.type) or pa.types.is_decimal(column.type):
        column = _parse(_trim(column), notation)
    if column.type != pa.float64():
        column = column.cast(pa.float64(), safe=False)
    if column.null_count:
        column = column.fill_null(np.nan)
    # `to_numpy` would import pandas, which takes longer than reading most files.
    return np.frombuffer(column.buffers()[1], np.float64, len(column), 8 * column.offset)


def find_match(column: pa.Array, pattern: str) -> int | None:
    """Return the first row of a text column that matches."""
    matches = _match(_trim(column), pattern)
    return int(pc.indices_nonzero(matches)[0].as_py()) if matches.true_count else None


def _parse(cells: pa.Array, notation: Notation) -> pa.Array:
    if notation.decimal == ".":
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.float64())
    is_number = _match(cells, notation.pattern)
    if not is_number.true_count:
        return _where(_match(cells, _BOOLEAN), _match(cells, "(?i:true)"))
    cells = pc.replace_substring_regex(cells, f"[{_GAPS}{notation.thousands}]", "")
    cells = pc.replace_substring(pc.replace_substring(cells, notation.decimal, "."), _MINUS, "-")
    return _where(is_number, cells)


def _where(is_valid: pa.Array, values: pa.Array) -> pa.Array:
    return pc.if_else(is_valid, values, pa.nulls(len(values), values.type))


def _trim(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    return pc.utf8_trim_whitespace(column.cast(pa.large_string()))


def _match(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(cells, f"^(?:{pattern})$")
