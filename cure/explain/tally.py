"""Each cluster's count and mean, from blocks of labelled rows.

The means are those of the rows that `thin` chooses, so they do not depend on where blocks end.
"""

from functools import reduce

import numpy as np

from cure import _core
from cure.io.files import FileSource
from cure.model.predictor import Predictor
from cure.sample.source import Source
from cure.sample.thinning import thin
from cure.space.metrics import Metric
from cure.space.rows import AnyFloats, Rows
from cure.support.execution import Execution
from cure.support.types import Floats, Indices, Labels

_MOST_CLUSTERS_TO_COMPARE = 16  # Up to here, a comparison for each is faster than bincount.

Chosen = tuple[Indices, Labels, AnyFloats]  # Some rows' numbers, labels and values.


def choose_rows(block: Rows, labels: Labels, counts: Indices) -> Chosen:
    """`counts` may be those so far, since `find_means` thins again with the final ones."""
    chosen = thin(block, labels, counts[1:])
    return block.locate(chosen), labels[chosen], block.read_floats(chosen)


def count_labels(labels: Labels, n_clusters: int) -> Indices:
    """The count of -1 comes first."""
    if n_clusters <= _MOST_CLUSTERS_TO_COMPARE:
        return np.array([np.count_nonzero(labels == i) for i in range(-1, n_clusters)])
    return np.bincount(labels + 1, minlength=1 + n_clusters)


def find_means(parts: list[Chosen], counts: Indices, metric: Metric) -> Floats:
    """A cluster with no rows gets NaN."""
    labels, rows = map(np.concatenate, zip(*(_thin(part, counts) for part in parts), strict=True))
    means = np.full((len(counts) - 1, rows.shape[1]), np.nan)
    if len(rows):
        points = metric.embed(rows.astype(float))
        found = metric.project(_core.cluster_means(points, np.ones_like(labels), labels))
        means[np.unique(labels)] = found[np.unique(labels)]
    return means


def _thin(part: Chosen, counts: Indices) -> tuple[Labels, AnyFloats]:
    numbers, labels, rows = part
    chosen = thin(Rows(rows, offsets=numbers), labels, counts[1:])
    return labels[chosen], rows[chosen]


def tally(predictor: Predictor, source: Source, execution: Execution) -> tuple[Indices, Floats]:
    """Return counts and means. Counting comes first, so that few rows leave a Dask worker."""
    if isinstance(source, FileSource):
        for file in source.files:
            file.weights = None  # Or a scan would leave out the rows of weight 0.

    def count(block: Rows) -> Indices:
        counts = count_labels(predictor.label(block), predictor.n_clusters)
        counts[0] += block.n_dropped
        return counts

    def choose(block: Rows) -> Chosen:
        return choose_rows(block, predictor.label(block), counts)

    counts = reduce(np.add, source.scan(count, execution, "counting"))
    chosen = list(source.scan(choose, execution, "averaging"))
    return counts, find_means(chosen, counts, source.metric)
