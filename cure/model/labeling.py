"""The last step: giving any number of rows the label of their nearest representative."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from cure import _core
from cure.space.metrics import Cosine
from cure.space.rows import Rows
from cure.space.searches import Search, choose_search, query, query_nearest
from cure.space.transform import Transform
from cure.support.execution import Execution
from cure.support.pickling import PickledAsFields
from cure.support.types import Floats, Labels

_FEWEST_ROWS_FOR_A_GRID = 8192
_PROBE_ROWS = 512
_ROWS_PER_CELL = 20  # A finer grid costs more to fill than it saves in searches.
_MOST_CELLS = 1 << 18  # More would not stay in the cache.


@dataclass(frozen=True, eq=False)
class Labeler(PickledAsFields):
    """Labelled points. A row takes the label of the nearest; of equally near ones, the first."""

    transform: Transform
    points: Floats
    labels: Labels
    reaches: Floats | None = None  # A row beyond its nearest point's reach gets -1.
    n_added: int = 0  # The first so many points are sampled rows, added to the representatives.

    @cached_property
    def _search(self) -> Search:
        return choose_search(self.points, self.transform.p)

    @cached_property
    def _labeling(self) -> _core.Labeling:
        return _core.Labeling(self.transform.factor, self.labels, self.reaches)

    @cached_property
    def _search_by_cluster(self) -> list[Search]:
        return search_each_cluster(self.points, self.labels, self.transform.p)

    @cached_property
    def _last_grid(self) -> deque[tuple[Floats, float, float, _core.Grid]]:
        """Its origin, width and cells' width. The next block of a file can usually use it too."""
        return deque(maxlen=1)

    def label(self, rows: Rows, execution: Execution) -> Labels:
        labels = np.empty(len(rows), np.int32)
        search, labeling, transform = self._search, self._labeling, self.transform
        grid = self._survey(search, rows) if isinstance(search, _core.KdTree) else None

        def label_piece(piece: slice) -> None:
            found = labels[piece]
            if isinstance(search, _core.KdTree):
                embedded = rows.apply(transform.embed, piece)
                count = search.label(labeling, embedded, found, grid)
            elif transform.divisors is None:  # A scan needs no float64 copy, even for cosine.
                is_cosine = isinstance(transform.metric, Cosine)
                count = search.label(labeling, rows.read_floats(piece), found, is_cosine)
            else:
                count = search.label(labeling, rows.apply(transform.embed, piece), found)
            if count < len(found):
                rows.apply(partial(transform.metric.reject, row=count), piece)

        for_each_piece("labelling", label_piece, rows, execution)
        return labels

    def measure(self, rows: Rows, execution: Execution) -> Floats:
        """Return each row's distance to the nearest point of each label, in the user's units."""
        searches = self._search_by_cluster
        distances = np.empty((len(rows), len(searches)))

        def measure_piece(piece: slice) -> None:
            queries = rows.apply(self.transform.to_points, piece)
            for label, search in enumerate(searches):
                gaps = query(search, queries).gaps[:, 0]
                distances[piece, label] = self.transform.to_distances(gaps)

        for_each_piece("measuring", measure_piece, rows, execution)
        return distances

    def measure_nearest(self, rows: Rows, execution: Execution) -> Floats:
        """Return each row's distance to the nearest point, in the points' units."""

        def measure_piece(piece: slice) -> Floats:
            queries = rows.apply(self.transform.to_points, piece)
            return query_nearest(self._search, self.transform.p, queries)[1]

        pieces = rows.pieces(execution.count_shares(len(rows) * rows.n_features))
        return np.concatenate(execution.map(measure_piece, pieces))

    def _survey(self, tree: _core.KdTree, rows: Rows) -> _core.Grid | None:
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
        for old_origin, old_width, cell_width, grid in self._last_grid.copy():
            is_covered = (old_origin <= low).all() and (high <= old_origin + old_width).all()
            if is_covered and cell_width <= 1.5 * width / cells_per_side:
                return grid
        grid = tree.survey(self._labeling, origin, width, cells_per_side)
        self._last_grid.append((origin, width, width / cells_per_side, grid))
        return grid


def search_each_cluster(points: Floats, labels: Labels, p: float) -> list[Search]:
    ends = np.bincount(labels + 1).cumsum()
    clusters = np.split(points[np.argsort(labels)], ends)[1:-1]  # Leaves out -1.
    return [choose_search(members, p) for members in clusters]


def for_each_piece(
    step: str, task: Callable[[slice], None], rows: Rows, execution: Execution, at_least: int = 1
) -> None:
    pieces = rows.pieces(max(at_least, execution.count_shares(len(rows) * rows.n_features)))
    with (
        execution.progress(step, len(rows), "rows") as add_progress,
        execution.results(task, pieces) as results,
    ):
        for piece, _ in zip(pieces, results, strict=True):
            add_progress(piece.stop - piece.start)
