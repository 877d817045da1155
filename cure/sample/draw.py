"""The first step of a fit: choosing a sample size, and getting a usable sample of that size."""

import math
from functools import partial

import numpy as np

from cure import _core
from cure.io.source import Source
from cure.sample.reservoir import Sample, chernoff_sample_size, expected_count_for, sure_count_from
from cure.settings import Settings
from cure.space.metrics import Metric
from cure.space.points import MAX_ROWS, Points, check_tree_size
from cure.support.execution import Execution
from cure.support.types import Floats, Indices

_BASE_SAMPLE_SIZE = 10_000
_ROWS_PER_CLUSTER = 100
_ROWS_TO_SHOW_A_CLUSTER = 10


def draw_sample(source: Source, settings: Settings, execution: Execution) -> tuple[Sample, Points]:
    """Return a sample with no bad row and at least `n_clusters` distinct ones, and its points."""
    size = _choose_size(source, settings)
    check_tree_size(size)
    sample = source.sample(size, settings.seed, execution)
    if settings.sample_size and sample.n_source_rows < size:
        raise ValueError(f"sample_size={size} is more than the {sample.n_source_rows} rows.")
    if (settings.n_clusters or 1) > len(sample.rows):
        limit = "n_samples" if len(sample.rows) == sample.n_source_rows else "sample_size"
        raise ValueError(
            f"n_clusters={settings.n_clusters} is more than {limit}={len(sample.rows)}."
        )
    try:
        points = Points.from_rows(sample.rows, settings.metric)
    except ValueError:
        _name_first_bad_row(source, settings.metric)
        raise
    if settings.n_clusters and len(points) < settings.n_clusters:
        sample = _add_rare_rows(sample, source, settings.metric, settings.n_clusters)
        points = Points.from_rows(sample.rows, settings.metric)
    if settings.n_partitions > len(points):
        raise ValueError(
            f"n_partitions={settings.n_partitions} is more than the {len(points)} distinct rows "
            "in the sample."
        )
    return sample, points


def _choose_size(source: Source, settings: Settings) -> int:
    """The default never counts the rows, so that a text file needs no pass for that."""
    if settings.samples_all_rows:
        return source.count_rows()
    if settings.sample_size:
        return settings.sample_size.resolve(source.count_rows)
    size = min(MAX_ROWS, max(_BASE_SAMPLE_SIZE, _ROWS_PER_CLUSTER * (settings.n_clusters or 1)))
    if settings.min_cluster_size:
        n_rows = source.count_rows()
        smallest = min(n_rows, settings.min_cluster_size.resolve(source.count_rows))
        fraction = min(1, _ROWS_TO_SHOW_A_CLUSTER / smallest)
        size = max(size, chernoff_sample_size(n_rows, smallest, fraction=fraction))
    return size


def to_sample_rows(cluster_size: int, sample: Sample) -> int:
    """Return how many rows of a cluster of this size the sample all but surely holds."""
    if len(sample.rows) == sample.n_source_rows:
        return cluster_size
    expected = cluster_size * len(sample.rows) / sample.n_source_rows
    return max(1, math.floor(sure_count_from(expected) + 1e-9))


def to_source_rows(count: int, sample: Sample) -> int:
    """Invert `to_sample_rows`."""
    if len(sample.rows) == sample.n_source_rows or count == 1:
        return count
    return math.ceil(expected_count_for(count) * sample.n_source_rows / len(sample.rows))


def _name_first_bad_row(source: Source, metric: Metric) -> None:
    """The first bad row of the sample need not be the first of the data."""
    try:
        for _ in source.scan(partial(_check_block, metric)):
            pass
    except ValueError as error:
        raise error from None


def _check_block(metric: Metric, rows: Floats, first_row: int) -> None:
    metric.check(rows, first_row)


def _add_rare_rows(sample: Sample, source: Source, metric: Metric, count: int) -> Sample:
    """Swap repeated rows of the sample for the first rows of the data that it missed."""
    present = _first_distinct(metric, count, sample.rows)
    indices, rows = sample.indices[present], sample.rows[present]
    for block_indices, block_rows in source.scan(partial(_first_distinct_rows, metric, count)):
        indices, rows = np.append(indices, block_indices), np.concatenate([rows, block_rows])
        distinct = _first_distinct(metric, count, rows)
        indices, rows = indices[distinct], rows[distinct]
        if len(rows) == count:
            break
    else:
        raise ValueError(f"n_clusters={count} is more than the {len(rows)} distinct rows.")
    repeats = np.delete(np.arange(len(sample.rows)), present)[: len(sample.rows) - count]
    indices = np.append(indices, sample.indices[repeats])
    rows, order = np.concatenate([rows, sample.rows[repeats]]), np.argsort(indices)
    return Sample(indices[order], rows[order], sample.n_source_rows)


def _first_distinct(metric: Metric, count: int, rows: Floats, first_row: int = 0) -> Indices:
    return _core.group_rows(metric.check(rows, first_row))[1][:count].astype(np.int64)


def _first_distinct_rows(
    metric: Metric, count: int, rows: Floats, first_row: int
) -> tuple[Indices, Floats]:
    distinct = _first_distinct(metric, count, rows, first_row)
    return first_row + distinct, rows[distinct]
