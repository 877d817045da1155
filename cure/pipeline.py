"""The steps of CURE, as in the paper's overview:

    data -> draw a random sample -> partition it -> partly cluster the partitions
         -> eliminate outliers -> cluster the partial clusters -> label the data

`fit` runs all but the last, which is `Source.label`.
"""

from dataclasses import replace

import numpy as np

from cure.density import Neighborhoods
from cure.drawing import draw_sample, to_sample_rows, to_source_rows
from cure.execution import Execution
from cure.model import Model
from cure.outliers import size_ranks
from cure.representatives import choose_representatives, gather_clusters, shrunk_representatives
from cure.settings import Settings
from cure.sources.base import Source
from cure.territory import map_territory
from cure.tuning import cluster_sample


def fit(source: Source, settings: Settings, execution: Execution) -> Model:
    # Draw a random sample.
    sample, points = draw_sample(source, settings, execution)
    neighborhoods = Neighborhoods(points, settings.n_clusters or 1, execution)
    minimum = None
    if settings.min_cluster_size:
        minimum = settings.min_cluster_size.resolve(lambda: sample.n_source_rows)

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
    labeler = choose_representatives(points, cut.labels, starts, execution)

    ranks = size_ranks(cut.labels, points.weights)
    return Model(
        labeler=replace(labeler, labels=ranks[labeler.labels]),
        territory=map_territory(neighborhoods, cut.labels) if settings.mark_outliers else None,
        parameters=settings.parameters,
        feature_names=source.feature_names,
        centers=settings.metric.project(clusters.means[np.argsort(ranks)] / points.scale),
        sample_indices=sample.indices,
        shrink=cut.shrink,
        prune_size=cut.prune_size,
        min_cluster_size=minimum or to_source_rows(cut.min_size, sample),
    )


def _explain_too_few_clusters(settings: Settings, minimum: int | None) -> str:
    given = {"min_cluster_size": minimum != 1 and minimum, "prune_size": settings.prune_size}
    limits = " and ".join(f"{name}={value}" for name, value in given.items() if value)
    found = f"Fewer than n_clusters={settings.n_clusters}" if settings.n_clusters else "No"
    return f"{found} clusters are large enough for {limits}."
