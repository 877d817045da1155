"""A rounded value stands for an interval.

Rows with the same value in a coarsely rounded column are each other's nearest neighbours, so the
graph would see one strip for each value. Spreading values over their intervals joins the strips.
"""

import numpy as np

from cure.auto import constants
from cure.space.statistics import measure_deviations
from cure.support.types import Floats, Labels

_MOST_PROBES = 500


def spread_over_intervals(points: Floats, nearest: Labels, distance: float) -> Floats | None:
    """Return None if no rounding shows at `distance`, the usual one to the `nearest` point."""
    probes = slice(None, None, 1 + len(points) // _MOST_PROBES)
    probed = points[probes]
    is_shared = np.mean(probed == points[nearest[probes]], axis=0) > 1 / 2
    suspects = np.flatnonzero(is_shared & (np.ptp(probed, axis=0) > distance / 2))
    steps = {column: _find_step(points, column, probed) for column in suspects.tolist()}
    rounded = {column: step for column, step in steps.items() if step > distance / 2}
    if not rounded:
        return None
    spread, rng = points.copy(), np.random.default_rng(0)
    for column, step in rounded.items():
        spread[:, column] += step * (rng.random(len(points)) - 1 / 2)
    return spread


def _find_step(points: Floats, column: int, probed: Floats) -> float:
    """Return the usual step between a column's values, or 0 if they do not look rounded."""
    values = np.unique(points[:, column])
    if len(values) > len(points) / 4:
        return 0
    step = float(np.median(np.diff(values)))
    if len(values) >= constants.FEWEST_STEPS:
        return step
    # A few values are separate groups if they lie farther apart than any other column is wide.
    deviations = measure_deviations(np.delete(probed, column, axis=1), np.ones(len(probed)))
    return step if step <= deviations.max(initial=0) else 0
