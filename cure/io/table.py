"""The public description of files to read, and opening them as one table."""

import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np

from cure.io.columns import find_features
from cure.io.npy import NpyFile
from cure.io.read_ahead import read_blocks
from cure.io.table_file import CHOOSE_COLUMNS, TableFile, naming
from cure.support.extras import needs_extra
from cure.support.types import Floats, Names
from cure.support.validation import check_choice

PathLike: TypeAlias = str | os.PathLike[str]

PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")


class Table:
    """Rows in files, read a block at a time. Iterating yields float64 blocks, and can be repeated.

    Parameters
    ----------
    path : str or path-like, or a list of them
        A .npy, Parquet or text file, or a glob of them, whose matches are read in sorted order.
    columns : sequence of str or int, optional
        Names, or positions from 0. By default, every column that holds numbers, but no index.
    header : bool or "auto", default "auto"
        Whether a text file has a line of names. Needed only where "auto" reports a doubt.
    decimal : {"auto", ".", ","}, default "auto"
        A text file's decimal mark. If it is given, the other mark may set off thousands.
    """

    def __init__(
        self,
        path: PathLike | Sequence[PathLike],
        *,
        columns: Iterable[str | int] | None = None,
        header: bool | Literal["auto"] = "auto",
        decimal: str = "auto",
    ) -> None:
        # Numbers are refused because pandas' header=0 means the opposite of False.
        if header != "auto" and not isinstance(header, bool):
            raise ValueError(f"header must be 'auto', True or False, not {header!r}.")
        paths = [path] if isinstance(path, str | os.PathLike) else path
        self.patterns = [os.fspath(each) for each in paths]
        self.columns = None if columns is None else _check_columns(columns)
        self.header = header
        self.decimal = check_choice("decimal", decimal, ("auto", ".", ","))

    def __repr__(self) -> str:
        path = self.patterns[0] if len(self.patterns) == 1 else self.patterns
        options = f"columns={self.columns}, header={self.header!r}, decimal={self.decimal!r}"
        return f"Table({path!r}, {options})"

    def __str__(self) -> str:
        return ", ".join(self.patterns[:3]) + (", ..." if self.patterns[3:] else "")

    def __iter__(self) -> Iterator[Floats]:
        for block in read_blocks(self.open()):
            yield np.require(block, requirements="W")  # Copies a view of a mapped file.

    def find_paths(self) -> list[str]:
        """Return the files, in the order of reading."""
        return [path for pattern in self.patterns for path in _expand(pattern)]

    def open(self, wanted: Names | None = None) -> list[TableFile]:
        """Open the files that have rows. Those that name their columns give the `wanted` ones."""
        files: list[TableFile] = []
        for path in self.find_paths():
            with naming(path):
                file = self._open_file(path)
                if file.n_rows == 0:
                    continue
                self._choose_columns(file, wanted)
                if files:
                    _align(file, files[0])
            files.append(file)
        if not files:
            raise ValueError(f"{self}: Found no rows of numbers.")
        return files

    def _open_file(self, path: str) -> TableFile:
        suffix = Path(path).suffix.lower()
        if suffix == ".npy":
            return NpyFile(path)
        with needs_extra("files", f"Reading {path}"):
            from cure.io.csv.reader import TextFile
            from cure.io.parquet import ParquetFile
        if suffix in PARQUET_SUFFIXES:
            return ParquetFile(path)
        header = None if self.header == "auto" else self.header
        return TextFile(path, header, None if self.decimal == "auto" else self.decimal)

    def _choose_columns(self, file: TableFile, wanted: Names | None) -> None:
        if self.columns is not None or not (wanted and file.names):
            file.choose(self.columns)
        if wanted and file.names:
            find_features(wanted, tuple(file.names[i] for i in file.chosen) or file.names)
            file.choose(wanted)


def _check_columns(columns: Iterable[str | int]) -> list[str | int]:
    listed: list[str | int] = [columns] if isinstance(columns, str) else list(columns)
    if not listed or any(isinstance(c, bool) or not isinstance(c, str | Integral) for c in listed):
        raise ValueError(f"columns must list names or positions, not {columns!r}.")
    if len(set(listed)) < len(listed):
        raise ValueError(f"columns lists a column twice: {listed}.")
    return listed


def _expand(pattern: str) -> list[str]:
    pattern = pattern if os.path.lexists(pattern) else os.path.expanduser(pattern)
    if os.path.isdir(pattern):
        example = os.path.join(pattern, "*.parquet")
        raise IsADirectoryError(f"{pattern} is a folder. Name its files, as in {example!r}.")
    paths = [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True))
    paths = [path for path in paths if not os.path.isdir(path)]
    if not paths:
        raise FileNotFoundError(f"No such file: {pattern}")
    for path in paths:
        if not os.path.isfile(path):
            raise ValueError(f"{path} is not a regular file, so it cannot be read twice.")
    return paths


def _align(file: TableFile, first: TableFile) -> None:
    """Give a later file the first one's columns, in the same order."""
    names, first_names = file.feature_names, first.feature_names
    if set(names or ()) != set(first_names or ()) or len(file.chosen) != len(first.chosen):
        found, expected = (f"[{', '.join(map(f.describe, f.chosen))}]" for f in (file, first))
        raise ValueError(
            f"Its numeric columns are {found}, but those of {first.path} are {expected}. "
            f"Make the files agree, or {CHOOSE_COLUMNS}."
        )
    if names and first_names:
        position = dict(zip(names, file.chosen, strict=True))
        file.chosen = [position[name] for name in first_names]
