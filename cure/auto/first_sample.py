"""Trying 10,000 rows of the automatic sample first, which are enough for clear clusters."""

import numpy as np

from cure.model.labeling import Labeler
from cure.sample.blocks import Sample
from cure.sample.draw import FIRST_SAMPLE_SIZE
from cure.settings import Settings
from cure.space.rows import Rows
from cure.support.execution import Execution
from cure.support.types import Floats

_LEAST_SAVING = 5  # Times the rows. Otherwise a first try that fails costs more than it may save.
_LEAST_CLUSTER_ROWS = 100
_FAR = 1.5  # Times the distance to a representative that 99.8% of the rows stay within.
_FEWEST_FAR_ROWS = 10


def take_first_sample(sample: Sample, settings: Settings) -> Sample | None:
    """Return a random part of the sample, or None if the fit must or may as well use all of it."""
    is_automatic = not (settings.sample_size or settings.samples_all_rows)
    needs_every_row = settings.min_cluster_size or sample.weights is not None
    is_crowded = (settings.n_clusters or 1) * _LEAST_CLUSTER_ROWS > FIRST_SAMPLE_SIZE
    is_small = len(sample.rows) < _LEAST_SAVING * FIRST_SAMPLE_SIZE
    if not is_automatic or needs_every_row or is_crowded or is_small:
        return None
    rng = np.random.default_rng(settings.seed)
    chosen = np.sort(rng.choice(len(sample.rows), FIRST_SAMPLE_SIZE, replace=False, shuffle=False))
    rows = sample.rows.take(chosen, axis=0)
    return sample._replace(indices=sample.indices[chosen], rows=rows, is_whole=False)


def covers_sample(labeler: Labeler, sizes: Floats, sample: Sample, execution: Execution) -> bool:
    """Say whether the clusters, of these sizes, are large and the sample's rows lie among them."""
    if sizes.min() < _LEAST_CLUSTER_ROWS:
        return False
    distances = labeler.measure_nearest(Rows(sample.rows), execution)
    is_far = distances > _FAR * np.quantile(distances, 0.998)
    return bool(np.count_nonzero(is_far) < _FEWEST_FAR_ROWS)
