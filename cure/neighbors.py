"""Nearest neighbours, from the core's k-d tree."""

import numpy as np

from cure import _core
from cure.arrays import Floats, Labels
from cure.execution import SERIAL, Execution


def find_neighbors(
    points: Floats, queries: Floats, k: int, p: float, execution: Execution = SERIAL
) -> tuple[Labels, Floats]:
    """Return each query's k nearest points and their distances. Ties go to the lower index."""
    index = _core.Index(points, p)
    n_shares = min(len(queries), execution.count_shares(queries.size * k // 4))
    if n_shares == 1:
        return index.neighbors(queries, k)
    shares = execution.map(lambda part: index.neighbors(part, k), np.array_split(queries, n_shares))
    neighbors, distances = zip(*shares, strict=True)
    return np.concatenate(neighbors), np.concatenate(distances)
