"""Clustering the sample, with whatever is "auto" chosen without labels.

No one shrink factor suits all data, so several trees are grown, with and without outlier phase 1,
and each is cut at several minimum sizes. The cut that the judge likes best wins.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from cure.arrays import Floats, Labels
from cure.borders import straighten_borders
from cure.density import Neighborhoods
from cure.execution import SERIAL, Execution
from cure.judging import Judge, Verdict
from cure.neighbors import NeighborLists
from cure.outliers import label_large_clusters, last_moment_with
from cure.partitioning import grow_trees
from cure.settings import Settings

# In the order of trial; of equally good cuts, the first wins.
SHRINKS = (0.2, 0.05, 0.5, 0.0)
PRUNE_SIZES = (0, 1)
MIN_SIZE_SHARES = (0.01, 0.03, 0.1, 0.25, 0.5)  # Of the mean cluster size.


@dataclass(frozen=True)
class Cut:
    labels: Labels  # For each point; -1 for outliers.
    shrink: float
    prune_size: int
    min_size: int  # In sample rows.
    means: Floats | None = None  # If the labels are exactly those of the nearest of these.


@dataclass(frozen=True)
class _Candidate:
    cut: Cut
    labels: Labels  # As judged: outliers have joined a cluster if any edge leads to one.
    verdict: Verdict


def cluster_sample(
    neighborhoods: Neighborhoods, settings: Settings, min_size: int | None, execution: Execution
) -> Cut | None:
    """Return the best cut, or None if no tree has enough clusters of the sizes asked for."""
    search = _Search(neighborhoods, settings, min_size)
    is_fixed = None not in (settings.shrink, settings.prune_size, min_size)
    if is_fixed or settings.n_clusters == 1:
        return next(search.cuts(settings.rules.shrink, execution), None)
    judge = Judge(neighborhoods)
    if settings.shrink is not None:
        best = _first_or_best(search.candidates(settings.shrink, judge, execution))
        return best.cut if best else None

    with execution.progress("trying shrinks", len(SHRINKS), "shrinks") as add_progress:

        def try_shrink(shrink: float) -> _Candidate | None:
            found = _first_or_best(search.candidates(shrink, judge, SERIAL))
            add_progress(1)
            return found

        with execution.results(try_shrink, SHRINKS) as results:
            best = _first_or_best(filter(None, results))
    return _refine(best, neighborhoods, judge, min_size or 1) if best else None


def _first_or_best(candidates: Iterable[_Candidate]) -> _Candidate | None:
    """Return the first conclusive candidate, without asking for more, or else the cheapest."""
    best = None
    for candidate in candidates:
        if candidate.verdict.is_conclusive:
            return candidate
        if best is None or candidate.verdict.cost < best.verdict.cost:
            best = candidate
    return best


def _refine(best: _Candidate, neighborhoods: Neighborhoods, judge: Judge, min_size: int) -> Cut:
    """Keep the outliers that are as dense as the cluster that they joined, and settle borders."""
    labels = best.labels
    is_kept = labels >= 0
    if (was_dropped := best.cut.labels < 0).any():
        is_kept &= ~(was_dropped & neighborhoods.find_sparse(labels))
    if best.verdict.is_conclusive:
        return replace(best.cut, labels=np.where(is_kept, labels, -1))
    labels, means = straighten_borders(labels, is_kept, neighborhoods, judge, min_size)
    return replace(best.cut, labels=labels, means=means)


@dataclass(frozen=True)
class _Search:
    neighborhoods: Neighborhoods
    settings: Settings
    min_size: int | None

    def candidates(self, shrink: float, judge: Judge, execution: Execution) -> Iterator[_Candidate]:
        for cut in self.cuts(shrink, execution, self.neighborhoods.lists):
            labels = judge.graph.flood(cut.labels)
            verdict = judge.assess(labels)
            if self.settings.shrink is None and not verdict.is_conclusive:
                smoothed = judge.graph.smooth(labels, self.neighborhoods.n_clusters)
                if (second := judge.assess(smoothed, self.min_size or 1)).cost < verdict.cost:
                    labels, verdict = smoothed, second
            yield _Candidate(cut, labels, verdict)

    def cuts(
        self, shrink: float, execution: Execution, lists: NeighborLists | None = None
    ) -> Iterator[Cut]:
        points, settings = self.neighborhoods.points, self.settings
        prune_sizes = PRUNE_SIZES if settings.prune_size is None else [settings.prune_size]
        rules = replace(settings.rules, shrink=shrink)
        trees = grow_trees(points, rules, prune_sizes, settings, execution, lists)
        for prune_size, merges in zip(prune_sizes, trees, strict=True):
            for moment, min_size in self._moments(merges, prune_size).items():
                least = max(min_size, prune_size + 1)
                labels = label_large_clusters(merges[:moment], points.weights, least)
                if labels.max() >= 0:
                    yield Cut(labels, shrink, prune_size, min_size)

    def _moments(self, merges: Floats, prune_size: int) -> dict[int, int]:
        """Map each number of merges at which to cut to the minimum size that gave it."""
        points, n_clusters = self.neighborhoods.points, self.settings.n_clusters
        if n_clusters is None:
            return {len(merges): self.min_size or 1}
        mean_size = len(points.of_row) / n_clusters
        moments: dict[int, int] = {}
        for share in MIN_SIZE_SHARES:
            size = self.min_size or max(1, int(share * mean_size))
            while True:
                least = max(size, prune_size + 1)
                moment = last_moment_with(n_clusters, least, merges, points.weights)
                if moment is not None:
                    moments.setdefault(moment, size)
                if moment is not None or self.min_size or size == 1:
                    break
                size //= 2
            if self.min_size:
                break
        return moments
