"""Writing labels beside kept columns, through Arrow."""

import json
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import partial
from typing import BinaryIO
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cure.io.arrow import find_extension, from_numpy, unwrap
from cure.support.types import Labels

_Blocks = Iterable[tuple[Labels, pa.RecordBatch | None]]

_TEXT = pa.large_string()
_FORMULA = r"^(\s*[-+=@]|[\t\r])"  # How a cell starts if a spreadsheet would run it.
_SIGNED_NUMBER = r"^\s*[-+][\d.,]*([eE][-+]?\d+)?%?\s*$"


def write_parquet(names: list[str], blocks: _Blocks, file: BinaryIO) -> int:
    with ExitStack() as stack:
        writer = None
        for labels, kept in blocks:
            fields = [] if kept is None else list(map(pa.Field.with_name, kept.schema, names))
            fields.append(pa.field(names[-1], pa.int32(), nullable=False))
            writer = writer or stack.enter_context(_open_parquet(file, fields))
            columns = [*([] if kept is None else kept.columns), from_numpy(labels)]
            columns = list(map(_conform, columns, fields, writer.schema))
            writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=writer.schema))
    return 0


def _open_parquet(file: BinaryIO, fields: list[pa.Field]) -> pq.ParquetWriter:
    """Kept columns are often identifiers, so a column's dictionary is given up early."""
    schema = pa.schema([*map(_make_room, fields[:-1]), fields[-1]])
    return pq.ParquetWriter(file, schema, dictionary_pagesize_limit=1 << 16)


def _make_room(field: pa.Field) -> pa.Field:
    """A later file may have nulls, or more categories."""
    if pa.types.is_dictionary(kind := field.type):
        field = field.with_type(pa.dictionary(pa.int32(), kind.value_type, kind.ordered))
    return field.with_nullable(True)


def _conform(column: pa.Array, field: pa.Field, first: pa.Field) -> pa.Array:
    """Give a later file's column the first one's type, if that changes no value."""
    with suppress(pa.ArrowException):
        if find_extension(field) == find_extension(first):
            return column if field.type == first.type else _cast_exactly(column, first.type)
    found = (find_extension(each)[0] or each.type for each in (first, field))
    raise ValueError(
        f"The kept column {field.name!r} has type {next(found)} in one file, and {next(found)} in "
        "another, with values that do not fit the first. Write CSV, or make the files agree."
    )


def _cast_exactly(column: pa.Array, kind: pa.DataType) -> pa.Array:
    values = unwrap(column)
    if pa.types.is_dictionary(kind):
        return _cast_exactly(values, kind.value_type).dictionary_encode().cast(kind)
    if values.null_count == len(values):
        return pa.nulls(len(values), kind)
    if kind not in (pa.string(), _TEXT):  # Refuse to take text for numbers, or numbers for dates.
        schemas = [pa.schema({"": each}) for each in (values.type, kind)]
        pa.unify_schemas(schemas, promote_options="permissive")
    cast = values.cast(kind)
    restored = cast.cast(values.type)
    if pa.types.is_floating(values.type):  # NaN equals nothing.
        values, restored = (
            each.filter(pc.invert(pc.is_nan(values))) for each in (values, restored)
        )
    if not restored.equals(values):
        raise pa.ArrowInvalid
    return cast


def write_text(names: list[str], blocks: _Blocks, file: BinaryIO, separator: str) -> int:
    """Arrow's own writer would quote all text, and so every number that came from a text file."""
    n_escaped = 0
    for number, (labels, kept) in enumerate(blocks):
        assert kept is not None
        # The header waits for the first block, so that an early failure prints nothing.
        header = [] if number else [[pa.array([name]) for name in names]]
        for columns in [*header, [*map(_spell, kept.columns, kept.schema), from_numpy(labels)]]:
            cells, counts = zip(*map(_format, columns), strict=True)
            file.write(_join(list(cells), separator))
            n_escaped += sum(counts)
    return n_escaped


def _spell(column: pa.Array, field: pa.Field) -> pa.Array:
    """Return plain values, or text for the types whose storage means nothing to a reader."""
    (extension, parameters), column = find_extension(field), unwrap(column, field)
    if extension == "arrow.uuid":
        return pa.array([cell and str(UUID(bytes=cell)) for cell in column.to_pylist()], _TEXT)
    if extension == "pandas.period":
        import pandas as pd

        period = partial(pd.Period, freq=json.loads(parameters)["freq"])
        return pa.array(
            [n if n is None else str(period(ordinal=n)) for n in column.to_pylist()], _TEXT
        )
    return column


def _format(column: pa.Array) -> tuple[pa.Array, int]:
    """Return the cells as CSV has them, and how many got an apostrophe."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column.cast(_TEXT), 0
    try:
        cells = column.cast(_TEXT)
    except pa.ArrowException:  # Lists, records and raw bytes.
        texts = [v if v is None else json.dumps(v, default=str) for v in column.to_pylist()]
        cells = pa.array(texts, _TEXT)
    if (is_formula := pc.match_substring_regex(cells, _FORMULA)).true_count:
        is_formula = pc.and_not(is_formula, pc.match_substring_regex(cells, _SIGNED_NUMBER))
        cells = pc.if_else(is_formula, _enclose("'", cells, ""), cells)
    # Some spreadsheets split at semicolons or tabs, and a formula could start there.
    if (needs_quotes := pc.match_substring_regex(cells, '[,;\t"\r\n]')).true_count:
        quoted = _enclose('"', pc.replace_substring(cells, '"', '""'), '"')
        cells = pc.if_else(needs_quotes, quoted, cells)
    return cells, is_formula.true_count


def _enclose(before: str, cells: pa.Array, after: str) -> pa.Array:
    before, after, nothing = (pa.scalar(text, _TEXT) for text in (before, after, ""))
    return pc.binary_join_element_wise(before, cells, after, nothing)


def _join(columns: list[pa.Array], separator: str) -> pa.Buffer:
    """Return the bytes of the lines, which lie one after another in an array of text."""
    *cells, last = columns
    mark = pa.scalar(separator, _TEXT)
    lines = pc.binary_join_element_wise(
        *cells, _enclose("", last, "\n"), mark, null_handling="replace"
    )
    _, offsets, data = lines.buffers()
    return data[: np.frombuffer(offsets, np.int64)[len(lines)]]
