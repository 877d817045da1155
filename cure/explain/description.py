"""A table of the clusters in some rows: their sizes, their means, and what sets each apart."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cure.model.fitted import Model
from cure.sample.source import Source
from cure.space.metrics import Haversine
from cure.support.types import Floats, Indices

_LISTED_CLUSTERS = 20
_LISTED_COLUMNS = 6  # With more, a mean is given only in the columns that set it apart.
_LONGEST_NAME = 24


class Description(dict[str, NDArray[Any]]):
    """Columns with an entry for each cluster: "rows", "share", and each feature's mean.

    It prints as a table, and `pandas.DataFrame` takes it as it is.
    """

    def __init__(
        self,
        model: Model,
        source: Source,
        counts: Indices,
        means: Floats,
        stability: Floats | None = None,
    ) -> None:
        """`counts` starts with that of the label -1."""
        self._model, self._means, self._stability = model, means, stability
        self._n_unlabeled, self._sizes = counts[0], counts[1:]
        self._names = name_columns(model, source)
        super().__init__(rows=self._sizes, share=self._sizes / max(1, counts.sum()))
        for name, column in zip(self._names, self._means.T, strict=True):
            while name in self:
                name += "_"
            self[name] = column

    def __repr__(self) -> str:
        """Numbers go to the right of their columns, and the closing remarks to the left."""
        table = list(self._make_table())
        *widths, _ = (max(map(len, column)) for column in zip(*table, strict=True))
        lines = ("  ".join([*map(str.rjust, cells, widths), remark]) for *cells, remark in table)
        return "\n".join(line.rstrip() for line in lines)

    def _make_table(self) -> Iterator[list[str]]:
        n_rows = max(1, self._sizes.sum() + self._n_unlabeled)
        shows_means = len(self._names) <= _LISTED_COLUMNS
        columns = list(zip(self._names, self._means.T, strict=True)) if shows_means else []
        if self._stability is not None:
            columns.insert(0, ("stability", self._stability.round(2)))
        differences = self._describe_differences(with_values=not shows_means)

        def make_row(name: str, size: int, cells: Sequence[str], remark: str) -> list[str]:
            return [name, f"{size:,}", f"{size / n_rows:.1%}", *cells, remark]

        heading = "differs most from the rest" if any(differences) else ""
        yield ["cluster", "rows", "share", *(shorten(name) for name, _ in columns), heading]
        for label, difference in enumerate(differences):
            cells = [_format(values[label]) for _, values in columns]
            yield make_row(str(label), self._sizes[label], cells, difference)
        blanks = [""] * len(columns)
        if len(others := self._sizes[_LISTED_CLUSTERS:]):
            yield make_row("others", others.sum(), blanks, f"in {len(others):,} more")
        if self._n_unlabeled:
            yield make_row("-1", self._n_unlabeled, blanks, self._explain_unlabeled())

    def _describe_differences(self, with_values: bool) -> list[str]:
        """Name each listed cluster's most unusual column, and any that are half as unusual."""
        means = self._means[:_LISTED_CLUSTERS]
        is_map = isinstance(self._model.transform.metric, Haversine)
        if np.count_nonzero(self._sizes) < 2 or len(self._names) == 1 or is_map:
            return [""] * len(means)
        n_listed = 3 if with_values else 2  # A table that shows every mean has less room.

        def describe(mean: Floats, contrast: Floats) -> Iterator[str]:
            for i in np.argsort(-abs(contrast), kind="stable")[:n_listed]:
                if abs(contrast[i]) > abs(contrast).max() / 2:
                    value = f" ({_format(mean[i])})" if with_values else ""
                    yield f"{'high' if contrast[i] > 0 else 'low'} {shorten(self._names[i])}{value}"

        return [", ".join(describe(*pair)) for pair in zip(means, self._contrast(), strict=False)]

    def _contrast(self) -> Floats:
        """Return how far each mean is from that of all rows, in each column's deviations.

        That is in proportion to how far it is from the mean of the other clusters' rows.
        """
        sample = self._model.sample  # A model saved in format 1 has none.
        spreads = sample.deviations if sample else np.ptp(self._model.representatives, axis=0)
        fractions = self._sizes / self._sizes.sum()
        offsets = self._means - np.nansum(fractions[:, None] * self._means, axis=0)
        contrast: Floats = offsets / np.where(spreads > 0, spreads, np.inf)
        return contrast

    def _explain_unlabeled(self) -> str:
        parameters = self._model.parameters
        has_threshold = parameters["distance_threshold"] is not None
        causes = {
            "outliers": parameters["mark_outliers"],
            "too isolated": has_threshold and parameters["min_cluster_size"] not in ("auto", 1),
            "skipped for a missing cell": self._model.predictor.skips_missing,
        }
        return ", or ".join(cause for cause, applies in causes.items() if applies)


def name_columns(model: Model, source: Source) -> Sequence[str]:
    positions = source.positions or range(source.n_features)
    return model.feature_names or [f"column {position}" for position in positions]


def printable(text: str) -> str:
    """Spell out line breaks, and codes that a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def shorten(name: str) -> str:
    name = printable(name)
    half = _LONGEST_NAME // 2  # Long names often differ only at one end.
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 2]}..{name[-half:]}"


def _format(value: float) -> str:
    if np.isnan(value):  # The cluster has none of the rows.
        return ""
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e9 else f"{value:z.4g}"
