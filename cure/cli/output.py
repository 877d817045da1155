"""What the command writes: streamed labels with any kept columns, and a picture."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from numpy.lib.format import dtype_to_descr, write_array_header_1_0

from cure.io.formats import PARQUET_SUFFIXES
from cure.model.fitted import Model
from cure.support.atomic import check_writable
from cure.support.extras import needs_extra
from cure.support.types import Labels

Blocks: TypeAlias = Iterable[tuple[Labels, Any]]  # With an Arrow batch of kept columns, or None.
# Returns how many cells got an apostrophe.
LabelWriter: TypeAlias = Callable[[list[str], Blocks, BinaryIO], int]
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


def name_outputs(kept: list[str], own: list[str]) -> list[str]:
    """Return the kept columns' names and then our own. Repeats are numbered, as by pandas."""
    names = dict.fromkeys(own)
    for name in kept:
        numbered = (f"{name}.{number}" if number else name for number in count())
        names[next(each for each in numbered if each not in names)] = None
    return [*list(names)[len(own) :], *own]


def choose_label_writer(path: str, flag: str = "") -> LabelWriter:
    """`flag` is the one that asks for columns beside the label, if one does."""
    suffix = ".csv" if path == "-" else Path(path).suffix.lower()
    if suffix not in (".csv", ".tsv", ".txt", ".npy", *PARQUET_SUFFIXES):
        raise ValueError(f"Cannot tell the format of {path}: end it in .csv, .parquet or .npy.")
    if suffix == ".npy":
        if flag:
            raise ValueError(f"{path} can hold labels alone. With {flag}, write .csv or .parquet.")
        return _write_npy
    if not flag and suffix not in PARQUET_SUFFIXES:
        return _write_labels_as_text
    with needs_extra("files", flag or f"Writing {path}"):
        import pyarrow.parquet  # noqa: F401 - fails now, not after the fit

        from cure.cli.tables import write_parquet, write_text
    if suffix in PARQUET_SUFFIXES:
        return write_parquet
    return partial(write_text, separator="\t" if suffix == ".tsv" else ",")


def _write_labels_as_text(names: list[str], blocks: Blocks, file: BinaryIO) -> int:
    header = b"label\n"  # Waits for the first block, so that an early failure prints nothing.
    for labels, _ in blocks:
        # Looking lines up beats formatting them. The label -1 indexes the last line, and the zero
        # bytes with which NumPy pads the lines are deleted.
        lines = np.array([b"%d\n" % label for label in (*range(labels.max() + 1), -1)])
        lines = lines.astype(f"S{max(4, lines.itemsize)}")  # Copied fastest as whole words.
        file.write(header + lines.take(labels).tobytes().translate(None, b"\0"))
        header = b""
    return 0


def _write_npy(names: list[str], blocks: Blocks, file: BinaryIO) -> int:
    # The format pads its header so that the number of rows can be filled in afterwards.
    header = {"descr": dtype_to_descr(np.dtype(np.int32)), "fortran_order": False, "shape": (0,)}
    write_array_header_1_0(file, header)
    n_rows = 0
    for labels, _ in blocks:
        file.write(labels.data)
        n_rows += len(labels)
    file.seek(0)
    write_array_header_1_0(file, header | {"shape": (n_rows,)})
    return 0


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
