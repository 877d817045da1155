"""The numbers that shape the default fit's result.

docs/benchmarks.md says what each one buys, as `python bench/ablation.py` measures it.
"""

from typing import NamedTuple


class Profile(NamedTuple):
    """What differs between shapes in space and rows of many columns."""

    n_neighbors: int
    has_many_columns: bool  # A sparse group is then likelier a class than noise beside one.
    tolerated_cut: float  # Borders from means may cut this many times what the graph's own do.
    least_cut: float  # Added to each cut when choosing k, since a faint one may be chance.
    size_discount: float  # When choosing k, a cluster counts less by this times its share.
    least_persistence: float  # Data whose best clusters have less is one cluster.


LINE = Profile(32, False, 2.5, 0.1, 0.3, 0.6)  # On a line, one chance gap cuts a cluster in two.
SPATIAL = Profile(12, False, 2.5, 0.1, 0.7, 0.4)
MANY_COLUMNS = Profile(24, True, 1.2, 0.3, 0.85, 0.2)
MOST_SPATIAL_FEATURES = 3

# The graph.
POINTS_PER_NEIGHBOR = 24  # In small data, a full neighbourhood would span several clusters,
FEWEST_NEIGHBORS = 4  # but one of fewer points would shatter them.
ONE_SIDED = 0.35  # The factor for an edge that only one end lists.
HALF_WEIGHT_LENGTH = 0.4  # As a share of a usual neighbourhood's radius.
RADIUS_NEIGHBORS = 10  # A point's density is judged by this many.
MOST_UNLISTED = 0.05  # If a larger share of the points is nobody's neighbour, hubs have taken over.

# The two passes.
LARGEST_PART = 8  # Points in a partial cluster.

# Gaps.
WIDE_GAP = 4  # Times the width of the groups beside it.
LEAST_BALANCE = 1 / 3  # A gap counts this much of its width, however lopsided the split.
STRAY_ROWS = 10  # A far group of fewer is no cluster, while there are enough real ones.
STRAY_SHARE = 0.1  # Unless it has this share of a usual cluster, as it may in small data.
CLUMPED_SHARE = 0.9  # Of the points. If so many are in tiny far groups, their number is a k.
ISLAND_SHARE = 0.05  # Of a cluster's main component. `mark_outliers` marks a smaller one.

# Choosing k. Persistence is a logarithm.
CHANCE_PERSISTENCE = 6  # Over the root of a cluster's number of points: what chance may give it.
MOST_PERSISTENCE = 1.5  # More makes a cluster no more real, and would hide the clusters inside it.

# Borders and labelling.
SMOOTHING_ROUNDS = 5
TOLERATED_PER_DIMENSION = 1 / 12  # As distances concentrate, means deserve more trust.
MOST_GAUSSIAN_FEATURES = 8  # In more, a covariance is mostly noise.
POINTS_PER_PIECE = 8  # An irregular cluster in many columns gets a mean for about this many points.


def profile_for(n_features: int) -> Profile:
    if n_features == 1:
        return LINE
    return SPATIAL if n_features <= MOST_SPATIAL_FEATURES else MANY_COLUMNS
