"""The part of a model that answers for rows. It is all that is sent to a Dask worker."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cure.model.labeling import Labeler
from cure.space.metrics import BadRowError
from cure.space.rows import FloatRows, Rows, RowTask
from cure.support.execution import SERIAL, Execution
from cure.support.types import Labels


@dataclass(frozen=True, eq=False)
class Predictor:
    """Each method is a `RowTask`, and takes a block of any size."""

    labeler: Labeler
    territory: Labeler | None  # With mark_outliers: gives -1 outside the clusters.
    skips_missing: bool

    def label(self, rows: Rows, execution: Execution = SERIAL, first_row: int = 0) -> Labels:
        return self._run(self._label, np.full(1, -1, np.int32), rows, execution, first_row)

    def _label(self, rows: Rows, execution: Execution, first_row: int) -> Labels:
        labels = self.labeler.label(rows, execution, first_row)
        if self.territory:
            outside = self.territory.label(rows, execution, first_row)
            np.bitwise_or(labels, outside, out=labels)  # -1 has every bit set.
        return labels

    def _run(
        self, task: RowTask, skipped: NDArray[Any], rows: Rows, execution: Execution, first_row: int
    ) -> NDArray[Any]:
        """Run the task. If rows with a missing cell are skipped, they get the one row `skipped`."""
        if not self.skips_missing:
            return task(rows, execution, first_row)
        results = skipped.repeat(len(rows), axis=0)

        def run_piece(piece: slice) -> None:
            values = rows.read(piece)
            is_complete = np.ones(len(values), bool)
            is_complete[np.flatnonzero(np.isnan(values)) // rows.n_features] = False
            try:
                found = task(FloatRows(values.compress(is_complete, axis=0)), SERIAL, 0)
            except BadRowError as error:
                row = first_row + piece.start + int(np.flatnonzero(is_complete)[error.row])
                raise error.at_row(row) from None
            results[piece][is_complete] = found

        execution.map(run_piece, rows.pieces())
        return results
