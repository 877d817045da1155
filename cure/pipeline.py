"""The steps of CURE, as in the paper's overview:

    data -> draw a random sample -> partition it -> partly cluster the partitions
         -> eliminate outliers -> cluster the partial clusters -> label the data

`fit` runs all but the last, which is `Source.label`.
"""

from dataclasses import replace

from cure.drawing import draw_sample, to_sample_rows, to_source_rows
from cure.execution import Execution
from cure.model import Model
from cure.outliers import rank_by_size
from cure.representatives import build_labeler, gather_clusters, shrunk_representatives
from cure.settings import Settings
from cure.sources.base import Source
from cure.territory import map_territory
from cure.tuning import cluster_sample


def fit(source: Source, settings: Settings, execution: Execution) -> Model:
    sample, points = draw_sample(source, settings, execution)

    given_minimum = None
    if settings.min_cluster_size:
        given_minimum = settings.min_cluster_size.resolve(lambda: sample.n_source_rows)
    min_size = given_minimum and to_sample_rows(given_minimum, sample)
    chosen = cluster_sample(points, settings, min_size, execution)
    labels = rank_by_size(chosen.labels, points.weights)

    clusters = gather_clusters(points, labels)
    shrunk = shrunk_representatives(clusters, replace(settings.rules, shrink=chosen.shrink))
    return Model(
        labeler=build_labeler(points, labels, shrunk, execution),
        territory=map_territory(points, labels, execution) if settings.mark_outliers else None,
        parameters=settings.parameters,
        feature_names=source.feature_names,
        centers=settings.metric.project(clusters.means / points.scale),
        sample_indices=sample.indices,
        shrink=chosen.shrink,
        prune_size=chosen.prune_size,
        min_cluster_size=given_minimum or to_source_rows(chosen.min_size, sample),
    )
