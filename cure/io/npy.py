"""NumPy's .npy files, through a memory map. They need no other library."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from numpy.lib.format import open_memmap
from numpy.typing import NDArray

from cure.io.arrays import ArrayRows
from cure.io.table_file import Job, TableFile, find_non_finite
from cure.support.types import Floats, Indices


class NpyFile(TableFile):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        rows = ArrayRows(self._map())
        self.n_rows, self.width = len(rows), rows.n_features

    def _find_numeric_columns(self) -> list[int]:
        return list(range(self.width))

    def _jobs(self) -> Iterator[Job]:
        matrix, step = self._map(), self._count_block_rows()
        for start in range(0, len(matrix), step):
            yield partial(self._check, matrix[start : start + step], start)

    def _take(self, indices: Indices) -> Iterator[Floats]:
        matrix, step = self._map(), max(1, self._count_block_rows() // 1024)
        # In small steps, as each row may wait for the disk.
        for start in range(0, len(indices), step):
            yield self._convert(matrix[indices[start : start + step]])

    def _map(self) -> NDArray[Any]:
        # Unlike np.load, this never takes a file for a pickle or an archive.
        matrix: NDArray[Any] = open_memmap(self.path, mode="r")
        return matrix

    def _convert(self, block: NDArray[Any]) -> Floats:
        if self.chosen != list(range(self.width)):
            block = block[:, self.chosen]
        return ArrayRows(block).read(slice(None))

    def _check(self, block: NDArray[Any], first_row: int) -> Floats:
        rows = self._convert(block)
        if cell := find_non_finite(rows):
            raise ValueError(
                f"Row {first_row + cell[0]}, column {self.chosen[cell[1]]}: "
                f"{rows[cell]} is not a finite number."
            )
        return rows
