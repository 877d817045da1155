"""The public description of files to read, and opening them as one table."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Literal, TypeAlias

import numpy as np

from cure.io.columns import find_features, list_names
from cure.io.formats import Partition, check_readable, find_files, find_suffix, is_parquet
from cure.io.npy import NpyFile
from cure.io.read_ahead import read_blocks
from cure.io.table_file import CHOOSE_COLUMNS, TableFile, naming
from cure.support.extras import needs_extra
from cure.support.types import Floats, Names
from cure.support.validation import check_choice

PathLike: TypeAlias = str | os.PathLike[str]


@dataclass(eq=False)
class Table:
    """Rows in files, read a block at a time. Iterating yields float64 blocks, and can be repeated.

    Parameters
    ----------
    path : str or path-like, or a list of them
        A .npy, Parquet or text file, a glob of them, or a folder of Parquet files.
    columns : sequence of str or int, optional
        Names, or positions from 0. By default, every column that holds numbers, but no index.
    exclude : sequence of str or int, optional
        Columns that are not features, such as identifiers.
    weights : str or int, optional
        The column that holds each row's weight in a fit. It is a feature only if `columns` says so.
    header : bool or "auto", default "auto"
        Whether a text file has a line of names. Needed only where "auto" reports a doubt.
    decimal : {"auto", ".", ","}, default "auto"
        A text file's decimal mark. If it is given, the other mark may set off thousands.
    encoding : str, default "utf-8"
        A text file's encoding, such as "cp1252" or "utf-16". It is never guessed.
    """

    path: PathLike | Sequence[PathLike]
    _: KW_ONLY
    columns: Iterable[str | int] | None = None
    exclude: Iterable[str | int] | None = None
    weights: str | int | None = None
    header: bool | Literal["auto"] = "auto"
    decimal: str = "auto"
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        paths = [self.path] if isinstance(self.path, str | os.PathLike) else self.path
        self.patterns = [os.fspath(each) for each in paths]
        self.columns = _check_columns("columns", self.columns)
        self.exclude = _check_columns("exclude", self.exclude)
        if self.columns == []:
            raise ValueError("columns must list at least one name or position.")
        if self.weights is not None and not _is_column(self.weights):
            raise ValueError("weights must be a name or position. Pass an array as sample_weight.")
        # Numbers are refused because pandas' header=0 means the opposite of False.
        if self.header != "auto" and not isinstance(self.header, bool):
            raise ValueError(f"header must be 'auto', True or False, not {self.header!r}.")
        check_choice("decimal", self.decimal, ("auto", ".", ","))
        try:
            "".encode(self.encoding)
        except (LookupError, TypeError):
            raise ValueError(f"encoding must name one for text, not {self.encoding!r}.") from None

    def __str__(self) -> str:
        return ", ".join(self.patterns[:3]) + (", ..." if self.patterns[3:] else "")

    def __iter__(self) -> Iterator[Floats]:
        for block in read_blocks(self.open()):
            yield np.require(block.read(), requirements="W")

    def find_paths(self) -> list[str]:
        """Return the files, in the order of reading."""
        return [path for pattern in self.patterns for path in find_files(pattern)]

    def open(self, wanted: Names | None = None) -> list[TableFile]:
        """Open the files that have rows. Those that name their columns give the `wanted` ones."""
        files: list[TableFile] = []
        for path, partition in (f for each in self.patterns for f in find_files(each).items()):
            if not os.path.getsize(path):
                continue
            with naming(path):
                file = self._open_file(path, partition)
                if file.n_rows != 0:
                    self._assign_roles(file, wanted if file.names else None)
                    files.append(file)
        if not files:
            raise ValueError(f"{self}: Found no rows. It is empty, or has only a header.")
        _align(files)
        return files

    def _open_file(self, path: str, partition: Partition) -> TableFile:
        check_readable(path)
        if find_suffix(path) == ".npy":
            return NpyFile(path)
        with needs_extra("files", f"Reading {path}"):
            from cure.io.csv.reader import TextFile
            from cure.io.parquet import ParquetFile
        if is_parquet(path):
            return ParquetFile(path, partition)
        header = None if self.header == "auto" else self.header
        decimal = None if self.decimal == "auto" else self.decimal
        return TextFile(path, header, decimal, self.encoding)

    def _assign_roles(self, file: TableFile, wanted: Names | None) -> None:
        def locate(columns: Iterable[str | int]) -> list[int]:
            """New rows for a model need only have its features."""
            return [file.locate(each) for each in columns if not wanted or file.find(each)]

        excluded = set(locate(self.exclude or []))
        weights = locate([] if self.weights is None else [self.weights])
        file.weights = weights[0] if weights else None
        listed = range(file.n_columns) if self.columns is None else map(file.locate, self.columns)
        candidates = [column for column in listed if column not in excluded]
        if wanted and file.names:
            positions = find_features(wanted, [file.names[column] for column in candidates])
            file.choose([candidates[position] for position in positions])
        elif self.columns is not None:
            file.choose(candidates)
        else:
            candidates = [column for column in candidates if column != file.weights]
            file.choose_by_default(candidates)
            file.left_out = sorted(set(candidates) - set(file.chosen))
            file.excluded = sorted(excluded - set(weights))


def _is_column(value: object) -> bool:
    return isinstance(value, str | Integral) and not isinstance(value, bool)


def _check_columns(name: str, columns: Iterable[str | int] | None) -> list[str | int] | None:
    if columns is None:
        return None
    listed: list[str | int] = [columns] if isinstance(columns, str | int) else list(columns)
    if not all(map(_is_column, listed)):
        raise ValueError(f"{name} must list names or positions, not {columns!r}.")
    if len(set(listed)) < len(listed):
        raise ValueError(f"{name} lists a column twice: {listed}.")
    return listed


def _align(files: list[TableFile]) -> None:
    """Give all files the same features, in the first one's order.

    A column that is empty in one file is a feature all the same, if another has numbers in it.
    """
    first = files[0]
    named = {f: f.names for f in files if f.names and (f.feature_names or not f.chosen)}
    features = {names[column]: None for file, names in named.items() for column in file.chosen}
    if first.left_out and first.names:
        features = {name: None for name in first.names if name in features} | features
    for file in files:
        with naming(file.path):
            usable = {named[file][c]: c for c in file.left_out + file.chosen if file in named}
            columns = [usable[name] for name in features if name in usable]
            if file in named and len(columns) == len(features) and columns != file.chosen:
                file.choose(columns)
                file.left_out = sorted(set(file.left_out) - set(columns))
            if not file.chosen:
                raise ValueError("No column holds numbers.")
            if (file.feature_names, file.n_features) != (first.feature_names, first.n_features):
                found, expected = (list_names(f.feature_names or f.chosen) for f in (file, first))
                raise ValueError(
                    f"Its numeric columns are {found}, but those of {first.path} are {expected}. "
                    f"Make the files agree, or {CHOOSE_COLUMNS}."
                )
