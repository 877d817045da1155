"""Choosing the source for whatever a user passes as X."""

import os
from typing import Any

from cure.io.arrays import ArraySource
from cure.io.files import FileSource
from cure.io.frames import is_dask
from cure.io.table import Table
from cure.sample.source import Source
from cure.support.types import Names


def open_source(
    data: Any, columns: Names | None = None, *, missing: str = "error", sample_weight: Any = None
) -> Source:
    """Open `data`. If it names its columns, and `columns` are given, take those in that order."""
    options = columns, missing == "skip", sample_weight
    if isinstance(data, str | os.PathLike | Table):
        return FileSource(data, *options)
    if is_dask(data):
        from cure.io.dask import DaskSource

        return DaskSource(data, *options)
    return ArraySource(data, *options)
