"""What the neighbour graph cannot see: how far apart its components are.

A group of fewer points than a neighbourhood has edges to others, however far they are. So wide gaps
are found first, by distance alone, and then the components are bridged in order of distance.
"""

import math

import numpy as np

from cure import _core
from cure.auto import constants
from cure.settings import Rules
from cure.space.gaps import distance_of
from cure.space.neighbors import find_nearest, list_neighbors
from cure.space.points import Points
from cure.support.execution import Execution
from cure.support.types import Floats, Labels
from cure.tree.labels import gather_clusters, order_by_label
from cure.tree.merging import shrunk_representatives

_MOST_GROUPS = 32  # As many points as one list of neighbours can compare.
_MOST_POINTS_TO_DOUBT = 500
_POINTS_PER_COMPONENT = 16  # Those that stand for it, to measure its gaps.


def split_at_wide_gaps(points: Points, distances: Floats, execution: Execution) -> Labels:
    """Label groups that lie many times farther apart than any of them is wide.

    Each of CURE's scattered points is the farthest from those before it. So they visit every such
    group once, and the next one is suddenly much nearer. `distances` lead to listed neighbours.
    """
    one_group, p = np.zeros(len(points), np.int32), points.transform.p
    # Failing a wider gap, a few rows that are each much repeated are groups of no width.
    is_few = len(points) < constants.STRAY_ROWS <= points.weights.mean() / points.unit
    otherwise = np.arange(len(points), dtype=np.int32) if is_few else one_group
    least_width = np.median(distances[:, 0])
    # If no edge is long enough to cross a wide gap, a large graph shows such groups by itself.
    is_plain = distances[:, -1].max() <= constants.WIDE_GAP * least_width
    if len(points) < 4 or (is_plain and len(points) > _MOST_POINTS_TO_DOUBT):
        return otherwise
    rules = Rules(min(_MOST_GROUPS, len(points) - 1), 0, "members", p)
    scattered, _ = shrunk_representatives(gather_clusters(points, one_group), rules)
    lists = list_neighbors(scattered, len(scattered), p)
    is_earlier = lists.neighbors < np.arange(len(scattered))[:, None]
    steps = distance_of(lists.gaps.min(axis=1, where=is_earlier, initial=np.inf), p)[1:]
    drops = np.flatnonzero(steps[:-1] > constants.WIDE_GAP * np.maximum(steps[1:], least_width))
    if not len(drops):
        return otherwise
    return find_nearest(scattered[: drops[-1] + 2], points.coordinates, p, execution)[0]


def count_clumps(lengths: Floats) -> int | None:
    """Count the groups, if nearly every point has one smaller than its list and far from the rest.

    `lengths` lead to each point's listed neighbours, and then jump where its group ends.
    """
    is_jump = lengths[:, 1:] > constants.WIDE_GAP * lengths[:, :-1]
    sizes = 1 + (is_jump * np.arange(1, lengths.shape[1])).max(axis=1, initial=0)
    is_clumped = np.mean(sizes > 1) >= constants.CLUMPED_SHARE
    return round(math.fsum((1 / sizes).tolist())) if is_clumped else None


def find_bridges(points: Points, components: Labels, execution: Execution) -> tuple[Labels, Floats]:
    """Return the ends and the lengths of edges that join all components, by Boruvka's algorithm."""
    ends, gaps, p = np.empty((0, 2), np.int32), np.empty(0), points.transform.p
    while n_others := components.max():
        chosen = _choose_evenly(components)
        owners = components[chosen]
        # A component cannot fill such a list by itself.
        lists = list_neighbors(points.coordinates[chosen], _POINTS_PER_COMPONENT, p, execution)
        outward = np.arange(len(chosen)), (owners[lists.neighbors] != owners[:, None]).argmax(1)
        firsts = owners.searchsorted(np.arange(n_others + 1))
        shortest = np.lexsort([lists.gaps[outward], owners])[firsts]
        offered = chosen[np.column_stack([shortest, lists.neighbors[outward][shortest]])]
        offered_gaps = lists.gaps[outward][shortest]
        # A far longer edge waits, or its component's few points would stand for two places.
        is_due = distance_of(offered_gaps, p) <= constants.WIDE_GAP * distance_of(
            offered_gaps.min(), p
        )
        offered, offered_gaps = offered[is_due], offered_gaps[is_due]
        merges = _core.join(components[offered], np.ones(n_others + 1), offered_gaps)
        taken = merges[:, 2].astype(np.intp)
        ends, gaps = np.concatenate([ends, offered[taken]]), np.append(gaps, offered_gaps[taken])
        components = _core.label_leaves(merges, n_others + 1)[components]
    return ends, distance_of(gaps, p)


def _choose_evenly(components: Labels) -> Labels:
    """Return a few points of each component in turn."""
    counts = np.bincount(components)[:, None]
    steps = np.arange(_POINTS_PER_COMPONENT) * counts // _POINTS_PER_COMPONENT
    places = np.unique(counts.cumsum()[:, None] - counts + steps)
    chosen: Labels = order_by_label(components)[places].astype(np.int32)
    return chosen
