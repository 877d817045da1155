"""The part of a model that labels and scores rows. It is all that is sent to a Dask worker."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cure.model.labeling import Labeler, for_each_piece
from cure.model.outlier_scores import OutlierScorer
from cure.model.prototypes import Prototypes
from cure.space.rows import Rows, RowTask
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Labels

_ROWS_TO_WEIGH = 8192  # At once, so that their probabilities stay in the cache.
_MOST_PROBABILITIES = 1 << 23  # At once, however many clusters there are.


@dataclass(frozen=True, eq=False)
class Predictor:
    """Its methods serve as `RowTask`s, and take a block of any size."""

    labeler: Labeler
    scorer: OutlierScorer | None  # With mark_outliers, unless a threshold does the marking.
    skips_missing: bool

    @cached_property
    def n_clusters(self) -> int:
        return int(self.labeler.labels.max()) + 1

    def label(self, rows: Rows, execution: Execution = SERIAL) -> Labels:
        return self._run(self._label, np.full(1, -1, np.int32), rows, execution)

    def score(self, rows: Rows, execution: Execution) -> Floats:
        scorer = self.scorer or self._score_by_threshold()
        return self._run(scorer.score, np.full(1, np.nan), rows, execution)

    def measure(self, rows: Rows, execution: Execution) -> Floats:
        """Give each row's distance to each cluster's nearest representative."""
        unknown = np.full((1, self.n_clusters), np.nan)
        return self._run(self.labeler.measure, unknown, rows, execution)

    def weigh(
        self, rows: Rows, execution: Execution, prototypes: Prototypes, only_best: bool = False
    ) -> Floats:
        """Give each row's probabilities, or only the highest."""
        unknown = np.full((1, 1 if only_best else self.n_clusters), np.nan)
        return self._run(partial(self._weigh, prototypes, only_best), unknown, rows, execution)

    def _weigh(
        self, prototypes: Prototypes, only_best: bool, rows: Rows, execution: Execution
    ) -> Floats:
        labels = self.labeler.label(rows, execution)
        results = np.empty((len(rows), 1 if only_best else self.n_clusters))

        def weigh_piece(piece: slice) -> None:
            queries = rows.apply(self.labeler.transform.to_points, piece)
            found = prototypes.weigh(queries, labels[piece])
            results[piece] = found.max(axis=1, keepdims=True) if only_best else found

        piece_size = min(_ROWS_TO_WEIGH, 1 + _MOST_PROBABILITIES // self.n_clusters)
        for_each_piece("weighing", weigh_piece, rows, execution, 1 + len(rows) // piece_size)
        return results

    def _label(self, rows: Rows, execution: Execution) -> Labels:
        labels = self.labeler.label(rows, execution)
        if self.scorer:
            labels[self.scorer.marks(rows, execution)] = -1
        return labels

    def _score_by_threshold(self) -> OutlierScorer:
        labeler = self.labeler
        assert labeler.reaches is not None
        own_scores = np.where(labeler.labels < 0, -np.inf, 0)
        reaches = labeler.reaches.clip(np.finfo(float).smallest_subnormal)
        return OutlierScorer(labeler.transform, labeler.points, reaches, own_scores)

    def _run(
        self, task: RowTask, skipped: NDArray[Any], rows: Rows, execution: Execution
    ) -> NDArray[Any]:
        """Run the task. If rows with a missing cell are skipped, they get the one row `skipped`."""
        if not self.skips_missing:
            return task(rows, execution)
        results = skipped.repeat(len(rows), axis=0)

        def run_piece(piece: slice) -> None:
            block = rows.cut(piece)
            is_complete = self.labeler.transform.metric.find_complete(block.read_floats())
            results[piece][is_complete] = task(block.select(is_complete), SERIAL)

        execution.map(run_piece, rows.pieces())
        return results
