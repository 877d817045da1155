"""The tree of a few points, which predicts roughly how all of them will merge."""

import sys
from dataclasses import dataclass
from typing import Self

import numpy as np

from cure import _core
from cure.settings import Rules
from cure.space.gaps import distance_of, gap_of
from cure.support.types import Floats, Labels
from cure.tree.merging import Clusters, agglomerate

_POINTS_PER_PILOT_POINT = 128
_FEWEST_POINTS = 256
_MOST_VARYING = 4  # In more dimensions, clusters are too wide for slabs to overlap by several.


@dataclass(frozen=True)
class Pilot:
    """A moment is given as the number of clusters left, as a fraction of the points."""

    points: Floats
    rules: Rules
    merges: Floats
    scale: float  # Distances among all the points should be this fraction of the pilot's.

    @classmethod
    def run(cls, points: Floats, rules: Rules) -> Self | None:
        """Return None if too many features vary."""
        size = max(_FEWEST_POINTS, len(points) // _POINTS_PER_PILOT_POINT)
        sample = points[np.random.default_rng(0).choice(len(points), size, replace=False)]
        n_varying = np.count_nonzero(np.ptp(sample, axis=0))
        if n_varying > _MOST_VARYING:
            return None
        merges, _ = agglomerate(Clusters.of_points(sample, np.ones(size, np.int32)), rules)
        return cls(sample, rules, merges, (size / len(points)) ** (1 / n_varying))

    def label(self, fraction_left: float) -> Labels:
        return _core.label_leaves(self._down_to(fraction_left), len(self.points))

    def height(self, fraction_left: float) -> float:
        """Guess the highest merge of all points. Its gap is never so small as to lose digits."""
        gap = self._down_to(fraction_left)[:, 2].max() * gap_of(self.scale, self.rules.p)
        return distance_of(max(float(gap), sys.float_info.min), self.rules.p)

    def is_on_a_grid(self) -> bool:
        """Say whether most early gaps repeat, to seven digits, since a grid's step may round."""
        digits = np.frexp(self._down_to(0.5)[:, 2])[0].astype(np.float32)
        return 2 * len(np.unique(digits)) < len(digits)

    def _down_to(self, fraction_left: float) -> Floats:
        return self.merges[: int(len(self.points) * (1 - fraction_left))]
