"""A text table's first lines, as one separator would split them."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from cure.io.cells import FEWEST_FOR_A_PATTERN, is_figure, is_placeholder
from cure.io.csv.splitting import Row, Splitter
from cure.support.types import Names

SEPARATORS = ",;\t| "  # A space stands for any run of blanks.


class Preview:
    def __init__(self, text: str, separator: str, first_line: int) -> None:
        self.separator, self.rows, self.width = separator, list[Row](), 0
        for _ in range(1 + (separator == "\t")):  # Uneven tabs are mended once the width is known.
            self.splitter, self.rows = Splitter(separator, self.width), []
            with suppress(ValueError):  # The text may end within quotes, or have another separator.
                self.rows.extend(self.splitter.split(text, first_line))
            with_figures = [row for row in self.rows if any(map(is_figure, row.cells))]
            widths = Counter(len(row.cells) for row in with_figures)
            self.width = max(widths, key=widths.__getitem__, default=0)
        self.body = [row for row in with_figures if len(row.cells) == self.width]
        self._columns = list(zip(*(row.cells for row in self.body), strict=True))
        self._figures = [list(filter(is_figure, column)) for column in self._columns]
        most = max(map(len, self._figures), default=0)
        self._numeric = [i for i, found in enumerate(self._figures) if 2 * len(found) > most]

    def rate(self) -> tuple[int, ...]:
        """The right separator splits the header like the rows, and sets every number apart."""
        above = self.rows[: self.find_first_full_row()]
        is_table = self.width > 1 and 2 * len(self.body) >= len(self.rows) - len(above)
        has_header = is_table and any(map(self.read_names, above))
        cells = (cell for row in self.body[:FEWEST_FOR_A_PATTERN] for cell in row.cells)
        is_clean = is_table and not any(map(_joins_numbers, cells))
        n_digits = sum(map(str.isdigit, "".join(map("".join, self._figures))))
        # Text has spaces in it far more often than it has other separators.
        return has_header, is_clean and self.separator != " ", n_digits, is_clean

    def pick_numeric(self, cells: Sequence[str]) -> list[str]:
        """Return a row's cells in the columns that are mostly numbers."""
        return [cells[column] for column in self._numeric if column < len(cells)]

    def is_data(self, row: Row) -> bool:
        """Say whether a row has numbers, and no word in the place of one."""
        cells = self.pick_numeric(row.cells)
        return row in self.body and all(is_figure(cell) or is_placeholder(cell) for cell in cells)

    def find_first_full_row(self) -> int:
        full = (row for row in self.body if all(map(is_figure, self.pick_numeric(row.cells))))
        return self.rows.index(next(full, self.body[0])) if self.body else 0

    def read_names(self, row: Row) -> Names | None:
        """Return the row as the columns' names, if it has the shape and the words for that."""
        names, numbers = row.cells, tuple(map(str, range(len(self.body) + 1)))
        if len(names) == self.width - 1:
            is_counted = self._columns[0] in (numbers[1:], numbers[:-1])
            if not any(self._columns[-1]):  # Only the data has trailing separators.
                names = [*names, ""]
            elif not self._figures[0] or (is_counted and len(self.body) >= FEWEST_FOR_A_PATTERN):
                names = ["", *names]  # R gives its row names no header.
        above_numbers = self.pick_numeric(names)
        fits = len(names) >= self.width and not any(names[self.width :])
        is_data = any(map(is_figure, above_numbers)) or all(map(is_placeholder, above_numbers))
        return tuple(names[: self.width]) if fits and not is_data else None


def _joins_numbers(cell: str) -> bool:
    words = cell.split(" ") if is_figure(cell) else re.split(f"[{SEPARATORS}]+", cell)
    return any(is_figure(left) and is_figure(right) for left, right in pairwise(words))
