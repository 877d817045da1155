"""What the command tells a person about the clusters."""

from collections.abc import Iterator

import numpy as np

from cure.model.fitted import Model
from cure.support.types import Indices, Labels

_LISTED_CLUSTERS = 20
_LISTED_COORDINATES = 6
_MOST_CLUSTERS_TO_COMPARE = 16  # A vectorised pass for each beats one scalar pass for all.


class Tally:
    """Counts each cluster's rows as the labels stream past."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._counts: Indices = np.zeros(1 + model.n_clusters, np.int64)  # Outliers first.

    def count(self, labels: Labels) -> Labels:
        n_clusters = self._model.n_clusters
        if n_clusters <= _MOST_CLUSTERS_TO_COMPARE:
            self._counts += [np.count_nonzero(labels == label) for label in range(-1, n_clusters)]
        else:
            self._counts += np.bincount(labels + 1, minlength=1 + n_clusters)
        return labels

    def __str__(self) -> str:
        return "\n".join(self._format_lines())

    def _format_lines(self) -> Iterator[str]:
        n_outliers, *sizes = self._counts
        total = self._counts.sum()
        width = max(len(f"{total:,}"), len("rows"))

        def format_line(name: object, size: int) -> str:
            return f"{name:>8}  {size:>{width},}  {size / total:6.1%}"

        yield f"{'cluster':>8}  {'rows':>{width}}  {'share':>6}  center"
        for label, center in enumerate(self._model.centers[:_LISTED_CLUSTERS]):
            shown = [f"{value:.4g}" for value in center[:_LISTED_COORDINATES]]
            shown += ["..."] * (len(center) > _LISTED_COORDINATES)
            yield f"{format_line(label, sizes[label])}  {', '.join(shown)}"
        if others := sizes[_LISTED_CLUSTERS:]:
            yield f"{format_line('others', sum(others))}  in {len(others):,} clusters"
        if self._model.predictor.territory:
            yield format_line("outliers", n_outliers)
