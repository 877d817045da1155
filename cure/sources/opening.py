"""Choosing the source for whatever a user passes as X."""

import os
from typing import Any

from cure.sources.arrays import Names, is_dask
from cure.sources.base import ArraySource, Source


def open_source(data: Any, columns: Names | None = None) -> Source:
    """Open `data`. If it names its columns, and `columns` are given, take those in that order."""
    if isinstance(data, str | os.PathLike) or type(data).__module__.startswith("cure.tables"):
        from cure.sources.files import open_files

        return open_files(data, columns)
    if is_dask(data):
        from cure.sources.dask import DaskSource

        return DaskSource(data, columns)
    return ArraySource(data, columns)
