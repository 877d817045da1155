"""What slabs and groups have in common."""

import math
from typing import NamedTuple

import numpy as np

from cure.support.types import Floats, Indices, Labels


class Region(NamedTuple):
    """It answers for the clusters whose lowest position is in [start, end): by default, all."""

    leaves: Indices  # Its points, rising, so that ties fall as they do among all points.
    start: float = -math.inf
    end: float = math.inf


class Division(NamedTuple):
    regions: list[Region]
    positions: Floats  # Each point's coordinate on the axis along which regions start and end.
    reaches: list[float]  # The distances to merge up to, in rising stages.


def find_extents(values: Floats, labels: Labels) -> tuple[Floats, Floats]:
    """Return the lowest and the highest of each label's values."""
    lows = np.full(labels.max() + 1, math.inf)
    highs = -lows
    np.minimum.at(lows, labels, values)
    np.maximum.at(highs, labels, values)
    return lows, highs
