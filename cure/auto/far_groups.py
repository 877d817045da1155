"""Groups that lie far apart, which must be split from each other before any of them is split.

They only meet at the last levels, whose strengths are all slight and say little. But each split
between them is many times as wide as any split within one.
"""

import numpy as np

from cure.auto import constants
from cure.auto.branches import Branches
from cure.auto.graph import PointGraph
from cure.space.gaps import measure_lengths
from cure.support.types import Floats, Indices, Mask

MOST_TIERS = 7
_MOST_WIDTHS = 1000


def measure_widths(branches: Branches, is_split: Mask, graph: PointGraph) -> Floats:
    """Return for the last splits the distance between a point of each branch, and else 0."""
    last = np.flatnonzero(is_split)[-_MOST_WIDTHS:]
    first, second = graph.coordinates[branches.links.ends[last].T]
    widths = np.zeros(len(is_split))
    widths[last] = measure_lengths(first - second, graph.p)
    return widths


def find_apart(branches: Branches) -> Mask:
    """Find the merges whose branches hardly touch."""
    is_isolated = np.maximum(*branches.isolation.T) > constants.FAR
    is_apart: Mask = is_isolated | (branches.links.strengths < constants.SLIGHT_STRENGTH)
    return is_apart


def find_tiers(widths: Floats, is_apart: Mask) -> Indices:
    """Return each merge's tier, from 0. A new one starts where the sorted widths fall sharply."""
    widest = np.flatnonzero(widths)
    widest = widest[np.argsort(-widths[widest], kind="stable")]
    is_drop = widths[widest[:-1]] > constants.FAR * widths[widest[1:]]
    # The widths also drop where the splits of a sparse cluster end, but few of those are apart.
    is_drop &= (2 * is_apart[widest].cumsum() > np.arange(len(widest)))[:-1]
    drops = np.flatnonzero(is_drop)[: MOST_TIERS - 1]
    tiers = np.full(len(widths), len(drops))
    tiers[widest] = np.searchsorted(drops, np.arange(len(widest)))
    return tiers
