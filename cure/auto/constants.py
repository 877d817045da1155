"""Every number that shapes the default fit's result."""

from typing import NamedTuple


class Profile(NamedTuple):
    n_neighbors: int
    is_wide: bool
    tolerated_cut: float
    least_cut: float
    least_persistence: float


MOST_SPATIAL_FEATURES = 3
LINE = Profile(32, False, 2.5, 0.1, 0.6)
SPATIAL = Profile(12, False, 2.5, 0.1, 0.4)
WIDE = Profile(24, True, 1.2, 0.3, 0.2)
POINTS_PER_NEIGHBOR = 24
FEWEST_NEIGHBORS = 4
ONE_SIDED = 0.35
HALF_WEIGHT_LENGTH = 0.4
RADIUS_NEIGHBORS = 10
LARGEST_PART = 8
WIDE_GAP = 4
POCKET_CUT = 0.01
POCKET_SHARE = 0.01
ISLAND_SHARE = 0.05
MOST_UNLISTED = 0.05
SIZE_DISCOUNT = 0.8
MOST_DISCOUNT = 0.4
CHANCE_PERSISTENCE = 6
MOST_PERSISTENCE = 1.5
TOLERATED_PER_DIMENSION = 1 / 12
POINTS_PER_PIECE = 8
STRAY_ROWS = 10
SMOOTHING_ROUNDS = 5
MOST_GAUSSIAN_FEATURES = 8


def profile_for(n_features: int) -> Profile:
    return LINE if n_features == 1 else SPATIAL if n_features <= MOST_SPATIAL_FEATURES else WIDE
