"""From a table's columns to a model's features, for a table in memory or in a file.

A column holds one number a row, or a vector of them. Its width is the vectors' length, or else 0.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from cure.support.types import Names

REPLACEMENT = "\N{REPLACEMENT CHARACTER}"  # What names and messages show for undecoded bytes.
USE_ENCODING = "Name the file's encoding, as with encoding='cp1252' (--encoding cp1252)."

_LISTED_NAMES = 20
_is_index_name = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__").fullmatch
_position_in_vector = re.compile(r"\[\d+\]$")


class Columns:
    """A table's columns, and which of them are features. Columns go by their positions."""

    n_columns: int  # Numeric or not.
    names: Names | None = None
    unused: Collection[int] = ()  # Features only if asked for, as with pandas' index.

    def choose(self, columns: list[int], widths: list[int] | None = None) -> None:
        self.chosen, self.widths = columns, widths or list(map(self._measure, columns))
        self.n_features = sum(max(1, width) for width in self.widths)

    def choose_by_default(self, candidates: Iterable[int]) -> None:
        self.choose([column for column in candidates if column not in self.unused])
        if any(self.widths) and len(self.widths) > 1:
            raise ValueError(
                f"Column {self.describe(self.chosen[self.widths.index(max(self.widths))])} holds "
                "vectors, so it is unclear whether the others are features too. Select the "
                "columns, in a file with columns (--columns)."
            )

    @property
    def feature_names(self) -> Names | None:
        """The numbers in a column of vectors v are named v[0], v[1] and so on."""
        if not self.names:
            return None
        features: list[str] = []
        for column, width in zip(self.chosen, self.widths, strict=True):
            name = self.names[column]
            features += [f"{name}[{position}]" for position in range(width)] or [name]
        return tuple(features)

    def describe(self, column: int) -> str:
        return repr(self.names[column]) if self.names and self.names[column] else str(column)

    def _measure(self, column: int) -> int:
        """Return a column's width, or refuse one that holds no numbers."""
        return 0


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


def find_index(names: Sequence[str], known: Sequence[object] = ()) -> set[int]:
    """Return pandas' index or R's row names: by pandas' own names for it, or unnamed and first."""
    index = {column for column, name in enumerate(names) if name in known or _is_index_name(name)}
    n_leading = next((i for i, name in enumerate(names) if name and i not in index), 0)
    return index.union(range(n_leading))


def list_some(texts: Iterable[str]) -> str:
    texts = list(texts)
    more = len(texts) - _LISTED_NAMES
    return ", ".join(texts[:_LISTED_NAMES]) + (f" and {more:,} more" if more > 0 else "")


def list_names(names: Sequence[object]) -> str:
    listed = f"[{list_some(map(repr, names))}]"
    is_garbled = any(REPLACEMENT in str(name) for name in names)
    return f"{listed}, some garbled. {USE_ENCODING[:-1]}" if is_garbled else listed
