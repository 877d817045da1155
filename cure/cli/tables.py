"""Writing labels beside kept columns, through Arrow."""

import json
from collections.abc import Iterable
from contextlib import ExitStack
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cure.io.arrow import Content, find_content, from_numpy, unwrap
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
            columns = list(map(_conform, columns, writer.schema))
            writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=writer.schema))
    return 0


def _open_parquet(file: BinaryIO, fields: list[pa.Field]) -> pq.ParquetWriter:
    # For integers, packing differences takes half the time of a dictionary, and little more room.
    integers = [field.name for field in fields if pa.types.is_integer(field.type)]
    others = [field.name for field in fields if field.name not in integers]
    return pq.ParquetWriter(
        file,
        pa.schema([field.with_nullable(True) for field in fields[:-1]] + fields[-1:]),
        compression="snappy" if others else "none",
        use_dictionary=others,
        column_encoding=dict.fromkeys(integers, "DELTA_BINARY_PACKED"),
    )


def _conform(column: pa.Array, field: pa.Field) -> pa.Array:
    """Give a later file's column the first one's type, if that loses nothing."""
    if column.type == field.type:
        return column
    error = ValueError(
        f"The kept column {field.name!r} has type {field.type} in one file, and {column.type} in "
        "another. Write CSV, or make the files agree."
    )
    if find_content(field.with_type(column.type)) is Content.TEXT is not find_content(field):
        raise error
    try:
        return column.cast(field.type)
    except pa.ArrowException:
        raise error from None


def write_text(names: list[str], blocks: _Blocks, file: BinaryIO, separator: str) -> int:
    """Arrow's own writer would quote all text, and so every number that came from a text file."""
    n_escaped = 0
    for number, (labels, kept) in enumerate(blocks):
        assert kept is not None
        # The header waits for the first block, so that an early failure prints nothing.
        header = [] if number else [[pa.array([name]) for name in names]]
        for columns in [*header, [*kept.columns, from_numpy(labels)]]:
            cells, counts = zip(*map(_format, columns), strict=True)
            file.write(_join(list(cells), separator))
            n_escaped += sum(counts)
    return n_escaped


def _format(column: pa.Array) -> tuple[pa.Array, int]:
    """Return the cells as CSV has them, and how many got an apostrophe."""
    column = unwrap(column)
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
