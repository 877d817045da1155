"""Choosing k: the cut of the tree whose clusters are the most persistent.

A cluster is persistent if it is much harder to split than it was to split off. Any data can be cut
somewhere, so the clusters must also show more evidence than chance would.
"""

import numpy as np

from cure.auto import constants
from cure.auto.evidence import is_real
from cure.auto.graph import PointGraph
from cure.auto.splits import Splits
from cure.support.types import Floats

_MOST_SUGGESTIONS = 4
_LEAST_RATIO = 1.2  # Between two suggested values of k.
_LEAST_PROMINENCE = 0.02  # Of a peak, as a fraction of the best score.
_LEAST_RUNNER_UP = 1 / 3  # Of the best score.


def suggest_n_clusters(splits: Splits, graph: PointGraph) -> tuple[int, ...]:
    """Return the few best values of k, the best first."""
    fractions = splits.rows[splits.splits] / splits.n_rows
    persistence, cautious = _measure_persistence(splits, graph, fractions)
    if not (peaks := _rank_cuts(splits, graph, fractions, persistence)):
        return (1,)
    best = peaks[0]
    clearness = _to_clearness(persistence)
    by_rows = _add_up(splits, fractions * clearness)
    good = [k for k in peaks if by_rows[k - 1] >= _LEAST_RUNNER_UP * by_rows[best - 1]]

    # Far or very persistent clusters need no other evidence.
    by_clusters = _add_up(splits, _to_clearness(cautious))[:best] / np.arange(1, best + 1)
    is_sure = np.minimum(by_rows[:best], by_clusters) > constants.SURE_PERSISTENCE
    far = [k for k in splits.numbers_of_far_groups.tolist() if 1 < k <= best]
    n_sure = max([1, *(1 + np.flatnonzero(is_sure)).tolist(), *far])
    coarser = [k for k in (n_sure, *far[::-1]) if 1 < k < best / _LEAST_RATIO]

    # Finer ones need evidence, at their own k or at another good one.
    suggestions = [best, *coarser[:1], *good]
    if n_sure < best:
        needed = _find_needed_thinness(splits, graph, fractions, clearness, n_sure, best)
        if not any(is_real(splits, graph, k, n_sure, needed) for k in peaks[:3] if k > n_sure):
            suggestions.insert(0, n_sure)
    return tuple(dict.fromkeys(suggestions))[:_MOST_SUGGESTIONS]


def _to_clearness(persistence: Floats) -> Floats:
    return (persistence / constants.MOST_PERSISTENCE).clip(0, 1)


def _rank_cuts(
    splits: Splits, graph: PointGraph, fractions: Floats, persistence: Floats
) -> tuple[int, ...]:
    # Cap it, so that a parent cannot hide its children. The cap is lower in many dimensions.
    cap = constants.MOST_PERSISTENCE - 1 + min(1, constants.CHANCE_PERSISTENCE / graph.dimension)
    # A cluster counts by the pairs of rows that it separates.
    scores = _add_up(splits, fractions * (1 - fractions) * np.sqrt(persistence.clip(0, cap)))
    if not (peaks := _find_peaks(scores)):
        return ()
    # Clusters of very few rows may be repeated readings, so they count for less.
    best = max(peaks, key=lambda k: scores[k - 1] * (1 - (2 * k / splits.n_rows) ** 2))
    return tuple(dict.fromkeys([best, *peaks]))


def _find_needed_thinness(
    splits: Splits, graph: PointGraph, fractions: Floats, clearness: Floats, n_sure: int, best: int
) -> float:
    """Return how thin a border must be: less so if the doubtful clusters are persistent."""
    in_doubt = fractions.copy()
    in_doubt[: n_sure - 1] = 0
    mean = _add_up(splits, in_doubt * clearness)[best - 1] / _add_up(splits, in_doubt)[best - 1]
    credit = mean if n_sure == 1 else mean**3  # A sure answer is harder to overturn than none.
    # Chance makes thin borders most easily on a line.
    by_chance = max(0.75, constants.CHANCE_PERSISTENCE / graph.dimension)
    return float(constants.LEAST_EVIDENCE * (1 - credit) * by_chance)


def _measure_persistence(
    splits: Splits, graph: PointGraph, fractions: Floats
) -> tuple[Floats, Floats]:
    """Return it for both branches of each split, as the logarithm of a ratio of strengths.

    A long tail is weakly linked just because it is sparser than its sibling. So the second,
    cautious value also asks that the border be sparse beside the branch itself.
    """
    own, links = splits.splits, splits.links
    strengths = _log(links.strengths[own])
    # A branch with no split in it is judged by its own last merge, and a single point by 1.
    last_merges = splits.nodes[own] - len(graph.points)
    to_split = np.where(last_merges < 0, 0, _log(links.strengths[last_merges.clip(0)]))
    to_split.flat[splits.divided[1:]] = strengths[1:]  # The first split is that of the whole.
    first, second = splits.positions[links.ends[own]].T
    conductances = _log(links.conductances[own])
    conductances = np.where((first > second)[:, None], conductances[:, ::-1], conductances)
    # A cluster has borders with others besides its sibling.
    to_split_off = (2 * strengths[:, None] + conductances) / 3
    # Even in uniform data, a half is harder to split than the whole, more so in few dimensions.
    by_chance = constants.CHANCE_PERSISTENCE / graph.dimension
    by_size = constants.CHANCE_POINTS / (fractions * len(graph.points))
    by_graph = to_split - to_split_off - by_chance - by_size
    by_own_border = by_graph - (conductances - to_split_off).clip(0)

    # A group that is smaller than a list has edges to others, however far those are.
    isolation = splits.isolation[own].clip(1, constants.WIDE**2)
    n_others = (splits.rows[own] - 1).clip(1)
    by_distance = _log(isolation) + _log(fractions) / graph.dimension / n_others
    by_isolation = constants.ISOLATION_WEIGHT * by_distance.clip(0)
    return by_graph.clip(0) + by_isolation, by_own_border.clip(0) + by_isolation


def _log(values: Floats) -> Floats:
    """Rounding hides the last digits, in which one CPU's logarithm may differ from another's."""
    return np.log(values).round(6)


def _add_up(splits: Splits, values: Floats) -> Floats:
    """Sum a value of each branch of each split over the clusters at each k, from 1."""
    changes = values[:, 0] + values[:, 1]
    changes[1:] -= values.take(splits.divided[1:])
    return np.append(0, changes.cumsum())


def _find_peaks(scores: Floats) -> tuple[int, ...]:
    """Return the best k, and then those that rise most above the dip that leads to a better one."""
    peaks: list[int] = []
    dips = np.zeros(len(scores))
    ks = np.arange(1, len(scores) + 1)
    while len(peaks) < _MOST_SUGGESTIONS:
        prominences = scores - dips
        best = int(prominences.argmax())
        if prominences[best] <= _LEAST_PROMINENCE * scores.max():
            break
        peaks.append(best + 1)
        lowest_before = np.minimum.accumulate(scores[best::-1])[:0:-1]
        dips = np.maximum(dips, np.append(lowest_before, np.minimum.accumulate(scores[best:])))
        dips[(ks <= _LEAST_RATIO * ks[best]) & (ks[best] <= _LEAST_RATIO * ks)] = np.inf
    return tuple(peaks)
