"""Finding files, and telling their formats by their names."""

import glob
import os
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote

Partition: TypeAlias = dict[str, str | None]  # The columns that folders like year=2024 give.

PARQUET_SUFFIXES = (".parquet", ".parq", ".pq", ".pqt")
ARROW_CODECS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
CONVERT = "Save the table as CSV, Parquet or .npy, or load it in Python and pass the rows."

_COMPRESSIONS = {*ARROW_CODECS, ".xz", ".zip", ".tar", ".snappy", ".zstd", ".brotli"}
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_TABLE_LOGS = {"Delta": "_delta_log", "Iceberg": "metadata/*.metadata.json", "Hudi": ".hoodie"}
_OTHER_FORMATS = {
    "a spreadsheet": ".xlsx .xlsm .xlsb .xls .ods .numbers",
    "JSON": ".json .jsonl .ndjson .geojson",
    "XML or HTML": ".xml .html .htm",
    "Arrow IPC (Feather)": ".arrow .feather .ftr .ipc",
    "HDF5": ".h5 .hdf .hdf5 .h5ad",
    "a pickle": ".pkl .pickle .joblib",
    "a NumPy archive": ".npz",
    "a database": ".db .sqlite .sqlite3 .duckdb",
    "ORC or Avro": ".orc .avro",
    "a statistics package's own": ".dta .sav .sas7bdat .xpt .rds .rda .rdata",
}


def find_files(pattern: str) -> dict[str, Partition]:
    """Return a file, a glob's matches, or a folder's Parquet files, sorted as text."""
    pattern = pattern if os.path.lexists(pattern) else os.path.expanduser(pattern)
    is_folder = os.path.isdir(pattern)
    if os.path.exists(pattern) and not is_folder:
        if not os.path.isfile(pattern):
            raise ValueError(f"{pattern} is not a regular file, so it cannot be read twice.")
        return {pattern: {}}
    paths = set()
    for match in [pattern] if is_folder else glob.glob(pattern, recursive=True):
        if os.path.isfile(match):
            paths.add(match)
        elif is_folder or find_suffix(match) in PARQUET_SUFFIXES:
            inside = glob.glob(os.path.join(glob.escape(match), "**", "[!_]*"), recursive=True)
            paths.update(filter(is_parquet, filter(os.path.isfile, inside)))
    given = Path(pattern).parts
    found = {p: _read_partition(p, given) for p in sorted(paths) if not _is_aside(p, given)}
    if not found and is_folder:
        example = os.path.join(pattern, "*.csv")
        raise IsADirectoryError(
            f'{pattern} is a folder with no Parquet files. Name its files, as in "{example}".'
        )
    if not found:
        raise FileNotFoundError(f"No such file: {pattern}")
    _refuse_logged_tables(filter(is_parquet, found))
    return found


def is_parquet(path: str) -> bool:
    """Hive and Trino give their files no suffix, so those are known by their closing bytes."""
    if suffix := find_suffix(path):
        return suffix in PARQUET_SUFFIXES
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - 5))
        return file.read() == b"\0PAR1"  # The footer's length ends in a zero, unlike any text.


def find_suffix(path: str) -> str:
    """Return the suffix that tells the format: the last but for compression, in lower case."""
    suffixes = [suffix for suffix in Path(path.lower()).suffixes if suffix not in _COMPRESSIONS]
    return suffixes[-1] if suffixes else ""


def check_readable(path: str) -> None:
    suffix = find_suffix(path)
    for name, suffixes in _OTHER_FORMATS.items():
        if suffix in suffixes.split():
            raise ValueError(f"Its format is {name} ({suffix}), which CURE cannot read. {CONVERT}")
    if suffix == ".npy" and not path.lower().endswith(suffix):
        raise ValueError("A compressed .npy file cannot be read. Decompress it first.")


def _is_aside(path: str, given: tuple[str, ...]) -> bool:
    """Writers keep notes and unfinished work under names like _temporary. A pattern may ask."""
    parts = Path(path).parent.parts if find_suffix(path) else Path(path).parts
    asked = [each for each in given if each.startswith("_")]
    aside = [part for part in parts if part.startswith("_") and "=" not in part]
    return not all(any(part == each or fnmatch(part, each) for each in asked) for part in aside)


def _read_partition(path: str, given: tuple[str, ...]) -> Partition:
    folders = [part for part in Path(path).parent.parts if "=" in part and part not in given]
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders)
    return {key: None if value == _NULL_PARTITION else value for key, value in pairs}


def _refuse_logged_tables(paths: Iterable[str]) -> None:
    """Such a table's folder also keeps deleted rows, and only its log tells which."""
    for folder in {folder for path in paths for folder in Path(path).absolute().parents}:
        for name, log in _TABLE_LOGS.items():
            if glob.glob(log, root_dir=folder):
                raise ValueError(
                    f"{folder} is a table of {name}, whose files also hold deleted rows. Load it "
                    "with that format's library and pass the rows, or export it as plain Parquet."
                )
