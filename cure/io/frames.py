"""Arrays and tables in memory. No library is imported unless its table is here."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from cure.io import matrices
from cure.io.columns import count_features
from cure.io.matrices import join_columns, measure_objects, stack_vectors, to_floats
from cure.space.rows import AnyFloats, Which
from cure.support.extras import needs_extra


class Frame:
    """A 2-D array, or a 1-D one of vectors, as a `Matrix`. Each library's table has a subclass."""

    def __init__(self, data: Any, names: Sequence[object], is_series: bool = False) -> None:
        self.data, self.names, self.is_series = data, list(names), is_series
        self.chosen = list(range(len(self.names)))  # Selecting may copy, so each read does it.
        self.widths: list[int] = []  # Of the chosen columns; see `cure.io.columns`.

    @cached_property
    def shape(self) -> tuple[int, int]:
        return len(self.data), count_features(self.widths)

    def measure(self, column: int) -> int:
        """Return a column's width, or refuse one that holds no numbers."""
        return measure_objects(self.data) if self.is_series else 0

    def __getitem__(self, which: Which) -> AnyFloats:
        """Convert a range of rows, or those at ascending indices. A null becomes NaN."""
        rows = self.data[which]
        return stack_vectors(rows, self.widths[0]) if self.is_series else to_floats(rows)

    def find_index(self) -> set[int]:
        """Return the columns that hold pandas' index, and so are features only if asked for."""
        return {i for i, name in enumerate(self.names) if str(name).startswith("__index_level_")}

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
        return _open_arrow(data)
    array = matrices.as_array(data)
    if array.ndim == 1 and array.dtype == object:
        return Frame(array, [0], is_series=True)
    matrices.check_matrix(array, kind.__name__)
    return Frame(array, range(array.shape[1]))


def _open_arrow(data: Any, name: object = "") -> "_Arrow":
    with needs_extra("files", f"Reading a {type(data).__name__}"):
        import pyarrow as pa
    if isinstance(data, pa.Array | pa.ChunkedArray):
        return _Arrow(pa.table({"": data}), [name], is_series=True)
    return _Arrow(table := pa.table(data), table.column_names)


class _Pandas(Frame):
    @cached_property
    def _dtypes(self) -> list[Any]:
        return list(self.data.dtypes)

    def measure(self, column: int) -> int:
        if isinstance(dtype := self._dtypes[column], np.dtype) and not dtype.isnative:
            raise TypeError(
                f"Column {self.names[column]!r} has a foreign byte order, in which pandas cannot "
                "select rows. Pass the array itself, or convert the frame with astype(float)."
            )
        if dtype.kind in "biuf":
            return 0
        cells = self.data.iloc[:, column]
        if hasattr(dtype, "pyarrow_dtype"):
            return _open_arrow(cells.array.__arrow_array__(), cells.name).measure(0)
        if dtype != np.dtype(object):
            raise self._refuse(column, dtype)
        return measure_objects(cells.to_numpy())

    def __getitem__(self, which: Which) -> AnyFloats:
        dtypes = {self._dtypes[column] for column in self.chosen}
        if any(dtype.kind not in "biuf" for dtype in dtypes):
            return join_columns(list(map(partial(self._read, which), self.chosen, self.widths)))
        rows = self.data.iloc[which]
        if self.chosen != list(range(len(self.names))):
            rows = rows.iloc[:, self.chosen]
        is_narrow = all(d.kind == "f" and getattr(d, "itemsize", 8) <= 4 for d in dtypes)
        return to_floats(rows.to_numpy("f4" if is_narrow else "f8", na_value=np.nan))

    def _read(self, which: Which, column: int, width: int) -> AnyFloats:
        cells = self.data.iloc[:, column]
        if hasattr(cells.dtype, "pyarrow_dtype"):
            return _open_arrow(cells.array.__arrow_array__()).read(which, 0, width)
        kind = float if cells.dtype.kind in "biuf" else object
        values = cells.iloc[which].to_numpy(kind, na_value=np.nan)
        return stack_vectors(values, width) if width else to_floats(values)


class _Polars(Frame):
    def measure(self, column: int) -> int:
        cells = self.data.to_series(column)
        is_vector = (dtype := cells.dtype).to_python() is list
        number = dtype.inner if is_vector else dtype
        if not (number.is_numeric() or number.to_python() is bool):
            raise self._refuse(column, dtype)
        if not is_vector or hasattr(dtype, "size"):
            return getattr(dtype, "size", 0)
        if not (width := cells.list.len().filter(cells.list.len() > 0).head(1).sum()):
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
        rows = to_floats(cells.to_numpy())
        if cells.null_count():  # Polars 1 leaves numbers under a null.
            rows = np.where(cells.is_null().to_numpy()[:, None], np.nan, rows)
        return rows


class _Arrow(Frame):
    def find_index(self) -> set[int]:
        """pandas' metadata outlives a selection, so it counts only while it lists these columns."""
        metadata = self.data.schema.pandas_metadata or {}
        if [column.get("field_name") for column in metadata.get("columns", [])] != self.names:
            return super().find_index()
        return {i for i, name in enumerate(self.names) if name in metadata["index_columns"]}

    def measure(self, column: int) -> int:
        from cure.io.arrow import Content, find_content, measure_vectors

        content = find_content(field := self.data.field(column))
        width = measure_vectors(self.data[column].chunks) if content is Content.VECTORS else 0
        if not width and content is not Content.NUMBERS:
            raise self._refuse(column, field.type)
        return width

    def __getitem__(self, which: Which) -> AnyFloats:
        return join_columns(list(map(partial(self.read, which), self.chosen, self.widths)))

    def read(self, which: Which, column: int, width: int) -> AnyFloats:
        from cure.io.arrow import read_column, take

        return read_column(take(self.data[column], which), self.data.field(column), width)
