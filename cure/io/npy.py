"""NumPy's .npy files. They need no other library, and are never taken for a pickle."""

import math
import os
from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from cure.io.matrices import check_matrix, to_floats
from cure.io.table_file import Job, TableFile, count_block_rows, explain_value
from cure.space.rows import AnyFloats, Rows
from cure.support.types import Indices

_JOBS_TO_TAKE = 64  # Each row may wait for the disk, and Ctrl-C waits for a job.


class NpyFile(TableFile):
    n_rows: int

    def __init__(self, path: str) -> None:
        super().__init__(path)
        with open(path, "rb") as file:
            is_short = npy.read_magic(file) == (1, 0)
            read_header = npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0
            shape, self._is_by_column, self._dtype = read_header(file)
            self._offset = file.tell()
        if self._dtype.hasobject:
            raise ValueError("It holds Python objects, which are never loaded. Save it as floats.")
        check_matrix(np.broadcast_to(np.empty((), self._dtype), shape), "array")
        self.n_rows, self.n_columns = shape
        size = self._offset + math.prod(shape) * self._dtype.itemsize
        if (found := os.path.getsize(path)) < size:
            raise ValueError(f"The file is truncated: it has {found:,} of its {size:,} bytes.")

    def jobs(self, weights: int | None, kept: list[int]) -> Iterator[Job]:
        step = count_block_rows(self.n_columns)
        for start in range(0, self.n_rows, step):
            yield partial(self._read_block, slice(start, start + step), weights, kept)

    def jobs_to_take(self, indices: Indices) -> Iterator[Job]:
        for share in np.array_split(indices, min(_JOBS_TO_TAKE, 1 + len(indices) // _JOBS_TO_TAKE)):
            yield partial(lambda share: Rows(self._pick_features(self._read(share))), share)

    def _read(self, which: slice | Indices) -> NDArray[Any]:
        """Return a view of the memory map, or a copy where a view would do harm.

        A view keeps the file open. On Windows that locks it, and one block may join more small
        files than can be open at once.
        """
        is_copied = os.name == "nt" or self.n_rows <= count_block_rows(self.n_columns)
        shape, convert = (self.n_rows, self.n_columns), np.array if is_copied else np.asarray
        order: Literal["F", "C"] = "F" if self._is_by_column else "C"
        return convert(np.memmap(self.path, self._dtype, "r", self._offset, shape, order)[which])

    def _pick_features(self, block: NDArray[Any]) -> AnyFloats:
        is_all = self.chosen == list(range(self.n_columns))
        return to_floats(block if is_all else block.take(self.chosen, axis=1))

    def _read_block(self, which: slice, weights: int | None, kept: list[int]) -> Rows:
        block = self._read(which)
        rows = self._pick_features(block)
        if cell := self.find_bad_cell(rows):
            place = f"Row {which.start + cell[0]}, column {self.chosen[cell[1]]}"
            raise ValueError(f"{place}: {rows[cell]} {explain_value(rows[cell])}")
        row_weights = None if weights is None else to_floats(block[:, weights])
        return Rows(rows, weights=row_weights, kept=_to_batch(block, kept) if kept else None)


def _to_batch(block: NDArray[Any], columns: list[int]) -> Any:
    from cure.io.arrow import from_numpy, to_batch

    values = block[:, columns].T
    is_whole = block.dtype.kind in "iu"
    values = values.astype(block.dtype.newbyteorder("=")) if is_whole else to_floats(values)
    return to_batch(list(map(from_numpy, values)))
