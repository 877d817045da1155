"""Arrow's columns as floats.

Nothing here hands Arrow a Python value or calls `to_numpy`. Either would import pandas, which takes
longer than reading most files.
"""

from collections.abc import Sequence
from enum import Enum, auto

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cure.io.columns import ragged
from cure.io.matrices import join_columns
from cure.space.rows import AnyFloats

_NUMBER_TESTS = pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_boolean
_LISTS = pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType
_TEXTS = pa.string(), pa.large_string(), pa.string_view()


class Content(Enum):
    NUMBERS = auto()
    VECTORS = auto()
    NESTED_NUMBERS = auto()  # In some other way than as vectors.
    TEXT = auto()
    NULLS = auto()
    OTHER = auto()


def find_content(field: pa.Field) -> Content:
    kind = field.type
    # Arrow knows an extension type only once its library has been imported.
    extension = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    if isinstance(kind, pa.BaseExtensionType):
        extension, kind = kind.extension_name, kind.storage_type
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    if isinstance(kind, _LISTS) and find_content(kind.value_field) is Content.NUMBERS:
        return Content.OTHER if pa.types.is_map(kind) else Content.VECTORS
    if extension not in ("", "arrow.bool8"):  # Its numbers stand for periods, intervals and such.
        return Content.OTHER
    if any(test(kind) for test in _NUMBER_TESTS):
        return Content.NUMBERS
    inner = {find_content(kind.field(i)) for i in range(kind.num_fields)}
    if inner & {Content.NUMBERS, Content.VECTORS, Content.NESTED_NUMBERS}:
        return Content.NESTED_NUMBERS
    return Content.TEXT if kind in _TEXTS else Content.NULLS if kind == pa.null() else Content.OTHER


def unwrap(column: pa.Array) -> pa.Array:
    if isinstance(column, pa.ExtensionArray):
        column = column.storage
    return column.dictionary_decode() if isinstance(column, pa.DictionaryArray) else column


def measure_vectors(chunks: Sequence[pa.Array]) -> int:
    """Return the length of the first vector that is not null or empty, or 0."""
    for chunk in chunks:
        lengths = read_numbers(pc.list_value_length(unwrap(chunk)))
        if (lengths > 0).any():
            return int(lengths[(lengths > 0).argmax()])
    return 0


def read_columns(columns: Sequence[pa.ChunkedArray], widths: Sequence[int]) -> AnyFloats:
    arrays = (each.chunk(0) if each.num_chunks == 1 else each.combine_chunks() for each in columns)
    return join_columns(list(map(read_column, arrays, widths)))


def read_column(column: pa.Array, width: int, first_row: int = 0) -> AnyFloats:
    """Return numbers, or vectors as rows, perhaps as a view. A null becomes NaN."""
    if not width:
        return read_numbers(column)
    column = unwrap(column)
    lengths = read_numbers(pc.list_value_length(column))
    is_there = ~np.isnan(lengths)
    if (is_ragged := is_there & (lengths != width)).any():
        raise ragged(first_row + int(is_ragged.argmax()), int(lengths[is_ragged][0]), width)
    vectors = read_numbers(column.flatten()).reshape(-1, width)
    if not column.null_count:
        return vectors
    rows = np.full((len(column), width), np.nan, vectors.dtype)
    rows[is_there] = vectors
    return rows


def read_numbers(column: pa.Array) -> AnyFloats:
    column = unwrap(column)
    if pa.types.is_decimal(column.type):  # A direct cast does not always give the nearest float.
        column = column.cast(pa.string())
    is_narrow = column.type in (pa.float32(), pa.float16())
    kind, dtype = (pa.float32(), np.float32) if is_narrow else (pa.float64(), np.float64)
    if column.type != kind:
        column = column.cast(kind, safe=False)
    if column.null_count:
        column = pc.coalesce(column, from_numpy(np.full(1, np.nan, dtype))[0])
    if not len(column):
        return np.empty(0, dtype)
    return np.frombuffer(column.buffers()[1], dtype, len(column), kind.byte_width * column.offset)


def from_numpy(values: NDArray[np.number]) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def to_batch(columns: list[pa.Array]) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays(columns, [""] * len(columns))
