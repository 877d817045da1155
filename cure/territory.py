"""For `mark_outliers`: the region that the clusters cover."""

import numpy as np

from cure.arrays import Labels
from cure.execution import Execution
from cure.labeling import Labeler
from cure.neighbors import find_neighbors
from cure.points import Points


def map_territory(points: Points, labels: Labels, execution: Execution) -> Labeler:
    """Return a labeler that gives 0 inside the clusters and -1 outside."""
    coordinates = points.coordinates
    _, distances = find_neighbors(
        coordinates, coordinates, min(6, len(points)), points.metric.p, execution
    )
    dense = labels >= 0
    return Labeler(
        points.metric,
        points.scale,
        coordinates[dense],
        np.zeros(dense.sum(), np.int32),
        2 * distances[dense, -1],
    )
