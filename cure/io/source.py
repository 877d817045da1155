"""What the pipeline asks of data, wherever it lives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from numpy.typing import NDArray

from cure.io.arrays import ArrayRows, check_not_empty
from cure.sample.reservoir import Sample, sample_indices
from cure.space.rows import RowTask
from cure.support.execution import Execution
from cure.support.types import Floats, Names

Result = TypeVar("Result")


class Source(ABC):
    n_features: int
    feature_names: Names | None

    @abstractmethod
    def count_rows(self) -> int:
        """Count the rows, which may take a pass over the data the first time."""

    @abstractmethod
    def sample(self, size: int, seed: int, execution: Execution) -> Sample:
        """Draw the rows that `sample_indices` names: all of them, if there are at most `size`."""

    @abstractmethod
    def scan(self, task: Callable[[Floats, int], Result]) -> Iterator[Result]:
        """Yield `task(rows, first_row)` for each non-empty block, in order, where the rows live."""

    @abstractmethod
    def apply(self, task: RowTask, blank: NDArray[Any], execution: Execution) -> Any:
        """Return the task's result for every row: as an array, or lazily if the source is lazy.

        `blank` is the result for no rows.
        """


class ArraySource(Source):
    def __init__(self, data: Any, columns: Names | None = None) -> None:
        self._rows = ArrayRows(data, columns)
        check_not_empty(len(self._rows))
        self.n_features, self.feature_names = self._rows.n_features, self._rows.feature_names

    def count_rows(self) -> int:
        return len(self._rows)

    def sample(self, size: int, seed: int, execution: Execution) -> Sample:
        indices = sample_indices(len(self._rows), size, seed)
        which = slice(None) if len(indices) == len(self._rows) else indices
        return Sample(indices, self._rows.read(which), len(self._rows))

    def scan(self, task: Callable[[Floats, int], Result]) -> Iterator[Result]:
        for piece in self._rows.pieces():
            yield task(self._rows.read(piece), piece.start)

    def apply(self, task: RowTask, blank: NDArray[Any], execution: Execution) -> Any:
        return task(self._rows, execution, 0)
