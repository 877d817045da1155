"""The steps of CURE, as in the paper's overview:

    data -> draw a random sample -> partition it -> partly cluster the partitions
         -> eliminate outliers -> cluster the partial clusters -> label the data

`fit` runs all but the last, which is `label`. The steps in the middle come in three forms:

    a given shrink    tree/paper.py        the paper's own, with sizes from auto/outlier_sizes.py
    the default       auto/hierarchy.py    level after level, over a neighbour graph
    a threshold       auto/thresholds.py   chains of near rows, or the paper's with a given shrink
"""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from cure.auto.first_sample import covers_sample, take_first_sample
from cure.auto.hierarchy import cluster_by_levels
from cure.auto.outlier_sizes import cluster_as_in_the_paper
from cure.auto.thresholds import cluster_within
from cure.io.opening import open_source
from cure.model.fitted import Model, SampleSummary
from cure.model.outlier_scores import OutlierScorer
from cure.model.predictor import Predictor
from cure.model.prototypes import Members
from cure.model.representatives import choose_representatives
from cure.sample.blocks import Sample
from cure.sample.draw import draw_sample, find_points, to_points, to_sample_rows, to_source_rows
from cure.sample.source import Source
from cure.settings import Settings
from cure.space.points import Points
from cure.space.rows import Rows
from cure.space.statistics import measure_deviations
from cure.support.execution import Execution
from cure.support.types import Floats, Labels
from cure.tree.clustering import Clustering, TooFewClustersError, merge_rows
from cure.tree.labels import cluster_means, cluster_sizes, set_aside

_VALUES_FOR_DEVIATIONS = 1 << 19  # They are only shown, so some rows of a large sample will do.


def fit(source: Source, settings: Settings, execution: Execution) -> Model:
    settings.metric.check_names(source.feature_names)
    source.metric = settings.metric

    # Draw a random sample. The default stops at a part of it, if more would change nothing.
    drawn = draw_sample(source, settings, execution)
    if first := take_first_sample(drawn, settings):
        with suppress(ValueError):  # The whole sample either mends the fault or reports it.
            if model := _fit_first_sample(first, drawn, settings, execution):
                return replace(model, feature_names=source.feature_names)
    sample, points = find_points(drawn, source, settings, execution)

    # Partition it, partly cluster it, eliminate outliers, and cluster the partial clusters.
    clustering = _cluster(sample, points, settings, execution)

    # Describe the clusters by representatives, which label all rows, sampled or not.
    model = _describe(sample, points, clustering, settings, execution)
    return replace(model, feature_names=source.feature_names)


def _fit_first_sample(
    first: Sample, drawn: Sample, settings: Settings, execution: Execution
) -> Model | None:
    points = to_points(first, settings, execution)
    if len(points) < max(settings.n_partitions, settings.n_clusters or 1):
        return None
    clustering = _cluster(first, points, settings, execution)
    if not clustering.is_clear:
        return None
    model = _describe(first, points, clustering, settings, execution)
    sizes = cluster_sizes(clustering.labels, points.weights)
    return model if covers_sample(model.predictor.labeler, sizes, drawn, execution) else None


def _describe(
    sample: Sample, points: Points, clustering: Clustering, settings: Settings, execution: Execution
) -> Model:
    labeler, labels = choose_representatives(
        points, clustering, sample.fraction, settings, execution
    )
    merges = clustering.merges(labels) if callable(clustering.merges) else clustering.merges
    linkage = merge_rows(points, merges, is_balanced=settings.shrink is None)
    scorer = None
    if settings.mark_outliers and clustering.threshold is None:
        members = set_aside(labels, clustering.labels < 0)
        scorer = OutlierScorer.fit(points, members, clustering.graph_fit, execution)
        labels[points.of_row[scorer.marks(Rows(sample.rows), execution)]] = -1

    return Model(
        predictor=Predictor(labeler, scorer, settings.missing == "skip"),
        parameters=settings.parameters,
        feature_names=None,
        centers=points.transform.to_rows(cluster_means(points, labels)),
        sample_indices=sample.indices,
        sample=_summarize(sample, points, clustering, labels, linkage),
        typical=Members.of(points, labels, sample.indices),
        suggested_n_clusters=clustering.suggestions,
        shrink=float(clustering.shrink),
        prune_size=clustering.prune_size,
        min_cluster_size=_find_minimum(sample, points, clustering, settings),
    )


def label(model: Model, source: Source, execution: Execution) -> Any:
    return source.apply(model.predictor.label, np.empty(0, np.int32), execution)


def label_fitted(model: Model, source: Source, execution: Execution) -> Any:
    """Label the data of the fit. If all of it was sampled, that has been done."""
    if (
        model.sample
        and source.is_in_memory
        and source.count_seekable_rows() == len(model.sample.labels)
    ):
        return model.sample.labels.copy()
    return label(model, source, execution)


def open_for(model: Model, data: Any, sample_weight: Any = None) -> Source:
    """Open new data, with its columns matched to the model's by name where both have names."""
    missing = model.parameters["missing"]
    source = open_source(data, model.feature_names, missing=missing, sample_weight=sample_weight)
    source.metric = model.transform.metric
    if source.n_features != model.n_features:
        raise ValueError(
            f"X has {source.n_features} features, "
            f"but CURE is expecting {model.n_features} features as input."
        )
    return source


def _cluster(
    sample: Sample, points: Points, settings: Settings, execution: Execution
) -> Clustering:
    cluster = cluster_by_levels if settings.shrink is None else cluster_as_in_the_paper
    if settings.distance_threshold is not None:
        cluster = cluster_within
    given = settings.min_cluster_size
    minimum = given.weigh(sample.total) if given else None
    try:
        # A sample is held to a lower minimum, so it would let an impossible one pass.
        if minimum and minimum * (settings.n_clusters or 1) > sample.total:
            raise TooFewClustersError
        min_size = minimum and to_sample_rows(minimum, sample) * points.per_weight
        return cluster(points, settings, min_size, execution)
    except TooFewClustersError:
        raise ValueError(_explain_too_few_clusters(settings, minimum)) from None


def _find_minimum(
    sample: Sample, points: Points, clustering: Clustering, settings: Settings
) -> int:
    """Return the clusters' minimum size, in rows of the whole data."""
    if settings.min_cluster_size:
        return math.ceil(settings.min_cluster_size.weigh(sample.total))
    return to_source_rows(max(1, math.floor(clustering.min_size / points.per_weight)), sample)


def _explain_too_few_clusters(settings: Settings, minimum: float | None) -> str:
    limits = [f"min_cluster_size={minimum:.15g}"] if minimum else []
    if settings.prune_size:
        limits.append(f"prune_size={settings.prune_size}")
    if settings.mark_outliers and settings.distance_threshold is not None:
        limits.append("mark_outliers, which under a threshold needs two rows")
    found = f"Fewer than n_clusters={settings.n_clusters}" if settings.n_clusters else "No"
    return f"{found} clusters are large enough for {' and '.join(limits)}."


def _summarize(
    sample: Sample, points: Points, clustering: Clustering, labels: Labels, linkage: Floats
) -> SampleSummary:
    some = slice(None, None, 1 + sample.rows.size // _VALUES_FOR_DEVIATIONS)
    weights = np.ones(len(sample.rows)) if sample.weights is None else sample.weights
    return SampleSummary(
        linkage=linkage,
        labels=labels[points.of_row],
        deviations=measure_deviations(sample.rows[some].astype(float), weights[some]),
        phases=clustering.phases[points.of_row],
    )
