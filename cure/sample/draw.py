"""The first step of a fit: choosing a sample size, and getting a usable sample of that size."""

import math
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial

import numpy as np

from cure import _core
from cure.sample.blocks import Census, Sample
from cure.sample.chernoff import chernoff_sample_size, expected_count_for, sure_count_from
from cure.sample.memory import check_memory
from cure.sample.source import Source
from cure.settings import Settings
from cure.space.metrics import Metric
from cure.space.points import MAX_ROWS, Points, check_tree_size
from cure.space.rows import Rows, warn_of_distances
from cure.support.execution import Execution
from cure.support.types import Floats, Indices

FIRST_SAMPLE_SIZE = 10_000  # The paper's algorithm stops here, and so may the default.
_FULL_SAMPLE_SIZE = 100_000
_MOST_SAMPLE_VALUES = 1 << 27  # 1 GiB as float64.
_FEWEST_WIDE_ROWS = 1000
_ROWS_PER_CLUSTER = 100
_ROWS_TO_SHOW_A_CLUSTER = 10


def draw_sample(source: Source, settings: Settings, execution: Execution) -> Sample:
    size = _choose_size(settings, source.n_features, cache(partial(source.take_census, execution)))
    check_tree_size(size)
    if (settings.samples_all_rows or settings.sample_size) and not source.is_in_memory:
        n_rows = min(size, source.count_seekable_rows() or size)
        check_memory(n_rows, source.n_features, settings, execution, is_loaded=False)
    sample = source.sample(max(1, size), settings.seed, execution)
    _check_size(sample, size, source, settings)
    source.check_features(sample)
    warn_of_distances(sample.rows, sample.indices, sample.n_source_rows)
    return sample


def find_points(
    sample: Sample, source: Source, settings: Settings, execution: Execution
) -> tuple[Sample, Points]:
    """Return a sample with no bad row and at least `n_clusters` distinct ones, and its points."""
    check_memory(len(sample.rows), source.n_features, settings, execution, is_loaded=True)
    try:
        points = to_points(sample, settings, execution)
    except ValueError:
        _name_first_bad_row(source, settings.metric)
        raise
    if settings.n_clusters and len(points) < settings.n_clusters:
        sample = _add_rare_rows(sample, source, settings.metric, settings.n_clusters)
        points = to_points(sample, settings, execution)
    if settings.n_partitions > len(points):
        raise ValueError(
            f"n_partitions={settings.n_partitions} is more than the {len(points)} distinct rows "
            "in the sample."
        )
    return sample, points


def to_points(sample: Sample, settings: Settings, execution: Execution) -> Points:
    metric, standardizes = settings.metric, settings.standardizes
    return Points.from_rows(sample.rows, metric, sample.weights, standardizes, execution)


def to_sample_rows(cluster_size: float, sample: Sample) -> float:
    """Return how much of a cluster of this weight the sample all but surely holds."""
    if sample.is_whole:
        return cluster_size
    expected = cluster_size * _weigh(sample) / sample.total
    return max(1, math.floor(sure_count_from(expected) + 1e-9))


def to_source_rows(count: int, sample: Sample) -> int:
    """Invert `to_sample_rows`."""
    if sample.is_whole or count == 1:
        return count
    return math.ceil(expected_count_for(count) * sample.total / _weigh(sample))


def _weigh(sample: Sample) -> float:
    return len(sample.rows) if sample.weights is None else math.fsum(sample.weights.tolist())


def _choose_size(settings: Settings, n_features: int, census: Callable[[], Census]) -> int:
    """`census` may cost a pass over the data, so the default size does not call it."""
    if settings.samples_all_rows:
        return census().n_usable
    if settings.sample_size:
        return settings.sample_size.resolve(lambda: census().n_usable)
    size = _FULL_SAMPLE_SIZE if settings.shrink is None else FIRST_SAMPLE_SIZE
    size = min(size, max(_FEWEST_WIDE_ROWS, _MOST_SAMPLE_VALUES // n_features))
    size = min(MAX_ROWS, max(size, _ROWS_PER_CLUSTER * (settings.n_clusters or 1)))
    if settings.min_cluster_size and (n_rows := census().n_usable):
        total = census().total
        weight = min(total, settings.min_cluster_size.weigh(total))
        smallest = max(1, round(weight / total * n_rows))  # In rows of the mean weight.
        fraction = min(1, _ROWS_TO_SHOW_A_CLUSTER / smallest)
        size = max(size, chernoff_sample_size(n_rows, smallest, fraction=fraction))
    return size


def _check_size(sample: Sample, size: int, source: Source, settings: Settings) -> None:
    n_rows = len(sample.rows)
    if not n_rows:
        faults = ["a weight of zero"] * source.is_weighted
        faults += ["a missing cell"] * source.skips_missing
        raise ValueError(f"There is nothing to cluster: every row has {' or '.join(faults)}.")
    if settings.sample_size and n_rows < size:
        usable = "usable " * (n_rows < sample.n_source_rows)
        raise ValueError(f"sample_size={size} is more than the {n_rows} {usable}rows.")
    if (settings.n_clusters or 1) > n_rows:
        limit = "n_samples" if sample.is_whole else "sample_size"
        raise ValueError(f"n_clusters={settings.n_clusters} is more than {limit}={n_rows}.")


def _name_first_bad_row(source: Source, metric: Metric) -> None:
    """The first bad row of the sample need not be the first of the data."""
    try:
        list(source.scan(lambda block: len(block.apply(metric.check))))  # Send no points back.
    except ValueError as error:
        raise error from None


def _add_rare_rows(sample: Sample, source: Source, metric: Metric, count: int) -> Sample:
    """Swap repeated rows of the sample for the first rows of the data that it missed."""
    sampled = Rows(sample.rows).read()
    present = _first_distinct(metric.check(sampled), count)
    indices, rows = sample.indices[present], sampled[present]
    with closing(source.scan(partial(_read_first_distinct, metric, count))) as blocks:
        for block_indices, block_rows in blocks:
            indices, rows = np.append(indices, block_indices), np.concatenate([rows, block_rows])
            distinct = _first_distinct(metric.check(rows), count)
            indices, rows = indices[distinct], rows[distinct]
            if len(rows) == count:
                break
        else:
            raise ValueError(f"n_clusters={count} is more than the {len(rows)} distinct rows.")
    weights = np.ones(len(sample.rows)) if sample.weights is None else sample.weights
    repeats = np.delete(np.arange(len(sample.rows)), present)
    repeats = repeats[np.argsort(-weights[repeats], kind="stable")[: len(sample.rows) - count]]
    indices = np.append(indices, sample.indices[repeats])
    weights = np.concatenate([weights[present], np.ones(count - len(present)), weights[repeats]])
    order = np.argsort(indices)
    return sample._replace(
        indices=indices[order],
        rows=np.concatenate([rows, sample.rows[repeats]])[order],
        weights=None if sample.weights is None else weights[order],
    )


def _first_distinct(points: Floats, count: int) -> Indices:
    firsts = _core.group_rows(points)[1] if len(points) else np.empty(0)
    return firsts[:count].astype(np.int64)


def _read_first_distinct(metric: Metric, count: int, block: Rows) -> tuple[Indices, Floats]:
    firsts = _first_distinct(block.apply(metric.check), count)
    return block.locate(firsts), block.read(firsts)
