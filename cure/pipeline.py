"""The steps of CURE, as in the paper's overview:

    data -> draw a random sample -> partition it -> partly cluster the partitions
         -> eliminate outliers -> cluster the partial clusters -> label the data

`fit` runs all but the last, which is `Source.label`.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from cure.auto.density import Neighborhoods
from cure.auto.tuning import cluster_sample
from cure.io.opening import open_source
from cure.io.source import Source
from cure.model.fitted import Model
from cure.model.predictor import Predictor
from cure.model.representatives import (
    choose_representatives,
    gather_clusters,
    label_outliers,
    shrunk_representatives,
)
from cure.model.territory import map_territory
from cure.sample.draw import draw_sample, to_sample_rows, to_source_rows
from cure.settings import Settings
from cure.support.execution import Execution
from cure.tree.outlier_phases import size_ranks


def fit(source: Source, settings: Settings, execution: Execution) -> Model:
    # Draw a random sample.
    sample, points = draw_sample(source, settings, execution)
    neighborhoods = Neighborhoods(points, settings.n_clusters or 1, execution)
    minimum = _given_minimum(settings, sample.n_source_rows)

    # Partition it, cluster it and eliminate outliers, once for each choice that "auto" leaves open.
    min_size = minimum and to_sample_rows(minimum, sample)
    cut = cluster_sample(neighborhoods, settings, min_size, execution)
    if cut is None:
        raise ValueError(_explain_too_few_clusters(settings, minimum))

    # Describe the clusters by representatives. Under "auto" the means alone may do better.
    clusters = gather_clusters(points, cut.labels)
    starts = [shrunk_representatives(clusters, replace(settings.rules, shrink=cut.shrink))]
    if settings.shrink is None:
        means = clusters.means if cut.means is None else cut.means
        starts.insert(0, (means, np.arange(len(means), dtype=np.int32)))
    wanted = cut.labels if cut.with_islands is None else cut.with_islands
    labeler = choose_representatives(points, wanted, starts, execution)

    # Number them from the largest down, counting the outliers that join each.
    ranks = size_ranks(label_outliers(points, wanted, labeler, execution), points.weights)
    return Model(
        predictor=Predictor(
            replace(labeler, labels=ranks[labeler.labels]),
            map_territory(neighborhoods, cut.labels) if settings.mark_outliers else None,
            settings.missing == "skip",
        ),
        parameters=settings.parameters,
        feature_names=source.feature_names,
        centers=points.transform.to_rows(clusters.means[np.argsort(ranks)]),
        sample_indices=sample.indices,
        shrink=cut.shrink,
        prune_size=cut.prune_size,
        min_cluster_size=minimum or to_source_rows(cut.min_size, sample),
    )


def label(model: Model, source: Source, execution: Execution) -> Any:
    return source.apply(model.predictor.label, np.empty(0, np.int32), execution)


def open_for(model: Model, data: Any) -> Source:
    """Open new data, with its columns matched to the model's by name where both have names."""
    source = open_source(data, model.feature_names)
    if source.n_features != model.n_features:
        raise ValueError(
            f"X has {source.n_features} features, "
            f"but CURE is expecting {model.n_features} features as input."
        )
    return source


def _given_minimum(settings: Settings, n_rows: int) -> int | None:
    """A sample is held to a lower minimum, so it would let an impossible one pass."""
    if not settings.min_cluster_size:
        return None
    minimum = settings.min_cluster_size.resolve(lambda: n_rows)
    if minimum * (settings.n_clusters or 1) > n_rows:
        raise ValueError(_explain_too_few_clusters(settings, minimum))
    return minimum


def _explain_too_few_clusters(settings: Settings, minimum: int | None) -> str:
    limits = [f"min_cluster_size={minimum}"] if minimum not in (None, 1) else []
    if settings.prune_size:
        limits.append(f"prune_size={settings.prune_size}")
    found = f"Fewer than n_clusters={settings.n_clusters}" if settings.n_clusters else "No"
    return f"{found} clusters are large enough for {' and '.join(limits)}."
