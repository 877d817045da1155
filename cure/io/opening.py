"""Choosing the source for whatever a user passes as X."""

import os
from typing import Any

from cure.io.arrays import is_dask
from cure.io.source import ArraySource, Source
from cure.support.types import Names


def open_source(data: Any, columns: Names | None = None) -> Source:
    """Open `data`. If it names its columns, and `columns` are given, take those in that order."""
    if isinstance(data, str | os.PathLike) or type(data).__module__.startswith("cure.io.table"):
        from cure.io.files import open_files

        return open_files(data, columns)
    if is_dask(data):
        from cure.io.dask import DaskSource

        return DaskSource(data, columns)
    return ArraySource(data, columns)
