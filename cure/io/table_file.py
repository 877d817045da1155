"""What every kind of file has in common: columns to choose from, and blocks to read.

To add a format, subclass `TableFile`, open it by its suffix in `Table._open_file`, and take the
suffix off the list of unreadable ones in `cure.io.formats`.
"""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TypeAlias

import numpy as np

from cure.io.columns import Columns, list_names
from cure.space.metrics import SKIP_MISSING
from cure.space.rows import AnyFloats, Rows
from cure.support.types import Indices, Names

BLOCK_VALUES = 1 << 21  # Labelling is fastest on about a million rows of two columns.
CHOOSE_COLUMNS = "choose the columns with columns=[...] (--columns) or exclude=[...] (--exclude)"

Job: TypeAlias = Callable[[], Rows]  # Finishes reading one block, on any thread.


class TableFile(Columns, ABC):
    """One file. It holds nothing open between passes, so a glob may match any number."""

    n_rows: int | None = None  # If it is known without reading them.

    def __init__(self, path: str) -> None:
        self.path, self._stamp = path, _stamp(path)
        self.skips_missing = False
        # The other roles of columns, beside being a feature.
        self.left_out: list[int] = []  # Taken for text, so a number in one is an error.
        self.excluded: list[int] = []  # By the user.
        self.weights: int | None = None
        self.kept: list[int] = []  # To be written beside the labels.
        self.empty_rows: list[int] = []  # Counts of those that the last pass left out.

    @abstractmethod
    def jobs(self, weights: int | None, kept: list[int]) -> Iterator[Job]:
        """Yield a job for each block. A job raises for the cell that `find_bad_cell` finds."""

    def jobs_to_take(self, indices: Indices) -> Iterator[Job]:
        """Yield jobs for the rows at ascending indices, unchecked. Only if `n_rows` is known."""
        raise NotImplementedError

    def guard(self, jobs: Iterator[Job]) -> Iterator[Job]:
        """Have the errors of this file's jobs name it."""
        self.check_unchanged()
        with naming(self.path):
            yield from map(naming(self.path), jobs)

    def check_unchanged(self) -> None:
        if _stamp(self.path) != self._stamp:
            raise ValueError(f"{self.path} changed while it was being read.")

    @property
    def feature_names(self) -> Names | None:
        """The features' names, if they are good for telling them apart."""
        names = super().feature_names
        return names if names and all(names) and len(set(names)) == len(names) else None

    def find(self, column: str | int) -> list[int]:
        """Return the columns with this name, or else at this position, or else in any case."""
        if found := self._positions.get(column):
            return found
        if str(column).isdecimal():
            return [int(column)] * (int(column) < self.n_columns)
        return [i for i, name in enumerate(self.names or ()) if name.lower() == str(column).lower()]

    def locate(self, column: str | int) -> int:
        found = self.find(column)
        if len(found) > 1:
            raise ValueError(f"Several columns are named {column!r}. Give a position instead.")
        if not found:
            unnamed = f"unnamed, at positions 0 to {self.n_columns - 1}"
            available = list_names(self.names) if self.names else unnamed
            raise ValueError(f"There is no column {column!r}. The columns are {available}.")
        return found[0]

    def find_bad_cell(self, rows: AnyFloats) -> tuple[int, int] | None:
        """Return the place of the first infinity, or NaN unless missing cells are skipped."""
        is_good = ~np.isinf(rows) if self.skips_missing else np.isfinite(rows)
        return None if is_good.all() else divmod(int(is_good.argmin()), rows.shape[1])

    @cached_property
    def _positions(self) -> dict[str | int, list[int]]:
        positions: dict[str | int, list[int]] = {}
        for position, name in enumerate(self.names or ()):
            positions.setdefault(name, []).append(position)
        return positions


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Put the file's name in front of a complaint about its content, whichever library made it."""
    try:
        yield
    except (ValueError, TypeError, EOFError, NotImplementedError, OSError) as error:
        if getattr(error, "errno", None):
            raise  # The system's errors name the file already.
        raise ValueError(f"{path}: {error}") from error


def explain_value(value: float, is_word: bool = False) -> str:
    """Say what is wrong with a cell that was read as NaN or infinity."""
    if math.isnan(value):
        return f"is a missing value. {SKIP_MISSING}"
    if is_word:
        return "is text, not a number. Leave the column out, or encode its categories as numbers."
    return "is not a finite number."


def count_block_rows(n_values_a_row: int) -> int:
    return max(1, BLOCK_VALUES // n_values_a_row)


def _stamp(path: str) -> tuple[int, ...]:
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns
