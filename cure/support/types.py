"""Names for the kinds of array that pass between modules."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Labels: TypeAlias = NDArray[np.int32]  # Also counts and positions within one sample.
Indices: TypeAlias = NDArray[np.int64]  # Positions in data of any size.
Mask: TypeAlias = NDArray[np.bool_]
Names: TypeAlias = tuple[str, ...]  # Of columns.
