"""What the command tells a person beside the table of clusters."""

from collections.abc import Iterator

import numpy as np

from cure.explain.description import name_columns, shorten
from cure.io.columns import list_some
from cure.io.files import FileSource
from cure.model.fitted import Model
from cure.space.metrics import Haversine

_NEARLY_ALL = 0.9  # Of the variance.


def list_columns(source: FileSource) -> str:
    file = source.files[0]
    weights = [] if file.weights is None else [file.weights]
    others = {"weights": weights, "left out": sorted(file.left_out + file.excluded)}
    notes = [f"{role}: {list_some(map(file.describe, own))}" for role, own in others.items() if own]
    features = list_some(map(file.describe, file.chosen))
    return f"Columns: {features} ({'; '.join(notes)})" if notes else f"Columns: {features}"


def note_changes(source: FileSource, n_escaped_cells: int) -> Iterator[str]:
    """Say how the output differs from the input."""
    if n_empty_rows := sum(sum(file.empty_rows) for file in source.files):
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
    fraction = 1 / np.square(deviations / deviations.max()).sum()
    if fraction >= _NEARLY_ALL:
        name = shorten(name_columns(model, source)[int(deviations.argmax())])
        yield (
            f"Nearly all the spread is in {name} ({fraction:.1%} of the variance). "
            "If the columns' units differ, use --scale standard."
        )
