"""Rows in the colours of their clusters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.legend_handler import HandlerPathCollection

from cure import pipeline
from cure.model.fitted import Model, fitted_model
from cure.plot.style import GREY, INK, PALETTE, cluster_colors, count, new_axes, write_numbers
from cure.plot.views import choose_view
from cure.space.metrics import Cosine
from cure.space.rows import Rows
from cure.support.execution import SERIAL
from cure.support.types import Floats, Labels

_MOST_ROWS = 30_000
_MOST_VALUES = 1 << 23  # Fewer rows are drawn if they are wide.
_COVERED_FRACTION = 0.4  # Of the axes, by the markers of all rows together.
_MOST_REPRESENTATIVES = 3000
_LEAST_NUMBERED_FRACTION = 1 / 150  # Among many clusters, a number would hide a smaller one.
_ROWS_TO_PLACE_A_NUMBER = 200


def clusters(
    model: Any, X: Any, ax: Axes | None = None, *, columns: Sequence[str | int] | None = None
) -> Axes:
    """Draw rows in their clusters' colours, with the representatives and any outliers.

    Representatives are dots, and the sampled rows that labelling adds to them are plus signs.
    Large data is thinned by a sample. More than two columns are projected on their first two
    principal components, after any scaling. Cosine rows are drawn at unit length, and places as a
    map. Rows that the model skips for a missing cell are left out.

    Parameters
    ----------
    model : fitted `cure.CURE`
    X : anything that `model.predict` takes
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.
    columns : one or two names or positions, optional
        Draw these of the model's columns along x and y, in their own units.
    """
    fitted = fitted_model(model)
    rows, labels, how_many = _label_some_rows(fitted, X)
    view, parameters = choose_view(fitted, rows, columns), fitted.parameters
    places, colors = view.place(rows), cluster_colors(fitted)

    ax = ax or new_axes()
    draw_rows(ax, places, labels, colors)
    if len(colors) <= len(PALETTE):  # For the legend, since numbers can cover each other.
        for label, color in enumerate(colors):
            ax.scatter([], [], color=color, label=f"cluster {label}")
    # Under a threshold, by default, every row is a representative.
    if parameters["distance_threshold"] is None or parameters["shrink"] != "auto":
        points, n_added = view.place(fitted.representatives), fitted.predictor.labeler.n_added
        _draw_points(ax, points[n_added:], "representatives", "o")
        _draw_points(ax, points[:n_added], "added rows", "+")
    numbered, sizes = np.unique(labels[labels >= 0], return_counts=True)
    if len(numbered) > len(PALETTE):
        numbered = numbered[sizes >= _LEAST_NUMBERED_FRACTION * len(labels)]
    write_numbers(ax, {i: _find_densest(places[labels == i]) for i in numbered}, colors)
    view.set_up_axes(ax, places, f"{count(fitted.n_clusters, 'cluster')}, {how_many}")
    if keys := dict.fromkeys(ax.get_legend_handles_labels()[0], HandlerPathCollection(sizes=[20])):
        ax.legend(handler_map=keys, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def _label_some_rows(model: Model, X: Any) -> tuple[Floats, Labels, str]:
    """Return rows to draw, their labels, and how many of the data they are, in words."""
    source, transform = pipeline.open_for(model, X), model.transform
    sample = source.sample(min(_MOST_ROWS, 1 + _MOST_VALUES // source.n_features), 0, SERIAL)
    labels = model.predictor.label(Rows(sample.rows, offsets=sample.indices))
    is_complete = ~np.isnan(sample.rows).any(axis=1)
    if not is_complete.any():
        raise ValueError("There is nothing to draw: every row has a missing cell.")
    rows = sample.rows[is_complete].astype(float)
    if isinstance(transform.metric, Cosine):
        rows = transform.to_rows(transform.to_points(rows))
    part = f"{len(rows):,} of " if len(rows) < sample.n_source_rows else ""
    return rows, labels[is_complete], part + count(sample.n_source_rows, "row")


def draw_rows(ax: Axes, places: Floats, labels: Labels, colors: Floats) -> None:
    """They are drawn as pixels, which keeps a PDF or an SVG small."""
    room = np.prod(ax.bbox.size) * (72 / ax.figure.dpi) ** 2  # In square points, as markers are.
    area = np.clip(_COVERED_FRACTION * room / max(1, len(places)), 3, 30)
    if (labels < 0).any():
        x, y = places[labels < 0].T
        ax.scatter(x, y, 2 * area, GREY, marker="x", lw=0.6, label="outliers", rasterized=True)
    x, y = places[labels >= 0].T
    ax.scatter(x, y, area, colors[labels[labels >= 0]], lw=0, gid="rows", rasterized=True)


def _draw_points(ax: Axes, places: Floats, name: str, marker: str) -> None:
    """The more there are, the smaller they are drawn, or they would hide the rows."""
    if len(places):
        x, y = places[:: 1 + (len(places) - 1) // _MOST_REPRESENTATIVES].T
        ax.scatter(x, y, np.clip(2500 / len(x), 0.8, 12), INK, marker=marker, lw=0.5, label=name)


def _find_densest(places: Floats) -> Floats:
    """A number goes there and not at the mean, since a ring's mean is not on the ring."""
    some = places[:: 1 + len(places) // _ROWS_TO_PLACE_A_NUMBER]
    distances = np.hypot(*(some - some[:, None]).T)
    return np.asarray(some[np.quantile(distances, 0.2, axis=0).argmin()])
