"""Rows in memory or in a memory map, converted to floats only a piece at a time."""

from collections.abc import Callable, Generator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cure.io.frames import open_rows
from cure.io.matrices import check_not_empty, read_weights
from cure.sample.blocks import join_blocks
from cure.sample.source import Source
from cure.space.metrics import BadRowError, Metric
from cure.space.points import check_tree_size
from cure.space.rows import AnyFloats, Result, Rows, RowTask, warn_of_distances
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Indices, Names

_VALUES_AT_ONCE = 1 << 20


class ArraySource(Source):
    def __init__(self, data: Any, columns: Names | None, skips_missing: bool, weights: Any) -> None:
        self._rows = open_rows(data, columns=columns)
        check_not_empty(len(self._rows))
        if weights is not None:
            self._rows = replace(self._rows, weights=read_weights(weights, len(self._rows)))
        self.n_features, self.feature_names = self._rows.n_features, self._rows.feature_names
        self.skips_missing, self.is_weighted = skips_missing, weights is not None
        self.is_in_memory = not isinstance(data, np.memmap)

    def scan(
        self, task: Callable[[Rows], Result], execution: Execution = SERIAL, step: str = ""
    ) -> Generator[Result, None, None]:
        for block in map(self._rows.cut, self._rows.pieces()):
            yield task(self._select_usable(block))

    def apply(self, task: RowTask, blank: NDArray[Any], execution: Execution) -> Any:
        return task(self._rows, execution)

    def count_seekable_rows(self) -> int:
        return len(self._rows)

    def _take(self, indices: Indices, execution: Execution) -> AnyFloats:
        if len(indices) == len(self._rows):
            return self._rows.read_floats()
        # In pieces, so that Ctrl-C can land between them.
        pieces = np.array_split(indices, 1 + len(indices) * self.n_features // _VALUES_AT_ONCE)
        return join_blocks(map(self._rows.read_floats, pieces), len(indices), self.n_features)


def read_all_rows(data: Any, metric: Metric) -> Floats:
    """Return rows that all have a place in the metric, for functions that do not sample or skip."""
    rows = open_rows(data)
    check_not_empty(len(rows))
    check_tree_size(len(rows))
    values = rows.read()
    try:
        replace(rows, data=values).apply(metric.check)
    except BadRowError as error:
        error.advice = ""  # It names an option that only the estimator has.
        raise
    warn_of_distances(values, np.arange(len(values)), len(values))
    return values
