"""What every kind of file has in common: columns to choose from, and blocks to read."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np

from cure.support.types import Floats, Indices, Names

Job: TypeAlias = Callable[[], Floats]  # The share of reading a block that any thread can do.

BLOCK_VALUES = 1 << 21  # Labelling is fastest on about a million rows of two columns.
CHOOSE_COLUMNS = "choose the columns with columns=[...] (--columns)"

_is_index_name = re.compile(r"|Unnamed: 0(\.\d+)?|__index_level_\d+__").fullmatch


class TableFile(ABC):
    """One file. It holds nothing open between passes, so a glob may match any number."""

    n_rows: int | None = None  # If it is known without reading them.
    names: Names | None = None
    width: int  # Counts every column, numeric or not.

    def __init__(self, path: str) -> None:
        self.path = path
        self.chosen: list[int] = []
        self.left_out: list[int] = []  # Only what was left out unasked, and so must be watched.
        self._stamp = _stamp(path)

    @abstractmethod
    def _find_numeric_columns(self) -> list[int]:
        """Return the columns to use when the user names none."""

    @abstractmethod
    def _jobs(self) -> Iterator[Job]:
        """Yield a job for each block. It returns finite rows, or names the cell that is not."""

    def _take(self, indices: Indices) -> Iterator[Floats]:
        """Yield the rows at ascending `indices`, unchecked. Only for files that know `n_rows`."""
        raise NotImplementedError

    def choose(self, columns: Sequence[str | int] | None) -> None:
        if columns is None:
            self.chosen = self._find_numeric_columns()
            self.left_out = sorted(set(range(self.width)) - set(self.chosen))
        else:
            self.chosen = [self._locate(column) for column in columns]
        if not self.chosen:
            raise ValueError("No column holds numbers.")

    @property
    def feature_names(self) -> Names | None:
        """The chosen columns' names, if they are good for telling them apart."""
        names = tuple(self.names[column] for column in self.chosen) if self.names else ("",)
        return names if all(names) and len(set(names)) == len(names) else None

    def describe(self, column: int) -> str:
        return repr(self.names[column]) if self.names and self.names[column] else str(column)

    def jobs(self) -> Iterator[Job]:
        with self._reading():
            yield from map(naming(self.path), self._jobs())

    def take(self, indices: Indices) -> Iterator[Floats]:
        with self._reading():
            yield from self._take(indices)

    def check_unchanged(self) -> None:
        if _stamp(self.path) != self._stamp:
            raise ValueError(f"{self.path} changed while it was being read.")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        self.check_unchanged()
        with naming(self.path):
            yield

    def _count_block_rows(self) -> int:
        return max(1, BLOCK_VALUES // len(self.chosen))

    def _locate(self, column: str | int) -> int:
        names = self.names or ()
        if isinstance(column, str) and column in names:
            if names.count(column) > 1:
                raise ValueError(f"Several columns are named {column!r}. Give a position instead.")
            return names.index(column)
        if str(column).isdecimal() and int(column) < self.width:
            return int(column)
        available = list(names) or f"unnamed, at positions 0 to {self.width - 1}"
        raise ValueError(f"There is no column {column!r}. The columns are {available}.")


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Put the file's name in front of a complaint about its content, whichever library made it."""
    try:
        yield
    except (ValueError, TypeError, EOFError, NotImplementedError, OSError) as error:
        if getattr(error, "errno", None):
            raise  # The system's errors name the file already.
        raise ValueError(f"{path}: {error}") from error


def find_unnamed_index(names: Names) -> list[int]:
    """Return the leading columns with no real name: pandas' index, or R's row names."""
    return list(range(next((i for i, name in enumerate(names) if not _is_index_name(name)), 0)))


def find_non_finite(rows: Floats) -> tuple[int, int] | None:
    """Return the row and column of the first NaN or infinity."""
    is_finite = np.isfinite(rows)
    return None if is_finite.all() else divmod(int(is_finite.argmin()), rows.shape[1])


def _stamp(path: str) -> tuple[int, ...]:
    status = os.stat(path)
    return status.st_ino, status.st_size, status.st_mtime_ns
