"""The core compares gaps. A gap is a distance, squared if p is 2."""

from typing import TypeVar, cast

import numpy as np

from cure.support.types import Floats

Values = TypeVar("Values", float, Floats)


def gap_of(distance: float, p: float) -> float:
    return distance * distance if p == 2 else distance


def distance_of(gap: Values, p: float) -> Values:
    return cast(Values, np.sqrt(gap)) if p == 2 else gap
