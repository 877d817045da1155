"""How well each cluster comes back when the fit is repeated (Hennig, 2007)."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from cure import pipeline
from cure.io.opening import open_source
from cure.model.fitted import Model, fitted_model
from cure.sample.source import Source
from cure.settings import Parameters, check_parameters
from cure.space.rows import Rows
from cure.support.execution import Execution
from cure.support.types import Floats, Labels

_N_REFITS = 5


def stability(model: Any, X: Any, sample_weight: Any = None) -> Floats:
    """Say for each cluster, from 0 to 1, how well it comes back in refits on part of the rows.

    Each of five seeded refits has the model's parameters. It takes half of the rows, or as many as
    the model's sample if that is fewer.

    Parameters
    ----------
    model : fitted `cure.CURE`
    X, sample_weight : as for `model.fit`

    Returns
    -------
    overlaps : ndarray of shape (n_clusters_,)
        The mean Jaccard overlap with the best match in each refit that drew some of the cluster.
        It is 0 for a cluster that none drew.
    """
    fitted = fitted_model(model)
    source = pipeline.open_for(fitted, X, sample_weight)
    return measure_stability(fitted, source, Execution.from_options(model.n_jobs, model.verbose))


def measure_stability(model: Model, source: Source, execution: Execution) -> Floats:
    parameters = Parameters(**model.parameters)
    settings = check_parameters(parameters)
    sample = source.sample(2 * len(model.sample_indices), settings.seed, execution)
    labels = model.predictor.label(Rows(sample.rows, offsets=sample.indices), execution)
    if len(labels) < (fewest := settings.n_clusters or 1):
        raise ValueError(f"X has {len(labels)} usable rows, and a refit needs {fewest}.")
    rows = open_source(sample.rows, sample_weight=sample.weights)
    parameters.sample_size = max(fewest, math.ceil(len(labels) / 2))
    parameters.n_partitions = min(settings.n_partitions, parameters.sample_size)
    if settings.min_cluster_size:  # As a fraction of the data, it holds for a sample too.
        fraction = settings.min_cluster_size.weigh(sample.total) / sample.total
        parameters.min_cluster_size = min(fraction, 1.0)

    overlaps, n_drawn = np.zeros((2, model.n_clusters))
    for refit in range(1, _N_REFITS + 1):
        reseeded = check_parameters(replace(parameters, random_state=settings.seed + refit))
        try:
            other = pipeline.fit(rows, reseeded, execution)
        except ValueError as error:
            raise ValueError(f"A refit on part of the rows failed: {error}") from error
        assert other.sample
        drawn = labels[other.sample_indices]
        overlaps += _find_best_overlaps(drawn, other.sample.labels, model.n_clusters)
        n_drawn += np.isin(np.arange(model.n_clusters), drawn)
    means: Floats = overlaps / np.maximum(n_drawn, 1)
    return means


def _find_best_overlaps(labels: Labels, others: Labels, n_clusters: int) -> Floats:
    """Return each cluster's highest Jaccard overlap with one of the other clusters."""
    pairs, shared = np.unique([labels, others], axis=1, return_counts=True)
    own, other = pairs + 1
    united = np.bincount(own, shared)[own] + np.bincount(other, shared)[other] - shared
    best = np.zeros(1 + n_clusters)  # The label -1 first.
    np.maximum.at(best, own, np.where(other > 0, shared / united, 0))
    return best[1:]
