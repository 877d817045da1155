"""The command's one pass to label a file, which also gathers what the summary shows."""

from collections.abc import Generator
from contextlib import closing
from typing import Any

import numpy as np

from cure.explain.tally import Chosen, choose_rows, count_labels
from cure.io.files import FileSource
from cure.model.fitted import Model
from cure.space.rows import Rows
from cure.support.execution import Execution
from cure.support.types import Labels


class Labeling:
    def __init__(self, model: Model, adds_confidence: bool) -> None:
        self._predictor = model.predictor
        self._prototypes = model.prototypes if adds_confidence else None
        self._highest = np.empty((0, 1))  # The probabilities of the block that was labelled last.
        self.counts = np.zeros(1 + model.n_clusters, np.int64)
        self.chosen: list[Chosen] = []

    def stream(
        self, source: FileSource, execution: Execution
    ) -> Generator[tuple[Labels, Any], None, None]:
        """Yield each block's labels, and any Arrow batch of columns to write before them."""
        with closing(source.stream(self._label, execution)) as blocks:
            for labels, kept in blocks:
                yield labels, self._add_confidence(kept) if self._prototypes else kept

    def _label(self, rows: Rows, execution: Execution) -> Labels:
        labels = self._predictor.label(rows, execution)
        self.counts += count_labels(labels, self._predictor.n_clusters)
        self.chosen.append(choose_rows(rows, labels, self.counts))
        if self._prototypes:
            self._highest = self._predictor.weigh(rows, execution, self._prototypes, only_best=True)
        return labels

    def _add_confidence(self, kept: Any) -> Any:
        """A skipped row gets an empty cell."""
        import pyarrow.compute as pc

        from cure.io.arrow import from_numpy, to_batch

        values = from_numpy(self._highest[:, 0])
        column = pc.if_else(pc.is_nan(values), None, values)
        return to_batch([column]) if kept is None else kept.append_column("", column)
