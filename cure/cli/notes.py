"""What the command tells a person beside the table of clusters."""

from collections.abc import Iterator

import numpy as np

from cure.explain.description import name_columns, shorten
from cure.io.files import FileSource
from cure.model.fitted import Model
from cure.space.metrics import Haversine

_LISTED_COLUMNS = 20
_NEARLY_ALL = 0.9  # Of the variance.


def list_columns(source: FileSource) -> str:
    file = source.files[0]

    def join(columns: list[int]) -> str:
        more = len(columns) - _LISTED_COLUMNS
        listed = ", ".join(map(file.describe, columns[:_LISTED_COLUMNS]))
        return f"{listed} and {more:,} more" if more > 0 else listed

    weights = [] if file.weights is None else [file.weights]
    others = {"weights": weights, "left out": sorted(file.left_out + file.excluded)}
    notes = "; ".join(f"{role}: {join(columns)}" for role, columns in others.items() if columns)
    return f"Columns: {join(file.chosen)}" + (notes and f" ({notes})")


def note_changes(n_empty_rows: int, n_escaped_cells: int) -> Iterator[str]:
    """Say how the output differs from the input."""
    if n_empty_rows:
        yield f"Empty rows, which got no label: {n_empty_rows:,}."
    if n_escaped_cells:
        yield (
            f"Cells that got a leading apostrophe, so that no spreadsheet runs them: "
            f"{n_escaped_cells:,}. Parquet output keeps them as they are."
        )


def note_choice_of_k(model: Model) -> Iterator[str]:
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


def note_dominant_column(model: Model, source: FileSource) -> Iterator[str]:
    transform = model.transform
    can_scale = transform.divisors is None and not isinstance(transform.metric, Haversine)
    if not (can_scale and model.sample and np.count_nonzero(model.sample.deviations) > 1):
        return
    deviations = model.sample.deviations
    share = 1 / np.square(deviations / deviations.max()).sum()
    if share >= _NEARLY_ALL:
        name = shorten(name_columns(model, source)[int(deviations.argmax())])
        yield (
            f"Nearly all the spread is in {name} ({share:.1%} of the variance). "
            "If the columns' units differ, use --scale standard."
        )
