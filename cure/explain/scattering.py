"""The paper's description of a cluster, for readers who want to see it."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from cure import _core
from cure.io.arrays import read_all_rows
from cure.settings import PAPER_SHRINK, Rules
from cure.space.metrics import metric_named
from cure.space.points import Points
from cure.support.types import Floats, Labels
from cure.tree.labels import gather_clusters


def representatives(
    rows: ArrayLike, n_representatives: int = 10, shrink: float = PAPER_SHRINK
) -> tuple[Floats, Floats]:
    """Return one cluster's scattered points, and those points shrunk toward its mean.

    The first is the row farthest from the mean, and each next one is the row farthest from its
    nearest earlier pick, by Euclidean distance. If there are no more than `n_representatives`
    distinct rows, all are returned in their own order.
    """
    metric = metric_named("euclidean", 2)
    rules = Rules.checked(n_representatives, shrink, "members", metric.p)
    points = Points.from_rows(read_all_rows(rows, metric), metric)
    return scatter_and_shrink(points, np.zeros(len(points), np.int32), rules)


def scatter_and_shrink(points: Points, labels: Labels, rules: Rules) -> tuple[Floats, Floats]:
    """Do so for every cluster in turn, and return both in the user's coordinates."""
    clusters, to_rows = gather_clusters(points, labels), points.transform.to_rows
    scattered, _ = _core.represent(clusters, replace(rules, shrink=0))
    shrunk, _ = _core.represent(clusters, rules)
    return to_rows(scattered), to_rows(shrunk)
