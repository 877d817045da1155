"""What the command tells a person about the clusters."""

from collections.abc import Iterator, Sequence

import numpy as np

from cure.model.fitted import Model
from cure.space.metrics import Haversine
from cure.support.types import Floats, Indices, Labels

_LISTED_CLUSTERS = 20
_LISTED_COLUMNS = 6  # With more, a center is given only in the columns that set it apart.
_LONGEST_NAME = 24
_NEARLY_ALL = 0.9  # Of the variance.
_MOST_CLUSTERS_TO_COMPARE = 16  # Up to here, a comparison for each is faster than bincount.


def printable(text: str) -> str:
    """Spell out line breaks, and codes that a terminal would obey."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def note_changes(n_empty_rows: int, n_escaped_cells: int) -> Iterator[str]:
    """Say how the output differs from the input."""
    if n_empty_rows:
        yield f"Empty rows, which got no label: {n_empty_rows:,}."
    if n_escaped_cells:
        yield (
            f"Cells that got a leading apostrophe, so that no spreadsheet runs them: "
            f"{n_escaped_cells:,}. Parquet output keeps them as they are."
        )


class Tally:
    """Counts each cluster's rows as the labels stream past."""

    def __init__(self, model: Model, column_numbers: Sequence[int] = ()) -> None:
        self._model = model
        numbers = column_numbers or range(model.n_features)
        self._names = model.feature_names or [f"column {number}" for number in numbers]
        self._counts: Indices = np.zeros(1 + model.n_clusters, np.int64)  # The label -1 first.

    def count(self, labels: Labels) -> Labels:
        n_clusters = self._model.n_clusters
        if n_clusters <= _MOST_CLUSTERS_TO_COMPARE:
            self._counts += [np.count_nonzero(labels == label) for label in range(-1, n_clusters)]
        else:
            self._counts += np.bincount(labels + 1, minlength=1 + n_clusters)
        return labels

    def __str__(self) -> str:
        notes = *_note_choice_of_k(self._model), *_note_dominant_column(self._model, self._names)
        return "\n".join([*_align(list(self._make_table())), *notes])

    def _make_table(self) -> Iterator[list[str]]:
        model, unlabeled, sizes = self._model, self._counts[0], self._counts[1:]
        columns = range(model.n_features if model.n_features <= _LISTED_COLUMNS else 0)
        differences = _describe_differences(model, self._names, with_values=not columns)

        def make_row(name: str, size: int, cells: Sequence[str], remark: str) -> list[str]:
            return [name, f"{size:,}", f"{size / max(1, self._counts.sum()):.1%}", *cells, remark]

        heading = "differs most from the rest" if any(differences) else ""
        yield ["cluster", "rows", "share", *(_shorten(self._names[i]) for i in columns), heading]
        for label, difference in enumerate(differences):
            center = [_format(model.centers[label, i]) for i in columns]
            yield make_row(str(label), sizes[label], center, difference)
        blanks = [""] * len(columns)
        if len(others := sizes[_LISTED_CLUSTERS:]):
            yield make_row("others", others.sum(), blanks, f"in {len(others):,} more")
        if unlabeled:
            yield make_row("-1", unlabeled, blanks, _explain_unlabeled(model))


def _align(table: list[list[str]]) -> Iterator[str]:
    """Numbers go to the right of their columns, and the closing remarks to the left."""
    *widths, _ = (max(map(len, column)) for column in zip(*table, strict=True))
    for *cells, remark in table:
        yield "  ".join([*map(str.rjust, cells, widths), remark]).rstrip()


def _shorten(name: str) -> str:
    name = printable(name)
    half = _LONGEST_NAME // 2  # Long names often differ only at one end.
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 2]}..{name[-half:]}"


def _format(value: float) -> str:
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e9 else f"{value:z.4g}"


def _describe_differences(model: Model, names: Sequence[str], with_values: bool) -> list[str]:
    """Name each listed cluster's most unusual column, and any that are half as unusual."""
    centers = model.centers[:_LISTED_CLUSTERS]
    if 1 in (model.n_clusters, model.n_features) or isinstance(model.transform.metric, Haversine):
        return [""] * len(centers)
    n_listed = 3 if with_values else 2  # Beside the whole center there is less room.

    def describe(center: Floats, contrast: Floats) -> Iterator[str]:
        for i in np.argsort(-abs(contrast), kind="stable")[:n_listed]:
            if abs(contrast[i]) > abs(contrast).max() / 2:
                value = f" ({_format(center[i])})" if with_values else ""
                yield f"{'high' if contrast[i] > 0 else 'low'} {_shorten(names[i])}{value}"

    return [", ".join(describe(*pair)) for pair in zip(centers, _contrast(model), strict=False)]


def _contrast(model: Model) -> Floats:
    """Return how far each center is from the mean of all rows, in each column's deviations.

    That is in proportion to how far it is from the mean of the other clusters' rows.
    """
    if model.sample:
        shares, spreads = model.sample.sizes / model.sample.sizes.sum(), model.sample.deviations
    else:  # A model in the first saved format has no record of its sample.
        shares = np.full(model.n_clusters, 1 / model.n_clusters)
        spreads = np.ptp(model.representatives, axis=0)
    offsets = model.centers - (shares[:, None] * model.centers).sum(axis=0)
    contrast: Floats = offsets / np.where(spreads > 0, spreads, np.inf)
    return contrast


def _explain_unlabeled(model: Model) -> str:
    parameters = model.parameters
    has_threshold = parameters["distance_threshold"] is not None
    causes = {
        "outliers": parameters["mark_outliers"],
        "too isolated": has_threshold and parameters["min_cluster_size"] not in ("auto", 1),
        "skipped for a missing cell": model.predictor.skips_missing,
    }
    return ", or ".join(cause for cause, applies in causes.items() if applies)


def _note_choice_of_k(model: Model) -> Iterator[str]:
    parameters = model.parameters
    if parameters["n_clusters"] not in ("auto", None):
        return
    if parameters["distance_threshold"] is not None:
        return
    others = ", ".join(f"{k:,}" for k in model.suggested_n_clusters if k != model.n_clusters)
    runners_up = f" Runners-up: {others}." if others else ""
    if model.n_clusters == 1:
        yield f"No clusters were found.{runners_up} To split the rows anyway, give -k."
    else:
        yield f"Found {model.n_clusters:,} clusters.{runners_up} For another number, give -k."


def _note_dominant_column(model: Model, names: Sequence[str]) -> Iterator[str]:
    transform = model.transform
    can_scale = transform.divisors is None and not isinstance(transform.metric, Haversine)
    if not (can_scale and model.sample and np.count_nonzero(model.sample.deviations) > 1):
        return
    deviations = model.sample.deviations
    share = 1 / np.square(deviations / deviations.max()).sum()
    if share >= _NEARLY_ALL:
        name = _shorten(names[int(deviations.argmax())])
        yield (
            f"Nearly all the spread is in {name} ({share:.1%} of the variance). "
            "If the columns' units differ, use --scale standard."
        )
