"""Tables in memory: pandas, Polars and Arrow. No library is imported unless its table is here."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import Any

import numpy as np

from cure.io.columns import count_features
from cure.io.matrices import (
    as_array,
    check_matrix,
    join_columns,
    measure_objects,
    stack_vectors,
    to_floats,
)
from cure.sample.blocks import split_indices
from cure.space.rows import AnyFloats, Which
from cure.support.extras import needs_extra


class Frame(ABC):
    """One library's table as a `Matrix`. Selecting columns may copy, so each read does it."""

    def __init__(self, data: Any, names: Sequence[object], is_series: bool = False) -> None:
        self.data, self.names, self.is_series = data, list(names), is_series
        self.chosen = list(range(len(self.names)))
        self.widths: list[int] = []  # Of the chosen columns; see `cure.io.columns`.

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.data), count_features(self.widths)

    @abstractmethod
    def measure(self) -> list[int]:
        """Return the chosen columns' widths, or refuse one that holds no numbers."""

    @abstractmethod
    def __getitem__(self, which: Which) -> AnyFloats:
        """Convert a range of rows, or those at ascending indices. A null becomes NaN."""

    def _refuse(self, column: int, kind: object) -> TypeError:
        return TypeError(
            f"Column {self.names[column]!r} has type {kind}, but CURE needs real numbers or "
            "vectors of them, not text, categories, dates or complex numbers."
        )


def open_frame(data: Any) -> Frame:
    """Open a table, a column of one, or anything that NumPy makes an array of."""
    kind = type(data)  # A frame would also answer to the names of its columns.
    if hasattr(kind, "collect_schema") and hasattr(kind, "collect"):
        raise TypeError(f"A {kind.__name__} has no rows yet. Call collect(), or pass its file.")
    is_series = hasattr(kind, "to_frame")
    if hasattr(kind, "iloc") or (hasattr(kind, "null_count") and hasattr(kind, "to_dummies")):
        frame = data.to_frame() if is_series else data
        library = _Pandas if hasattr(kind, "iloc") else _Polars
        return library(frame, frame.columns, is_series)
    if hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__"):
        with needs_extra("files", f"Reading a {kind.__name__}"):
            import pyarrow as pa
        is_series = isinstance(data, pa.Array | pa.ChunkedArray)
        table = pa.table({"": data} if is_series else data)
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
        table = table.drop_columns([name for name in table.column_names if name in index])
        return _Arrow(table, table.column_names, is_series)
    array = as_array(data)
    if array.ndim == 1 and array.dtype == object:
        return Vectors(array, [0], is_series=True)
    check_matrix(array, kind.__name__)
    return Array(array, [])


class Array(Frame):
    """A 2-D array of any real type."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.data), self.data.shape[1]

    def measure(self) -> list[int]:
        return []

    def __getitem__(self, which: Which) -> AnyFloats:
        return to_floats(self.data[which])


class Vectors(Frame):
    """A 1-D array of objects, as pandas gives for a column of vectors."""

    def measure(self) -> list[int]:
        return [measure_objects(self.data)]

    def __getitem__(self, which: Which) -> AnyFloats:
        return stack_vectors(self.data[which], self.widths[0])


class _Pandas(Frame):
    def measure(self) -> list[int]:
        dtypes = list(self.data.dtypes)
        return [self._measure(column, dtypes[column]) for column in self.chosen]

    def _measure(self, column: int, dtype: Any) -> int:
        if isinstance(dtype, np.dtype) and not dtype.isnative:
            raise TypeError(
                f"Column {self.names[column]!r} has a foreign byte order, in which pandas cannot "
                "select rows. Pass the array itself, or convert the frame with astype(float)."
            )
        if dtype.kind in "biuf":
            return 0
        if hasattr(dtype, "pyarrow_dtype"):
            return _as_arrow(self.data.iloc[:, column]).measure()[0]
        if dtype != np.dtype(object):
            raise self._refuse(column, dtype)
        return measure_objects(self.data.iloc[:, column].to_numpy())

    def __getitem__(self, which: Which) -> AnyFloats:
        """Convert each run of plain numeric columns at once, and the others one by one."""
        dtypes, width_of = list(self.data.dtypes), dict(zip(self.chosen, self.widths, strict=True))
        parts = []
        for is_plain, run in groupby(self.chosen, lambda column: dtypes[column].kind in "biuf"):
            if is_plain:
                parts.append(self._read_plain(which, list(run)))
            else:
                parts += [self._read_other(which, column, width_of[column]) for column in run]
        return join_columns(parts)

    def _read_plain(self, which: Which, columns: list[int]) -> AnyFloats:
        rows = self.data.iloc[which]
        if columns != list(range(len(self.names))):
            rows = rows.iloc[:, columns]
        is_narrow = all(d.kind == "f" and getattr(d, "itemsize", 8) <= 4 for d in set(rows.dtypes))
        return to_floats(rows.to_numpy("f4" if is_narrow else "f8", na_value=np.nan))

    def _read_other(self, which: Which, column: int, width: int) -> AnyFloats:
        cells = self.data.iloc[:, column]
        if hasattr(cells.dtype, "pyarrow_dtype"):
            return _as_arrow(cells, width)[which]
        values = cells.iloc[which].to_numpy(object, na_value=np.nan)
        return stack_vectors(values, width) if width else to_floats(values)


class _Polars(Frame):
    def measure(self) -> list[int]:
        dtypes = self.data.dtypes
        return [self._measure(column, dtypes[column]) for column in self.chosen]

    def _measure(self, column: int, dtype: Any) -> int:
        is_vector = dtype.to_python() is list
        number = dtype.inner if is_vector else dtype
        if not (number.is_numeric() or number.to_python() is bool):
            raise self._refuse(column, dtype)
        if not is_vector or hasattr(dtype, "size"):
            return getattr(dtype, "size", 0)
        lengths = self.data.to_series(column).list.len()
        if not (width := lengths.filter(lengths > 0).head(1).sum()):
            raise self._refuse(column, f"{dtype} and no values")
        return int(width)

    def __getitem__(self, which: Which) -> AnyFloats:
        rows = self.data[which]
        if self.chosen != list(range(len(self.names))):
            rows = rows[:, self.chosen]
        if any(self.widths):
            return join_columns(list(map(self._read, rows.get_columns(), self.widths)))
        if not all(dtype.is_float() for dtype in set(rows.dtypes)):
            rows = rows.cast(float)
        return to_floats(rows.to_numpy(order="c"))

    def _read(self, cells: Any, width: int) -> AnyFloats:
        if not width:
            return to_floats(cells.cast(float).to_numpy())
        if not hasattr(cells.dtype, "size"):
            if not (cells.list.len() == width).all():
                return stack_vectors(cells.to_numpy(), width)  # Names the row.
            cells = cells.list.to_array(width)
        return to_floats(cells.to_numpy())


class _Arrow(Frame):
    def measure(self) -> list[int]:
        from cure.io.arrow import Content, find_content, measure_vectors

        widths = []
        for column in self.chosen:
            content = find_content(field := self.data.field(column))
            width = measure_vectors(self.data[column].chunks) if content is Content.VECTORS else 0
            if not width and content is not Content.NUMBERS:
                raise self._refuse(column, field.type)
            widths.append(width)
        return widths

    def __getitem__(self, which: Which) -> AnyFloats:
        from cure.io.arrow import read_columns

        table = self.data.select(self.chosen)
        if isinstance(which, slice):
            table = table[which]
        else:  # A table's own `take` would first join all its batches.
            batches = table.to_batches()
            shares = split_indices(which, [0, *accumulate(map(len, batches))])
            table = table.from_batches([batches[i].take(own) for i, own in shares], table.schema)
        return read_columns(table.columns, self.widths)


def _as_arrow(cells: Any, width: int = 0) -> Frame:
    """View a pandas column that Arrow holds."""
    import pyarrow as pa

    frame = _Arrow(pa.table({"": pa.array(cells.array)}), [cells.name])
    frame.widths = [width]
    return frame
