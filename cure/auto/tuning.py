"""Clustering the sample, with whatever is "auto" chosen without labels.

No one shrink factor suits all data, so several trees are grown, with and without outlier phase 1,
and each is cut at several minimum sizes. The cut that the judge likes best wins. Only an automatic
shrink allows a cut to be changed afterwards.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from cure.auto.borders import attach_islands, straighten_borders
from cure.auto.cuts import Cut, Cutter
from cure.auto.density import Neighborhoods
from cure.auto.judging import Judge
from cure.settings import Settings
from cure.support.execution import SERIAL, Execution
from cure.support.types import Labels
from cure.tree.outlier_phases import cluster_sizes

# In the order of trial: the likeliest to settle the search, then the slowest first, so that threads
# finish together. Of equally good cuts, the first wins.
SHRINKS = (0.2, 0.0, 0.05, 0.5)

_FINALISTS = 2  # Smoothing is dear, so only this many cuts of each shrink get it.
# Uneven cuts find a loose cluster beside tight ones, but also more ways to fool the judge.
_UNEVEN_HANDICAP = 2


class _Candidate(NamedTuple):
    cut: Cut
    labels: Labels  # As judged: outliers have joined a cluster if any edge leads to one.
    cost: float
    is_conclusive: bool


def cluster_sample(
    neighborhoods: Neighborhoods, settings: Settings, min_size: int | None, execution: Execution
) -> Cut | None:
    """Return the best cut, or None if no tree has enough clusters of the sizes asked for."""
    cutter = Cutter(neighborhoods.points, settings, min_size)
    is_all_given = None not in (settings.shrink, settings.prune_size, min_size)
    if is_all_given or settings.n_clusters == 1:
        return next(cutter.cuts(settings.rules.shrink, execution), None)

    judge, cutter = Judge(neighborhoods), replace(cutter, lists=neighborhoods.lists)
    if settings.shrink is not None:
        best = _best(_flooded(cutter.cuts(settings.shrink, execution), judge))
        return best[0].cut if best else None

    with execution.progress("trying shrinks", len(SHRINKS), "shrinks") as add_progress:

        def try_shrink(shrink: float) -> list[_Candidate]:
            finalists = _best(_flooded(cutter.cuts(shrink, SERIAL), judge), _FINALISTS)
            winner = _best(_smoothed(finalists, judge, min_size or 1))
            add_progress(1)
            return winner

        with execution.results(try_shrink, SHRINKS) as winners:
            best = _best(chain.from_iterable(winners))
    return _refine(best[0], neighborhoods, judge, min_size or 1) if best else None


def _assess(cut: Cut, labels: Labels, judge: Judge, min_size: int = 1) -> _Candidate:
    cost, is_conclusive = judge.assess(labels, min_size)
    return _Candidate(cut, labels, cost * (1 if cut.is_level else _UNEVEN_HANDICAP), is_conclusive)


def _flooded(cuts: Iterable[Cut], judge: Judge) -> Iterator[_Candidate]:
    return (_assess(cut, judge.flood(cut.labels), judge) for cut in cuts)


def _smoothed(candidates: list[_Candidate], judge: Judge, min_size: int) -> Iterator[_Candidate]:
    for candidate in candidates:
        yield candidate
        yield _assess(candidate.cut, judge.smooth(candidate.labels), judge, min_size)


def _best(candidates: Iterable[_Candidate], count: int = 1) -> list[_Candidate]:
    """Return the first conclusive candidate, without asking for more, or else the cheapest."""
    best: list[_Candidate] = []
    for candidate in candidates:
        if candidate.is_conclusive:
            return [candidate]
        best = sorted([*best, candidate], key=lambda each: each.cost)[:count]
    return best


def _refine(best: _Candidate, neighborhoods: Neighborhoods, judge: Judge, min_size: int) -> Cut:
    """Keep the outliers that are as dense as the cluster that they joined, and settle borders."""
    is_kept = best.labels >= 0
    if (was_dropped := best.cut.labels < 0).any():
        is_kept &= ~(was_dropped & neighborhoods.find_sparse(best.labels))
    labels, means = np.where(is_kept, best.labels, -1), None
    if not best.is_conclusive:
        labels, means = straighten_borders(best.labels, is_kept, neighborhoods, judge, min_size)
    smallest = int(cluster_sizes(labels, neighborhoods.points.weights).min())
    return replace(
        best.cut,
        labels=labels,
        min_size=min(best.cut.min_size, smallest),  # Moving borders may have shrunk a cluster.
        means=means,
        with_islands=attach_islands(labels, best.labels < 0, neighborhoods),
    )
