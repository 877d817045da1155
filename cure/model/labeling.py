"""The last step: giving any number of rows the label of their nearest representative."""

import math
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from cure import _core
from cure.space.rows import Rows
from cure.space.transform import Transform
from cure.support.execution import Execution
from cure.support.types import Floats, Labels

_FEWEST_ROWS_FOR_A_GRID = 8192
_PROBE_ROWS = 512
_ROWS_PER_CELL = 20  # A finer grid costs more to fill than it saves in searches.
_MOST_CELLS = 1 << 18  # More would not stay in the cache.


@dataclass(frozen=True, eq=False)
class Labeler:
    """Labelled points. A row takes the label of the nearest; of equally near ones, the first."""

    transform: Transform
    points: Floats
    labels: Labels
    reaches: Floats | None = None  # A row beyond its nearest point's reach gets -1.

    def __reduce__(self) -> tuple[type["Labeler"], tuple[object, ...]]:
        return Labeler, tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def _search(self) -> _core.Labeling:
        index = _core.Index(self.points, self.transform.p)
        return _core.Labeling(index, self.transform.factor, self.labels, self.reaches)

    def label(self, rows: Rows, execution: Execution, first_row: int = 0) -> Labels:
        """Label the rows. Errors count them from `first_row`."""
        labels = np.empty(len(rows), np.int32)
        search, grid = self._search, self._survey(rows)

        def label_piece(piece: slice) -> int:
            values, start = rows.read(piece), first_row + piece.start
            n_labeled = search.label(self.transform.embed(values, start), labels[piece], grid)
            if n_labeled < len(values):
                self.transform.metric.reject(values, n_labeled, start)
            return n_labeled

        pieces = rows.pieces(execution.count_shares(len(rows) * rows.n_features))
        with (
            execution.progress("labelling", len(rows), "rows") as add_progress,
            execution.results(label_piece, pieces) as counts,
        ):
            for count in counts:
                add_progress(count)
        return labels

    def _survey(self, rows: Rows) -> _core.Grid | None:
        """Lay a grid over the bulk of the rows, so that only those near a border need a search."""
        n_features = self.points.shape[1]
        if n_features > _core.MAX_GRID_FEATURES or len(rows) < _FEWEST_ROWS_FOR_A_GRID:
            return None
        try:
            probe = self.transform.check(
                rows.read(np.arange(0, len(rows), len(rows) // _PROBE_ROWS))
            )
        except ValueError:
            return None  # Labelling will name the first bad row.
        with np.errstate(all="ignore"):
            low, high = np.sort(probe, axis=0)[[1, -2]] * self.transform.factor
            width = 1.25 * (high - low).max()
            origin = (low + high - width) / 2
        if not (2.0**-370 < width < 2.0**488 and abs(origin).max() < 2.0**488):
            return None
        n_cells = min(len(rows) / _ROWS_PER_CELL, _MOST_CELLS)
        cells_per_side = 1 << math.ceil(math.log2(n_cells) / n_features)
        return self._search.survey(origin, width, cells_per_side)
