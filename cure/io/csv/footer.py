"""Noticing rows that sum up other rows, by a word in a column of text."""

from collections import Counter
from collections.abc import Callable

import pyarrow as pa

from cure.io.cells import find_match, match, trim

TOTAL = "(?i:(?:grand |sub)?totals?:?)"

_STATISTICS = [f"(?i:{word}:?)" for word in ("sum", "mean", "median", "average")]
_FOOTER_ROWS = 10


class Footer:
    """The name of a statistic is a category, unless a column has it just once, near its end."""

    def __init__(self) -> None:
        # By chunk and column: the rows, and each word's count, distance from the end and error.
        self._notes: dict[tuple[int, int], tuple[int, list[tuple[str, int, int, ValueError]]]] = {}

    def note(
        self, line: int, column: int, cells: pa.Array, fault: Callable[[int], ValueError]
    ) -> None:
        found = []
        for word in _STATISTICS if find_match(cells, "|".join(_STATISTICS)) is not None else []:
            if (index := find_match(cells, word)) is not None:
                distance = len(cells) - index
                error = fault(index) if distance <= _FOOTER_ROWS else ValueError()
                found.append((word, match(trim(cells), word).true_count, distance, error))
        self._notes[line, column] = len(cells), found

    def check(self) -> None:
        counts, errors = Counter[object](), []
        for (_, column), (n_rows, found) in sorted(self._notes.items(), reverse=True):
            for word, count, distance, error in found:
                counts[column, word] += count
                errors.append((counts[column] + distance, column, word, error))
            counts[column] += n_rows
        for distance, column, word, error in sorted(errors, reverse=True):
            if counts[column, word] == 1 and distance <= min(_FOOTER_ROWS, counts[column] // 2):
                raise error
