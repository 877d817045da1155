"""Rows in the colours of their clusters."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.ticker import Formatter

from cure import pipeline
from cure.model.fitted import Model, fitted_model
from cure.plot.style import (
    GREY,
    INK,
    PALETTE,
    add_legend,
    cluster_colors,
    count,
    legend_key,
    new_axes,
)
from cure.plot.views import View, choose_view
from cure.space.metrics import Cosine
from cure.space.rows import Rows
from cure.support.execution import SERIAL
from cure.support.types import Floats, Labels

if TYPE_CHECKING:
    from cure.estimator import CURE

_MOST_ROWS = 30_000
_MOST_VALUES = 1 << 23  # Fewer rows are drawn if they are wide.
_INKED_SHARE = 0.4  # Of the axes, by the markers of all rows together.
_MOST_REPRESENTATIVES = 3000
_LEAST_NUMBERED_SHARE = 1 / 150  # Among many clusters, a number would hide a smaller one.
_ROWS_TO_PLACE_A_NUMBER = 200


def clusters(
    model: "CURE | Model",
    X: Any,
    ax: Axes | None = None,
    *,
    columns: Sequence[str | int] | None = None,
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
    rows, labels, description = _label_some_rows(fitted, X)
    view = choose_view(fitted, rows, columns)
    places, colors = view.spread(rows), cluster_colors(fitted)

    ax = ax or new_axes()
    draw_rows(ax, places, labels, colors)
    keys, parameters = _make_keys(labels, colors), fitted.parameters
    # Under a threshold, by default, every row is a representative.
    if parameters["distance_threshold"] is None or parameters["shrink"] != "auto":
        labeler, points = fitted.predictor.labeler, view.place(fitted.representatives)
        own, added = slice(labeler.n_added, None), slice(labeler.n_added)
        keys.append(_draw_points(ax, points[own], labeler.labels[own], "representatives", "o"))
        if labeler.n_added:
            keys.append(_draw_points(ax, points[added], labeler.labels[added], "added rows", "+"))
    _number_clusters(ax, places, labels)
    frame(ax, view, places)
    share = "" if view.share is None else f", {view.share:.0%} of the variance shown"
    title = f"{count(fitted.n_clusters, 'cluster')}, {description}{share}"
    ax.set_title(title, loc="left", size="medium")
    add_legend(ax, keys)
    return ax


def _label_some_rows(model: Model, X: Any) -> tuple[Floats, Labels, str]:
    """Return rows to draw, their labels, and how many of the data they are, in words."""
    source, transform = pipeline.open_for(model, X), model.transform
    sample = source.sample(min(_MOST_ROWS, 1 + _MOST_VALUES // source.n_features), 0, SERIAL)
    labels = model.predictor.label(Rows(sample.rows, offsets=sample.indices))
    is_complete = ~np.isnan(sample.rows).any(axis=1)
    if not is_complete.any():
        raise ValueError("There is nothing to draw: every row has a missing cell.")
    rows = sample.rows[is_complete]
    if isinstance(transform.metric, Cosine):
        rows = transform.to_rows(transform.to_points(rows))
    part = f"{len(rows):,} of " if len(rows) < sample.n_source_rows else ""
    return rows, labels[is_complete], part + count(sample.n_source_rows, "row")


def draw_rows(ax: Axes, places: Floats, labels: Labels, colors: Floats) -> None:
    width, height = (
        np.array(ax.bbox.size) * 72 / ax.figure.dpi
    )  # In points, as markers are measured.
    area = np.clip(_INKED_SHARE * width * height / max(1, len(places)), 3, 30)
    scatter = partial(ax.scatter, rasterized=True)  # Keeps a PDF or an SVG small.
    x, y = places[labels < 0].T
    scatter(x, y, s=2 * area, c=GREY, marker="x", lw=0.6, gid="outliers")
    x, y = places[labels >= 0].T
    scatter(x, y, s=area, c=colors[labels[labels >= 0]], lw=0, gid="rows")


def _draw_points(ax: Axes, places: Floats, labels: Labels, name: str, marker: str) -> Line2D:
    """Thin and shrink them as they multiply, or they would hide the rows. Return their key."""
    by_cluster = np.argsort(labels, kind="stable")
    shown = places[by_cluster[:: 1 + (len(places) - 1) // _MOST_REPRESENTATIVES]]
    area = np.clip(2500 / len(shown), 0.8, 12)
    ax.scatter(shown[:, 0], shown[:, 1], s=area, c=INK, marker=marker, lw=0.5, gid=name)
    return legend_key(name, INK, marker, size=4)


def _number_clusters(ax: Axes, places: Floats, labels: Labels) -> None:
    """Put each number where its cluster is thickest, since a ring's centre is not on it."""
    drawn, sizes = np.unique(labels[labels >= 0], return_counts=True)
    halo, size = withStroke(linewidth=2.5, foreground="white"), 11
    if len(drawn) > len(PALETTE):
        drawn, size = drawn[sizes >= _LEAST_NUMBERED_SHARE * len(labels)], 7
    for cluster in drawn:
        members = places[labels == cluster]
        members = members[:: 1 + len(members) // _ROWS_TO_PLACE_A_NUMBER]
        distances = np.hypot(*(members - members[:, None]).T)
        x, y = members[np.quantile(distances, 0.2, axis=0).argmin()]
        ax.text(x, y, str(cluster), size=size, ha="center", va="center", path_effects=[halo])


def frame(ax: Axes, view: View, places: Floats) -> None:
    ax.set_xlabel(view.x_name, parse_math=False, usetex=False)
    if view.y_name is None:
        ax.set(yticks=[], ylim=(-2, 2))
        return
    ax.set_ylabel(view.y_name, parse_math=False, usetex=False)
    width, height = np.ptp(places, axis=0)
    if width / 5 < height * view.aspect and height * view.aspect / 5 < width:
        ax.set_aspect(view.aspect)  # True distances, unless they would leave only a sliver.
    if view.is_map:
        ax.xaxis.set_major_formatter(_format_longitude)


def _format_longitude(degrees: float, _: object) -> str:
    """A map that crosses the date line runs on past 180."""
    return Formatter.fix_minus(f"{round(math.remainder(degrees, 360), 8):z.10g}")


def _make_keys(labels: Labels, colors: Floats) -> list[Line2D]:
    """List the largest clusters, with their shares of the rows."""
    outliers, *shares = np.bincount(labels + 1, minlength=1 + len(colors)) / len(labels)
    listed = range(min(len(colors), len(PALETTE)))
    keys = [legend_key(f"{i} ({shares[i]:.1%})", tuple(colors[i]), "o") for i in listed]
    if n_more := len(colors) - len(listed):
        keys.append(legend_key(f"and {n_more:,} more", INK, ""))
    if outliers:
        keys.append(legend_key("outliers", GREY, "x"))
    return keys
