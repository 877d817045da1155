"""Ways to lay rows out in the plane: as two columns, as principal components, or as a map."""

import math
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import Formatter

from cure.model.fitted import Model
from cure.space.metrics import Cosine, Geographic, Haversine
from cure.support.types import Floats

_ROWS_FOR_COMPONENTS = 1000
_SAVING_TO_CROSS_THE_DATE_LINE = 90  # Degrees of width. For less, the familiar map is better.


class View(NamedTuple):
    place: Callable[[Floats], Floats]  # From rows to places in the plane.
    names: list[str]  # Of the axes. With one name, y is random, so that the rows' density shows.
    aspect: float = 1  # How much longer a unit of y is than a unit of x.
    is_map: bool = False

    def set_up_axes(self, ax: Axes, places: Floats, title: str) -> None:
        ax.set_title(title, loc="left", size="medium")
        for axis, name in zip([ax.xaxis, ax.yaxis], self.names, strict=False):
            axis.set_label_text(name, parse_math=False, usetex=False)
        width, height = np.ptp(places, axis=0) * [1, self.aspect]
        if len(self.names) == 1:
            ax.set(yticks=[], ylim=(-2, 2))
        elif width / 5 < height and height / 5 < width:
            ax.set_aspect(self.aspect)  # True distances, unless the picture would be too narrow.
        if self.is_map:
            ax.xaxis.set_major_formatter(_format_longitude)


def choose_view(model: Model, rows: Floats, columns: Sequence[str | int] | None = None) -> View:
    """For the cosine metric, the rows must have the length that the representatives have."""
    metric, divisors = model.transform.metric, model.transform.divisors
    if divisors is None:
        divisors = np.ones(model.n_features)
    chosen = None if columns is None else _find_columns(model, columns)
    if isinstance(metric, Haversine) and chosen in (None, [1, 0]):
        return _map_view(rows, 1 if isinstance(metric, Geographic) else math.degrees(1))
    if chosen is None and model.n_features > 2:
        return _component_view(rows, divisors)
    chosen = chosen or list(range(model.n_features))

    def place(rows: Floats) -> Floats:
        if len(chosen) == 2:
            return rows[:, chosen]
        y = np.random.default_rng(0).uniform(-1, 1, len(rows))
        return np.column_stack([rows[:, chosen], y])

    suffix = ", at unit length" if isinstance(metric, Cosine) else ""
    names = [model.feature_names[i] if model.feature_names else f"column {i}" for i in chosen]
    aspect = float(divisors[chosen[0]]) / float(divisors[chosen[-1]])
    return View(place, [name + suffix for name in names], aspect)


def _find_columns(model: Model, columns: Sequence[str | int]) -> list[int]:
    names, n_features = model.feature_names or (), model.n_features

    def find(column: object) -> int:
        if column in names:
            return names.index(column)
        if isinstance(column, Integral) and -n_features <= int(column) < n_features:
            return int(column) % n_features
        known = "a name in feature_names_in_, or " if names else ""
        raise ValueError(f"No column {column!r}: give {known}a position under {n_features}.")

    chosen = list(map(find, np.atleast_1d(np.array(columns, object))))
    if len(chosen) not in (1, 2):
        raise ValueError(f"columns must name one or two columns, not {len(chosen)}.")
    return chosen


def _component_view(rows: Floats, divisors: Floats) -> View:
    some = rows[:: 1 + len(rows) // _ROWS_FOR_COMPONENTS] / divisors
    mean = (some / len(some)).sum(axis=0)  # Dividing first cannot overflow.
    offsets = np.vstack([some, mean]) - mean  # The added zeros give even one row two components.
    _, lengths, axes = np.linalg.svd(offsets / (abs(offsets).max() or 1), full_matrices=False)
    fractions = lengths**2 / (np.sum(lengths**2) or 1)
    # The sign is arbitrary, and would flip the picture from one machine to the next.
    plane = np.column_stack([axis * np.sign(max(axis, key=abs)) for axis in axes[:2]])
    names = [f"principal component {i + 1} ({fractions[i]:.0%})" for i in range(2)]
    return View(lambda rows: (rows / divisors - mean) @ plane, names)


def _map_view(rows: Floats, degrees_per_unit: float) -> View:
    """Start the map at the date line, or at Greenwich if that makes it far narrower."""

    def place(rows: Floats, west: float) -> Floats:
        latitudes, longitudes = rows.T * degrees_per_unit
        return np.column_stack([(longitudes - west) % 360 + west, latitudes])

    x, y = place(rows, -180).T
    west = 0 if np.ptp(x) - np.ptp(x % 360) > _SAVING_TO_CROSS_THE_DATE_LINE else -180
    aspect = 1 / max(np.cos(np.radians(y.min() + y.max()) / 2), 0.1)
    names = ["longitude (degrees)", "latitude (degrees)"]
    return View(lambda rows: place(rows, west), names, aspect, is_map=True)


def _format_longitude(degrees: float, _: object) -> str:
    """A map that crosses the date line runs on past 180."""
    return Formatter.fix_minus(f"{round(math.remainder(degrees, 360), 8):z.10g}")
