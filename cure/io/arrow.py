"""Arrow's columns as floats.

Nothing here hands Arrow a Python value or calls `to_numpy`. Either would import pandas, which takes
longer than reading most files.
"""

from collections.abc import Iterable
from enum import Enum, auto
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cure.io.matrices import ragged
from cure.sample.blocks import split_indices
from cure.space.rows import AnyFloats, Which

_NUMBER_TESTS = pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_boolean
_LIST_VIEWS = pa.ListViewType, pa.LargeListViewType
_LISTS = pa.ListType, pa.LargeListType, pa.FixedSizeListType, *_LIST_VIEWS
_NOT_AMOUNTS = "pandas.period", "pandas.interval"  # Extension types that are stored as numbers.
_TEXTS = pa.string(), pa.large_string(), pa.string_view()


class Content(Enum):
    NUMBERS = auto()
    VECTORS = auto()
    NESTED_NUMBERS = auto()  # In records, in lists of lists, or in an unknown extension type.
    TEXT = auto()
    NULLS = auto()
    OTHER = auto()


def find_extension(field: pa.Field) -> tuple[str, bytes]:
    """Return an extension type's name and parameters, also if Arrow does not know the type."""
    if isinstance(field.type, pa.BaseExtensionType):
        return field.type.extension_name, getattr(field.type, "__arrow_ext_serialize__", bytes)()
    metadata = field.metadata or {}
    name = metadata.get(b"ARROW:extension:name", b"").decode()
    return name, metadata.get(b"ARROW:extension:metadata", b"")


def find_content(field: pa.Field) -> Content:
    kind, extension = getattr(field.type, "storage_type", field.type), find_extension(field)[0]
    if pa.types.is_dictionary(kind):
        kind = kind.value_type
    if extension in _NOT_AMOUNTS:
        return Content.OTHER
    if isinstance(kind, _LISTS) and find_content(kind.value_field) is Content.NUMBERS:
        return Content.VECTORS
    if any(test(kind) for test in _NUMBER_TESTS):
        return Content.NUMBERS if extension in ("", "arrow.bool8") else Content.NESTED_NUMBERS
    inner = {find_content(kind.field(i)) for i in range(kind.num_fields)}
    if inner & {Content.NUMBERS, Content.VECTORS, Content.NESTED_NUMBERS}:
        return Content.NESTED_NUMBERS
    return Content.TEXT if kind in _TEXTS else Content.NULLS if kind == pa.null() else Content.OTHER


def unwrap(column: pa.Array, field: pa.Field | None = None) -> pa.Array:
    """Return the plain values of a dictionary or an extension type."""
    if isinstance(column, pa.ExtensionArray):
        column = column.storage
    if field is not None and find_extension(field)[0] == "arrow.bool8":
        return column.cast(pa.bool_())
    return column.dictionary_decode() if isinstance(column, pa.DictionaryArray) else column


def take(column: pa.ChunkedArray, which: Which) -> pa.Array:
    """Return a range of cells, or those at ascending indices. Arrow's own would join all chunks."""
    if isinstance(which, slice):
        parts = column[which].chunks
    elif isinstance(column.type, _LIST_VIEWS):  # PyArrow 16 can only slice these.
        parts = [chunk for row in which.tolist() for chunk in column[row : row + 1].chunks]
    else:
        shares = split_indices(which, [0, *accumulate(map(len, column.chunks))])
        parts = [column.chunk(number).take(from_numpy(own)) for number, own in shares]
    return parts[0] if len(parts) == 1 else pa.chunked_array(parts, column.type).combine_chunks()


def measure_vectors(chunks: Iterable[pa.Array]) -> int:
    """Return the length of the first vector that is not null or empty, or 0."""
    for lengths in map(_measure_lengths, map(unwrap, chunks)):
        if (lengths > 0).any():
            return int(lengths[(lengths > 0).argmax()])
    return 0


def _measure_lengths(lists: pa.Array) -> AnyFloats:
    if isinstance(lists.type, _LIST_VIEWS):  # PyArrow 16 cannot measure these.
        return np.where(read_numbers(lists.is_valid()), read_numbers(lists.sizes), np.nan)
    return read_numbers(pc.list_value_length(lists))


def read_column(column: pa.Array, field: pa.Field, width: int, first_row: int = 0) -> AnyFloats:
    """Return numbers, or vectors as rows, perhaps as a view. A null becomes NaN."""
    column = unwrap(column, field)
    if not width:
        return read_numbers(column)
    lengths = _measure_lengths(column)
    is_there = ~np.isnan(lengths)
    if (is_ragged := is_there & (lengths != width)).any():
        raise ragged(first_row + int(is_ragged.argmax()), int(lengths[is_ragged][0]), width)
    vectors = read_column(column.flatten(), column.type.value_field, 0).reshape(-1, width)
    if permutation := getattr(field.type, "permutation", None):  # A tensor's axes, as stored.
        order = np.arange(width).reshape(field.type.shape).transpose(permutation)
        vectors = vectors.take(order.ravel(), axis=1)
    if not column.null_count:
        return vectors
    rows = np.full((len(column), width), np.nan, vectors.dtype)
    rows[is_there] = vectors
    return rows


def read_numbers(column: pa.Array) -> AnyFloats:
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
