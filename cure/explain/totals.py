"""Each cluster's count and mean, added up as blocks of rows stream past."""

from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from cure import _core
from cure.io.files import FileSource
from cure.model.predictor import Predictor
from cure.sample.source import Source
from cure.space.metrics import Metric
from cure.space.rows import Rows
from cure.support.execution import Execution
from cure.support.types import Floats, Indices, Labels

_MOST_CLUSTERS_TO_COMPARE = 16  # Up to here, a comparison for each is faster than bincount.


@dataclass
class Totals:
    counts: Indices  # The label -1 first.
    means: Floats | None = None  # Of the rows as the metric embeds them. None if not taken.

    @classmethod
    def of_labels(cls, labels: Labels, n_clusters: int) -> Self:
        if n_clusters <= _MOST_CLUSTERS_TO_COMPARE:
            return cls(np.array([np.count_nonzero(labels == i) for i in range(-1, n_clusters)]))
        return cls(np.bincount(labels + 1, minlength=1 + n_clusters))

    def take_means(self, rows: Rows, labels: Labels, metric: Metric) -> None:
        """`rows` and `labels` are those that were counted."""
        if (is_labelled := labels >= 0).any():
            points, labels = rows.select(is_labelled).apply(metric.embed), labels[is_labelled]
            means = _core.cluster_means(points, np.ones_like(labels), labels)
            self.means = np.pad(means, [(0, len(self.counts) - 1 - len(means)), (0, 0)])

    def add(self, other: "Totals") -> None:
        self.counts = self.counts + other.counts
        if self.means is None:
            self.means = other.means
        elif other.means is not None:
            shares = other.counts[1:] / np.maximum(self.counts[1:], 1)
            self.means = self.means + shares[:, None] * (other.means - self.means)


def add_up(predictor: Predictor, source: Source, execution: Execution) -> Totals:
    """Label all rows of a source, and count each once."""
    if isinstance(source, FileSource):
        for file in source.files:
            file.weights = None  # Or the scan would leave out the rows of weight 0.
    with closing(source.scan(partial(_label_block, predictor), execution, "labelling")) as parts:
        totals = next(parts)
        for part in parts:
            totals.add(part)
    return totals


def _label_block(predictor: Predictor, rows: Rows) -> Totals:
    labels = predictor.label(rows)
    totals = Totals.of_labels(labels, predictor.n_clusters)
    totals.take_means(rows, labels, predictor.labeler.transform.metric)
    totals.counts[0] += rows.n_dropped
    return totals
