"""What the pipeline asks of data, wherever it lives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

from numpy.typing import NDArray

from cure.sample.blocks import Census, Sample, select_usable
from cure.sample.priority import PrioritySampler
from cure.sample.reservoir import sample_indices, sample_uniformly
from cure.space.metrics import Metric
from cure.space.rows import AnyFloats, Result, Rows, RowTask
from cure.support.execution import SERIAL, Execution
from cure.support.types import Indices, Names


class Source(ABC):
    n_features: int
    feature_names: Names | None
    positions: Sequence[int] = ()  # The features' among the columns, if not 0, 1, 2 and so on.
    skips_missing: bool
    is_weighted: bool
    is_in_memory: bool = False
    is_remote: bool = False  # Then `scan` runs elsewhere, and should send few rows back.
    metric = Metric("euclidean", 2)  # It says which rows count as missing. The pipeline sets it.

    @abstractmethod
    def scan(
        self, task: Callable[[Rows], Result], execution: Execution = SERIAL, step: str = "reading"
    ) -> Generator[Result, None, None]:
        """Yield the task's result for each block's usable rows. It runs where the rows live."""

    @abstractmethod
    def apply(self, task: RowTask, blank: NDArray[Any], execution: Execution) -> Any:
        """Return the task's result for every row: as an array, or lazily if the source is lazy.

        `blank` is the result for no rows.
        """

    @abstractmethod
    def count_seekable_rows(self) -> int | None:
        """Count the rows, or return None if they can only be read in order."""

    @abstractmethod
    def _take(self, indices: Indices, execution: Execution) -> AnyFloats:
        """Return the rows at ascending indices. Only for a source that can seek."""

    def check_features(self, sample: Sample) -> None:  # noqa: B027 - most sources need no check
        """Refuse a feature that the source chose by itself, if the sample casts doubt on it."""

    def take_census(self, execution: Execution) -> Census:
        """Count the rows, which may take a pass over the data."""
        if n_rows := self._n_plain_rows:
            return Census(n_rows, n_rows, Fraction(n_rows))
        return Census.add_up(self.scan(Census.of, execution, "counting"))

    def sample(self, size: int, seed: int, execution: Execution) -> Sample:
        """Draw `size` usable rows, by weight if they have one, or all if there are no more."""
        if n_rows := self._n_plain_rows:
            indices = sample_indices(n_rows, size, seed)
            rows = self._take(indices, execution)
            return Sample(indices, rows, None, n_rows, n_rows, n_rows <= size)
        if not self.is_weighted:
            return self._sample_complete_rows(size, seed, execution)
        sampler = PrioritySampler(size, seed, self.is_remote)
        with closing(self.scan(sampler.nominate, execution, "sampling")) as nominated:
            sample = sampler.choose(nominated)
        if self.is_remote:
            return sample._replace(rows=self._take(sample.indices, execution))
        return sample

    def _sample_complete_rows(self, size: int, seed: int, execution: Execution) -> Sample:
        with closing(self.scan(lambda block: block, execution, "sampling")) as blocks:
            return sample_uniformly(blocks, size, seed)

    @property
    def _select_usable(self) -> Callable[[Rows], Rows]:
        """A function that holds no reference to the data, so that it can go to a Dask worker."""
        return partial(select_usable, skips_missing=self.skips_missing, metric=self.metric)

    @cached_property
    def _n_plain_rows(self) -> int | None:
        """The number of rows, if a sample can be chosen from that alone."""
        return None if self.is_weighted or self.skips_missing else self.count_seekable_rows()
