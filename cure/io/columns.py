"""From a table's columns to a model's features, and back.

A column holds one number a row, or a vector of them. Its width is the vectors' length, or else 0.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from cure.space.metrics import SKIP_MISSING, BadRowError
from cure.support.types import Names

REPLACEMENT = "\N{REPLACEMENT CHARACTER}"  # What names and messages show for undecoded bytes.
USE_ENCODING = "Name the file's encoding, as with encoding='cp1252' (--encoding cp1252)."

_LISTED_NAMES = 20
_is_index_name = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__").fullmatch
_position_in_vector = re.compile(r"\[\d+\]$")


def count_features(widths: Iterable[int]) -> int:
    return sum(max(1, width) for width in widths)


def name_features(names: Iterable[str], widths: Iterable[int]) -> Names:
    """Name the numbers of a column of vectors v[0], v[1] and so on."""
    features: list[str] = []
    for name, width in zip(names, widths, strict=True):
        features += [f"{name}[{position}]" for position in range(width)] or [name]
    return tuple(features)


def find_features(wanted: Names, available: Sequence[str]) -> list[int]:
    """Return the positions of the columns that hold a model's features, in the model's order."""
    counts = Counter(available)
    stems = (name if counts[name] else _position_in_vector.sub("", name) for name in wanted)
    names = list(dict.fromkeys(stems))
    if missing := [name for name in names if not counts[name]]:
        raise ValueError(
            f"The model's columns {list_names(missing)} are missing; "
            f"the data has {list_names(available)}."
        )
    if repeated := [name for name in names if counts[name] > 1]:
        raise ValueError(f"The columns cannot be matched by name: {repeated[0]!r} is repeated.")
    positions = {name: position for position, name in enumerate(available)}
    return [positions[name] for name in names]


def check_vectors_alone(names: Sequence[object], widths: list[int]) -> None:
    if any(widths) and len(widths) > 1:
        raise ValueError(
            f"Column {names[widths.index(max(widths))]!r} holds vectors, so it is unclear whether "
            "the others are features too. Select the columns, in a file with columns (--columns)."
        )


def find_index(names: Sequence[str], known: Sequence[object] = ()) -> set[int]:
    """Return pandas' index or R's row names: by pandas' own names for it, or unnamed and first."""
    index = {column for column, name in enumerate(names) if name in known or _is_index_name(name)}
    n_leading = next((i for i, name in enumerate(names) if name and i not in index), 0)
    return index.union(range(n_leading))


def list_names(names: Sequence[object]) -> str:
    more = len(names) - _LISTED_NAMES
    listed = f"{list(names[:_LISTED_NAMES])}" + f" and {more:,} more" * (more > 0)
    is_garbled = any(REPLACEMENT in str(name) for name in names)
    return f"{listed}, some garbled. {USE_ENCODING[:-1]}" if is_garbled else listed


def ragged(row: int, length: int, width: int) -> BadRowError:
    return BadRowError(row, f"has a vector of length {length}, but the first has length {width}")


def explain_value(value: float, is_from_text_column: bool = False) -> str:
    """Say what is wrong with a cell that was read as NaN or infinity."""
    if math.isnan(value):
        return f"is a missing value. {SKIP_MISSING}"
    if is_from_text_column:
        return "is text, not a number. Leave the column out, or encode its categories as numbers."
    return "is not a finite number."
