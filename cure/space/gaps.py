"""The core compares gaps. A gap is a distance, squared if p is 2."""

from typing import TypeVar, cast

import numpy as np

from cure.support.types import Floats

Values = TypeVar("Values", float, Floats)


def gap_of(distance: float, p: float) -> float:
    return distance * distance if p == 2 else distance


def distance_of(gap: Values, p: float) -> Values:
    return cast(Values, np.sqrt(gap)) if p == 2 else gap


def measure_lengths(offsets: Floats, p: float) -> Floats:
    """Return the Lp norms along the last axis. Dividing by the largest keeps powers in range."""
    largest = abs(offsets).max(axis=-1).clip(np.finfo(float).tiny)
    with np.errstate(under="ignore"):
        lengths: Floats = largest * np.linalg.norm(offsets / largest[..., None], p, axis=-1)
    return lengths
