"""Clustering the sample, with whatever is "auto" chosen without labels.

No one shrink factor suits all data, so several trees are grown, with and without outlier phase 1,
and each is cut at several minimum sizes. The cut that the judge likes best wins. Only an automatic
shrink allows a cut to be changed afterwards.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cure.arrays import Labels
from cure.borders import straighten_borders
from cure.cuts import Cut, Cutter
from cure.density import Neighborhoods
from cure.execution import SERIAL, Execution
from cure.judging import Judge
from cure.settings import Settings

SHRINKS = (0.2, 0.05, 0.5, 0.0)  # In the order of trial; of equally good cuts, the first wins.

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
    if settings.n_clusters == 1 or None not in (settings.shrink, settings.prune_size, min_size):
        return next(cutter.cuts(settings.rules.shrink, execution), None)

    judge, cutter = Judge(neighborhoods), replace(cutter, lists=neighborhoods.lists)
    if settings.shrink is not None:
        best = _choose(_as_it_is(cut, judge) for cut in cutter.cuts(settings.shrink, execution))
        return best.cut if best else None

    with execution.progress("trying shrinks", len(SHRINKS), "shrinks") as add_progress:

        def try_shrink(shrink: float) -> _Candidate | None:
            cuts = cutter.cuts(shrink, SERIAL)
            found = _choose(_smoothed(cut, judge, min_size or 1) for cut in cuts)
            add_progress(1)
            return found

        with execution.results(try_shrink, SHRINKS) as results:
            best = _choose(filter(None, results))
    return _refine(best, neighborhoods, judge, min_size or 1) if best else None


def _as_it_is(cut: Cut, judge: Judge) -> _Candidate:
    labels = judge.flood(cut.labels)
    return _Candidate(cut, labels, *judge.assess(labels))


def _smoothed(cut: Cut, judge: Judge, min_size: int) -> _Candidate:
    best = _as_it_is(cut, judge)
    if not best.is_conclusive:
        labels = judge.smooth(best.labels)
        smoothed = _Candidate(cut, labels, *judge.assess(labels, min_size))
        best = smoothed if smoothed.cost < best.cost else best
    return best if cut.is_level else best._replace(cost=_UNEVEN_HANDICAP * best.cost)


def _choose(candidates: Iterable[_Candidate]) -> _Candidate | None:
    """Return the first conclusive candidate, without asking for more, or else the cheapest."""
    best = None
    for candidate in candidates:
        if candidate.is_conclusive:
            return candidate
        if best is None or candidate.cost < best.cost:
            best = candidate
    return best


def _refine(best: _Candidate, neighborhoods: Neighborhoods, judge: Judge, min_size: int) -> Cut:
    """Keep the outliers that are as dense as the cluster that they joined, and settle borders."""
    is_kept = best.labels >= 0
    if (was_dropped := best.cut.labels < 0).any():
        is_kept &= ~(was_dropped & neighborhoods.find_sparse(best.labels))
    if best.is_conclusive:
        return replace(best.cut, labels=np.where(is_kept, best.labels, -1))
    labels, means = straighten_borders(best.labels, is_kept, neighborhoods, judge, min_size)
    return replace(best.cut, labels=labels, means=means)
