"""For `mark_outliers`: the region that the clusters cover.

Each dense sample point of a cluster has a reach. A row is an outlier if it lies beyond the reach
of the dense point nearest to it. Density is judged within each cluster, so a loose cluster beside
a tight one keeps its rows.
"""

import numpy as np

from cure.auto.density import Neighborhoods
from cure.model.labeling import Labeler
from cure.support.types import Labels

_REACH = 1.25  # Times the radius of the point's neighbourhood, or the usual one if that is more.


def map_territory(neighborhoods: Neighborhoods, labels: Labels) -> Labeler:
    """Return a labeler that gives 0 inside the clusters and -1 outside."""
    points = neighborhoods.points
    is_dense, reaches = labels >= 0, np.zeros(len(points))
    if len(points) > 1:
        is_dense &= ~neighborhoods.find_sparse(labels)
        local = np.minimum(neighborhoods.radii, neighborhoods.radii_around)
        reaches = _REACH * np.maximum(local, neighborhoods.usual_radii(labels))
    inside = np.zeros(np.count_nonzero(is_dense), np.int32)
    return Labeler(points.transform, points.coordinates[is_dense], inside, reaches[is_dense])
