"""Arrays and tables in memory, as `Rows`. No library is imported unless its table is here."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from numbers import Integral
from typing import Any

import numpy as np

from cure.io import matrices
from cure.io.columns import Columns, find_features
from cure.io.matrices import join_columns, measure_objects, read_objects, to_floats
from cure.space.rows import AnyFloats, Rows, Which
from cure.support.extras import needs_extra
from cure.support.types import Names


def open_rows(
    data: Any, first_row: int = 0, columns: Names | None = None, like: Columns | None = None
) -> Rows:
    """Open a 2-D array-like, a frame, or a column of vectors. It may have no rows.

    If it names its columns, and `columns` are given, it is read as those, in that order.
    A part of a larger frame may hold no vector to measure, so it is read `like` the whole.
    """
    frame = _open_frame(data)
    if like:
        frame.choose(like.chosen, like.widths)
    elif columns and columns == frame.names:  # Then names may repeat.
        frame.choose(list(range(frame.n_columns)))
    elif columns and frame.names:
        frame.choose(find_features(columns, frame.names))
    else:
        frame.choose_by_default(range(frame.n_columns))
    if frame.is_series and not frame.widths[0]:
        raise matrices.explain_shape(frame.shape[:1], type(data).__name__)
    matrices.check_has_features(frame.shape)
    return Rows(frame, first_row, feature_names=frame.feature_names)


def name_columns(labels: Sequence[object]) -> Names | None:
    """Return a frame's names as text, unless it only numbers its columns."""
    return None if all(isinstance(label, Integral) for label in labels) else tuple(map(str, labels))


def is_dask(data: object) -> bool:
    """Say whether this is one of Dask's own collections, without importing Dask."""
    return hasattr(data, "__dask_graph__") and hasattr(data, "npartitions")


class Frame(Columns):
    """A 2-D array, or a 1-D one of vectors, as a `Matrix`. Each library's table has a subclass."""

    def __init__(self, data: Any, labels: Iterable[object] | None) -> None:
        """With no `labels`, it is a single column."""
        self.data, self.is_series = data, labels is None
        labels = [0] if labels is None else list(labels)
        self.names, self.n_columns = name_columns(labels), len(labels)
        self.unused = {i for i, name in enumerate(labels) if str(name).startswith("__index_level_")}

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.data), self.n_features

    def __getitem__(self, which: Which) -> AnyFloats:
        """Convert a range of rows, or those at ascending indices. A null becomes NaN."""
        # `take` is several times faster than indexing, but would copy all of a strided array.
        is_plain = self.data.flags.c_contiguous and self.data.flags.aligned
        can_take = is_plain and not isinstance(which, slice)
        cells = self.data.take(which, axis=0) if can_take else self.data[which]
        return read_objects(cells, self.widths[0])

    def _measure(self, column: int) -> int:
        return measure_objects(self.data) if self.is_series else 0

    def _refuse(self, column: int, kind: object) -> TypeError:
        return TypeError(
            f"Column {self.describe(column)} has type {kind}, but CURE needs real numbers or "
            "vectors of them, not text, categories, dates or complex numbers."
        )


def _open_frame(data: Any) -> Frame:
    kind = type(data)  # A frame would also answer to the names of its columns.
    if is_dask(data):
        raise TypeError("This needs its rows in memory. Use CURE.fit, or call compute first.")
    if hasattr(kind, "collect_schema") and hasattr(kind, "collect"):
        raise TypeError(f"A {kind.__name__} has no rows yet. Call collect(), or pass its file.")
    if hasattr(kind, "iloc") or (hasattr(kind, "null_count") and hasattr(kind, "to_dummies")):
        library = _Pandas if hasattr(kind, "iloc") else _Polars
        is_series = hasattr(kind, "to_frame")
        return library(data.to_frame(), None) if is_series else library(data, data.columns)
    if hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__"):
        return _Arrow(data)
    array = matrices.as_array(data)
    if array.ndim == 1 and array.dtype == object:
        return Frame(array, None)
    matrices.check_matrix(array, kind.__name__)
    return Frame(array, range(array.shape[1]))


class _Pandas(Frame):
    @cached_property
    def _dtypes(self) -> list[Any]:
        return list(self.data.dtypes)

    def _measure(self, column: int) -> int:
        if isinstance(dtype := self._dtypes[column], np.dtype) and not dtype.isnative:
            raise TypeError(
                f"Column {self.describe(column)} has a foreign byte order, in which pandas cannot "
                "select rows. Pass the array itself, or convert the frame with astype(float)."
            )
        if dtype.kind in "biuf":
            return 0
        cells = self.data.iloc[:, column]
        if hasattr(dtype, "pyarrow_dtype"):
            return _Arrow({str(cells.name): cells.array.__arrow_array__()})._measure(0)
        if dtype != np.dtype(object):
            raise self._refuse(column, dtype)
        return measure_objects(cells.to_numpy())

    def __getitem__(self, which: Which) -> AnyFloats:
        dtypes = {self._dtypes[column] for column in self.chosen}
        if any(dtype.kind not in "biuf" for dtype in dtypes):
            return join_columns(list(map(partial(self._read, which), self.chosen, self.widths)))
        rows = self.data.iloc[which]
        if self.chosen != list(range(self.n_columns)):
            rows = rows.iloc[:, self.chosen]
        is_narrow = all(d.kind == "f" and getattr(d, "itemsize", 8) <= 4 for d in dtypes)
        return to_floats(rows.to_numpy("f4" if is_narrow else "f8", na_value=np.nan))

    def _read(self, which: Which, column: int, width: int) -> AnyFloats:
        cells = self.data.iloc[:, column]
        if hasattr(cells.dtype, "pyarrow_dtype"):
            return _Arrow(cells.array.__arrow_array__())._read(which, 0, width)
        kind = float if cells.dtype.kind in "biuf" else object
        return read_objects(cells.iloc[which].to_numpy(kind, na_value=np.nan), width)


class _Polars(Frame):
    def _measure(self, column: int) -> int:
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
        if self.chosen != list(range(self.n_columns)):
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
                return read_objects(cells.to_numpy(), width)  # Names the row.
            cells = cells.list.to_array(width)
        rows = to_floats(cells.to_numpy())
        if cells.null_count():  # Polars 1 leaves numbers under a null.
            rows = np.where(cells.is_null().to_numpy()[:, None], np.nan, rows)
        return rows


class _Arrow(Frame):
    def __init__(self, data: Any) -> None:
        with needs_extra("files", f"Reading a {type(data).__name__}"):
            import pyarrow as pa
        is_series = isinstance(data, pa.Array | pa.ChunkedArray)
        table = pa.table({"": data} if is_series else data)
        super().__init__(table, None if is_series else table.column_names)
        # pandas' metadata outlives a selection, so it counts only while it lists these columns.
        metadata, names = table.schema.pandas_metadata or {}, table.column_names
        if names and [column.get("field_name") for column in metadata.get("columns", [])] == names:
            self.unused = {i for i, name in enumerate(names) if name in metadata["index_columns"]}

    def _measure(self, column: int) -> int:
        from cure.io.arrow import Content, find_content, measure_vectors

        content = find_content(field := self.data.field(column))
        width = measure_vectors(self.data[column].chunks) if content is Content.VECTORS else 0
        if not width and content is not Content.NUMBERS:
            raise self._refuse(column, field.type)
        return width

    def __getitem__(self, which: Which) -> AnyFloats:
        return join_columns(list(map(partial(self._read, which), self.chosen, self.widths)))

    def _read(self, which: Which, column: int, width: int) -> AnyFloats:
        from cure.io.arrow import read_column, take

        return read_column(take(self.data[column], which), self.data.field(column), width)
