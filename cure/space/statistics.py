"""Weighted deviations of columns, of any magnitude."""

import numpy as np

from cure.support.types import Floats, Labels


def measure_deviations(rows: Floats, weights: Floats | Labels) -> Floats:
    with np.errstate(under="ignore"):
        # Dividing each column by a power of two is exact, and keeps its squares in range.
        units = np.ldexp(1.0, np.frexp(np.maximum(rows.max(axis=0), -rows.min(axis=0)))[1] - 1)
        offsets, fractions = rows / units, weights / weights.sum()
        offsets -= offsets[0].copy()  # Makes a constant column exactly zero.
        offsets -= np.einsum("i,ij->j", fractions, offsets)
        variances = np.einsum("i,ij,ij->j", fractions, offsets, offsets)
        deviations: Floats = units * np.sqrt(variances)
    return deviations
