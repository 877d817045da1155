"""Choosing the source for whatever a user passes as X."""

import os
from typing import Any

from cure.sources.arrays import Names, match_columns, text_names
from cure.sources.base import ArraySource, Source


def open_source(data: Any, columns: Names | None = None) -> Source:
    """Open `data`. If it names its columns, and `columns` are given, take those in that order."""
    if isinstance(data, str | os.PathLike) or type(data).__module__.startswith("cure.tables"):
        from cure.sources.files import open_files

        return open_files(data, columns)
    if columns and hasattr(data, "dtypes") and hasattr(data, "columns"):
        available = text_names(data.columns)
        if available and available != columns:
            match_columns(columns, available)
            data = data[list(columns)]
    if hasattr(data, "__dask_graph__"):
        from cure.sources.dask import DaskSource

        return DaskSource(data)
    return ArraySource(data)
