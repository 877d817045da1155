"""Finding files, and telling their formats by their names."""

import glob
import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

PARQUET_SUFFIXES = (".parquet", ".parq", ".pq", ".pqt")
ARROW_CODECS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
CONVERT = "Save the table as CSV, Parquet or .npy, or load it in Python and pass the rows."

_COMPRESSIONS = {*ARROW_CODECS, ".xz", ".zip", ".tar", ".snappy", ".zstd", ".brotli"}
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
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


class Found(NamedTuple):
    path: str
    partition: dict[str, str | None]  # From folders named like year=2024, within a given folder.


def find_files(pattern: str) -> list[Found]:
    """Return a file, a glob's matches, or a folder's Parquet files, sorted as text."""
    pattern = pattern if os.path.lexists(pattern) else os.path.expanduser(pattern)
    if os.path.isdir(pattern):
        return _find_in_folder(pattern)
    paths = [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True))
    paths = [path for path in paths if not os.path.isdir(path)]
    if not paths:
        raise FileNotFoundError(f"No such file: {pattern}")
    for path in paths:
        if not os.path.isfile(path):
            raise ValueError(f"{path} is not a regular file, so it cannot be read twice.")
    return [Found(path, {}) for path in paths]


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


def _find_in_folder(folder: str) -> list[Found]:
    found = []
    for path in sorted(glob.glob(os.path.join(glob.escape(folder), "**"), recursive=True)):
        parts = Path(path).relative_to(folder).parts
        # Writers keep their own notes and unfinished work under names like _temporary.
        is_aside = any(part.startswith("_") and "=" not in part for part in parts)
        if find_suffix(path) in PARQUET_SUFFIXES and os.path.isfile(path) and not is_aside:
            pairs = [map(unquote, part.split("=", 1)) for part in parts[:-1] if "=" in part]
            found.append(Found(path, {k: None if v == _NULL_PARTITION else v for k, v in pairs}))
    if not found:
        example = os.path.join(folder, "*.csv")
        raise IsADirectoryError(
            f'{folder} is a folder with no Parquet files. Name its files, as in "{example}".'
        )
    return found
