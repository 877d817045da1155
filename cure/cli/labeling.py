"""The command's one pass to label a file, which also gathers what the summary shows."""

from typing import Any

import numpy as np

from cure.explain.tally import Chosen, choose_rows, count_labels
from cure.model.fitted import Model
from cure.space.rows import Rows
from cure.support.execution import Execution
from cure.support.types import Labels


class Labeling:
    def __init__(self, model: Model, adds_confidence: bool) -> None:
        self._predictor = model.predictor
        self._prototypes = model.prototypes if adds_confidence else None
        self.counts = np.zeros(1 + model.n_clusters, np.int64)
        self.chosen: list[Chosen] = []

    def label(self, rows: Rows, execution: Execution) -> tuple[Labels, Any]:
        """Return a block's labels, and any Arrow batch of columns to write before them."""
        labels = self._predictor.label(rows, execution)
        self.counts += count_labels(labels, self._predictor.n_clusters)
        self.chosen.append(choose_rows(rows, labels, self.counts))
        if not self._prototypes:
            return labels, rows.kept
        import pyarrow.compute as pc

        from cure.io.arrow import from_numpy, to_batch

        highest = self._predictor.weigh(rows, execution, self._prototypes, only_best=True)
        values = from_numpy(highest[:, 0])
        column = pc.if_else(pc.is_nan(values), None, values)  # A skipped row gets an empty cell.
        kept = to_batch([column]) if rows.kept is None else rows.kept.append_column("", column)
        return labels, kept
