"""What the command writes: streamed labels, a picture and a table of the clusters."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from numpy.lib.format import dtype_to_descr, write_array_header_1_0

from cure.io.table import PARQUET_SUFFIXES
from cure.model.fitted import Model
from cure.support.atomic import check_writable
from cure.support.extras import needs_extra
from cure.support.types import Labels

LabelWriter: TypeAlias = Callable[[Iterable[Labels], BinaryIO], None]
PictureWriter: TypeAlias = Callable[[Model, Any, BinaryIO], None]


def check_outputs(outputs: Sequence[str], inputs: Sequence[str]) -> None:
    """Refuse an output that cannot be written, or that is an input or another output."""
    read = {_identify(path): path for path in inputs}
    with suppress(OSError):  # Standard output need not be a file.
        if path := read.get(_identify(sys.stdout.fileno())):
            raise ValueError(f"Refusing to send standard output to the input {path}.")
    written: dict[object, str] = {}
    for output in outputs:
        target = check_writable(output)
        # Many file systems ignore case, and only an existing file can show whether this one does.
        identity = _identify(str(target)) if target.exists() else str(target).casefold()
        if identity in read:
            raise ValueError(f"Refusing to write {output} over the input {read[identity]}.")
        if identity in written:
            raise ValueError(f"The outputs {written[identity]} and {output} are the same file.")
        written[identity] = output


def _identify(file: str | int) -> object:
    status = os.stat(file)
    return (status.st_dev, status.st_ino) if status.st_ino else file


def choose_label_writer(path: str) -> LabelWriter:
    suffix = Path(path).suffix.lower()
    if suffix in PARQUET_SUFFIXES:
        with needs_extra("files", f"Writing {path}"):
            import pyarrow.parquet  # noqa: F401 - fails now, not after the fit
        return write_parquet
    if suffix == ".npy":
        return write_npy
    if suffix in (".csv", ".tsv", ".txt"):
        return write_csv
    raise ValueError(f"Cannot tell the format of {path}: end its name in .csv, .parquet or .npy.")


def write_csv(blocks: Iterable[Labels], file: BinaryIO) -> None:
    header = b"label\n"  # Waits for the first block, so that an early failure prints nothing.
    for labels in blocks:
        # Looking lines up beats formatting them. -1 finds the last; NumPy pads with zero bytes.
        lines = np.array([b"%d\n" % label for label in (*range(labels.max() + 1), -1)])
        lines = lines.astype(f"S{max(4, lines.itemsize)}")  # Copied fastest as whole words.
        file.write(header + lines.take(labels).tobytes().translate(None, b"\0"))
        header = b""


def write_npy(blocks: Iterable[Labels], file: BinaryIO) -> None:
    # The format pads its header so that the number of rows can be filled in afterwards.
    header = {"descr": dtype_to_descr(np.dtype(np.int32)), "fortran_order": False, "shape": (0,)}
    write_array_header_1_0(file, header)
    n_rows = 0
    for labels in blocks:
        file.write(labels.data)
        n_rows += len(labels)
    file.seek(0)
    write_array_header_1_0(file, header | {"shape": (n_rows,)})


def write_parquet(blocks: Iterable[Labels], file: BinaryIO) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema([pa.field("label", pa.int32(), nullable=False)])
    # Packing differences takes half the time of the default, a dictionary, and little more room.
    encoding = {"use_dictionary": False, "column_encoding": "DELTA_BINARY_PACKED"}
    with pq.ParquetWriter(file, schema, compression="none", **encoding) as writer:
        for labels in blocks:
            # `pa.array` would import pandas.
            column = pa.Array.from_buffers(pa.int32(), len(labels), [None, pa.py_buffer(labels)])
            writer.write_batch(pa.RecordBatch.from_arrays([column], schema=schema))


def choose_picture_writer(path: str) -> PictureWriter:
    with needs_extra("plot", f"Drawing {path}"):
        from matplotlib.figure import Figure
    from cure import plot

    figure = Figure(figsize=(8, 7), dpi=150, layout="constrained")
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in figure.canvas.get_supported_filetypes():
        raise ValueError(f"Cannot tell the format of {path}: end its name in .png, .svg or .pdf.")

    def write(model: Model, data: Any, file: BinaryIO) -> None:
        plot.clusters(model, data, figure.add_subplot())
        figure.savefig(file, format=kind)

    return write
