"""Ways to lay rows out in the plane: as two columns, as principal components, or as a map."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np

from cure.model.fitted import Model
from cure.space.metrics import Cosine, Geographic, Haversine
from cure.support.types import Floats

_ROWS_FOR_COMPONENTS = 1000
_GAP_TO_CROSS_THE_DATE_LINE = 90  # Degrees. For less, the familiar map is worth its empty ocean.


class View(NamedTuple):
    place: Callable[[Floats], Floats]  # From rows to places in the plane.
    x_name: str
    y_name: str | None  # None if there is only one column to show.
    aspect: float = 1  # How much longer a unit of y is than a unit of x.
    share: float | None = None  # Of the variance, if some is out of sight.
    is_map: bool = False

    def spread(self, rows: Floats) -> Floats:
        """Place many rows. With one column, vary y at random, so that their density shows."""
        places = self.place(rows)
        if self.y_name is None:
            places[:, 1] = np.random.default_rng(0).uniform(-1, 1, len(places))
        return places


def choose_view(model: Model, rows: Floats, columns: Sequence[str | int] | None) -> View:
    """For the cosine metric, the rows must have the length that the representatives have."""
    metric, divisors = model.transform.metric, model.transform.divisors
    chosen = None if columns is None else _find_columns(model, columns)
    if isinstance(metric, Haversine) and chosen in (None, [1, 0]):
        return _map_view(rows, np.copy if isinstance(metric, Geographic) else np.degrees)
    if divisors is None:
        divisors = np.ones(model.n_features)
    if chosen is None and model.n_features > 2:
        return _component_view(rows, divisors)

    chosen = chosen or list(range(model.n_features))
    suffix = ", at unit length" if isinstance(metric, Cosine) else ""
    x_name, y_name = (
        (model.feature_names[i] if model.feature_names else f"column {i}") + suffix
        for i in (chosen[0], chosen[-1])
    )
    shown = np.unique(chosen)
    variances = np.square(_normalize(rows / divisors)).sum(axis=0)
    return View(
        lambda rows: np.pad(rows[:, chosen], [(0, 0), (0, 2 - len(chosen))]),
        x_name,
        y_name if len(chosen) == 2 else None,
        float(divisors[chosen[0]]) / float(divisors[chosen[-1]]),
        variances[shown].sum() if len(shown) < model.n_features and variances.any() else None,
    )


def principal_axes(rows: Floats, n_axes: int) -> Floats:
    """Return the directions of most variance as columns; zeros, where the rows have too few."""
    some = _normalize(rows[:: 1 + len(rows) // _ROWS_FOR_COMPONENTS])
    found = np.linalg.svd(some, full_matrices=False).Vh[:n_axes]
    # The sign is arbitrary, and would flip the picture from one machine to the next.
    found *= np.sign(np.take_along_axis(found, abs(found).argmax(axis=1, keepdims=True), axis=1))
    return np.pad(found, [(0, n_axes - len(found)), (0, 0)]).T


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


def _mean(rows: Floats) -> Floats:
    mean: Floats = (rows / len(rows)).sum(axis=0)  # Dividing first cannot overflow.
    return mean


def _normalize(rows: Floats) -> Floats:
    """Centre rows of any magnitude, and make their squares add up to 1 unless all are equal."""
    offsets = rows - rows[0]  # Makes a constant column exactly zero.
    if offsets.any():
        offsets /= abs(offsets).max()
        offsets -= _mean(offsets)
        offsets /= np.linalg.norm(offsets)
    return offsets  # type: ignore[no-any-return]


def _component_view(rows: Floats, divisors: Floats) -> View:
    scaled = rows / divisors
    mean, axes = _mean(scaled), principal_axes(scaled, 2)
    shares = np.square(_normalize(scaled) @ axes).sum(axis=0)
    return View(
        lambda rows: (rows / divisors - mean) @ axes,
        f"principal component 1 ({shares[0]:.0%})",
        f"principal component 2 ({shares[1]:.0%})",
        share=shares.sum() if shares.any() else None,
    )


def _map_view(rows: Floats, to_degrees: Callable[[Floats], Floats]) -> View:
    """Cut the globe open at the date line, unless the rows leave a far wider gap elsewhere."""
    latitudes, longitudes = to_degrees(rows).T
    around = np.sort((longitudes + 180) % 360 - 180)
    gaps = np.diff(around, prepend=around[-1] - 360)
    widest = gaps.argmax() if gaps.max() > gaps[0] + _GAP_TO_CROSS_THE_DATE_LINE else 0
    west = around[widest] - gaps[widest] / 2

    def place(rows: Floats) -> Floats:
        latitudes, longitudes = to_degrees(rows).T
        return np.column_stack([(longitudes - west) % 360 + west, latitudes])

    middle = np.radians(latitudes.min() + latitudes.max()) / 2
    aspect = 1 / max(np.cos(middle), 0.1)
    return View(place, "longitude (degrees)", "latitude (degrees)", aspect, is_map=True)
