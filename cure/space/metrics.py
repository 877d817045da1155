"""Metrics. The core knows only Lp distances, so the others go through the unit sphere.

To add one, subclass `Metric` and list it in `METRICS`.
"""

import math
import re
from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn

import numpy as np
from numpy.typing import NDArray

from cure import _core
from cure.support.types import Floats, Mask, Names
from cure.support.validation import check_choice, check_number

EARTH_RADIUS = 6371.0088  # The mean, in kilometres.
SKIP_MISSING = "To give -1 to such rows, fit with missing='skip' (--missing skip)."

_is_longitude = re.compile(r"(?i)(?!.*lat).*(lon|lng)").match


class BadRowError(ValueError):
    """A row that cannot be used, by its position in an array. `Rows` gives it its true number."""

    def __init__(
        self, row: int, fault: str, column: int | str | None = None, advice: str = ""
    ) -> None:
        super().__init__(row, fault)
        self.row, self.fault, self.column, self.advice = row, fault, column, advice
        self.place = ""  # What the number counts within, if not the whole source.

    def __str__(self) -> str:
        column = "" if self.column is None else f", in column {self.column!r}"
        return f"Row {self.row}{self.place} {self.fault}{column}. {self.advice}".strip()


@dataclass(frozen=True)
class Metric:
    """An Lp metric, and the way from a user's rows to the core's points and back."""

    name: str
    p: float

    largest_distance: ClassVar[float] = math.inf
    unit: ClassVar[str] = ""  # Of distances, for messages.

    def embed(self, rows: Floats) -> Floats:
        """Map rows to points. An Lp metric leaves it to the core to notice NaN and infinity."""
        return rows

    def check(self, rows: Floats) -> Floats:
        """Map rows to points, or name the first row that has no place in this metric."""
        points = self.embed(rows)
        if not np.isfinite(points).all():
            self.reject(rows, int(np.isfinite(points).all(axis=1).argmin()))
        return points

    def reject(self, rows: Floats, row: int) -> NoReturn:
        values = rows[row]
        if np.isfinite(values).all():
            raise self._explain(row, values)
        column = int(np.isfinite(values).argmin())
        if np.isnan(values[column]):
            raise BadRowError(row, "contains NaN or a masked value", column, SKIP_MISSING)
        raise BadRowError(row, "contains infinity", column)

    def _explain(self, row: int, values: Floats) -> BadRowError:
        return BadRowError(row, f"has no {self.name} distance to other rows")

    def find_complete(self, rows: NDArray[np.floating[Any]]) -> Mask:
        """Say which rows missing="skip" keeps."""
        is_complete = np.ones(len(rows), bool)
        is_complete[np.flatnonzero(np.isnan(rows)) // rows.shape[1]] = False
        return is_complete

    def project(self, points: Floats) -> Floats:
        """Map points, which may lie inside the sphere, back to rows."""
        return points

    def from_core(self, distances: Floats) -> Floats:
        return distances

    def check_names(self, names: Names | None) -> None:
        """Refuse columns whose names show that they are not what the metric takes."""

    def check_threshold(self, name: str, value: object) -> float:
        """A threshold beyond all distances was most likely meant in another unit."""
        threshold = check_number(name, value, 0)
        if threshold > self.largest_distance:
            raise ValueError(
                f"{name}={threshold:g} is more than any {self.name} distance, which is at most "
                f"{self.largest_distance:.6g}. Its unit is {self.unit}."
            )
        return threshold


class Cosine(Metric):
    largest_distance, unit = 2, "1 minus the cosine of the angle"

    def embed(self, rows: Floats) -> Floats:
        points = _core.normalize_rows(rows)
        if len(points) < len(rows):
            self.reject(rows, len(points))
        return points

    def _explain(self, row: int, values: Floats) -> BadRowError:
        fault = "is a zero vector, which has no direction and so no cosine distance"
        return BadRowError(row, fault, advice=SKIP_MISSING)

    def find_complete(self, rows: NDArray[np.floating[Any]]) -> Mask:
        """A zero vector, as an empty document gives, counts as missing."""
        is_complete: Mask = super().find_complete(rows) & rows.any(axis=1)
        return is_complete

    def project(self, points: Floats) -> Floats:
        lengths = np.linalg.norm(points, axis=1, keepdims=True)
        projected: Floats = points / np.where(lengths > 0, lengths, 1)
        return projected

    def from_core(self, distances: Floats) -> Floats:
        return distances * distances / 2


class Haversine(Metric):
    largest_distance = math.pi
    unit = "radians; metric='geographic' takes degrees and kilometres"
    _RADIANS, _RADIUS = 1.0, 1.0  # In one unit of the rows, and in the unit of distances.
    # Rounding to float32 takes a pole just past pi / 2.
    _LIMITS = (math.pi / 2 + 1e-6, 2 * math.pi + 1e-6)

    def embed(self, rows: Floats) -> Floats:
        if rows.shape[1] != 2:
            raise ValueError(
                f"metric={self.name!r} needs 2 columns, latitude and longitude, "
                f"not {rows.shape[1]}."
            )
        latitude, longitude = np.multiply(rows.T, self._RADIANS, order="C")
        in_range = (abs(latitude) <= self._LIMITS[0]) & (abs(longitude) <= self._LIMITS[1])
        if not in_range.all():
            self.reject(rows, int(in_range.argmin()))
        radius = np.cos(latitude)
        return np.column_stack(
            [radius * np.cos(longitude), radius * np.sin(longitude), np.sin(latitude)]
        )

    def check_names(self, names: Names | None) -> None:
        if names and len(names) == 2 and _is_longitude(names[0]) and "lat" in names[1].lower():
            raise ValueError(
                f"metric={self.name!r} takes latitude first, but the columns are {list(names)}. "
                f"Swap them, as with --columns {names[1]},{names[0]}."
            )

    def _explain(self, row: int, values: Floats) -> BadRowError:
        fault = (
            f"has latitude {values[0]:g} and longitude {values[1]:g}, which look like degrees. "
            "The haversine metric takes radians, latitude first; metric='geographic' takes degrees"
        )
        return BadRowError(row, fault)

    def project(self, points: Floats) -> Floats:
        x, y, z = points.T
        angles: Floats = np.column_stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
        return angles / self._RADIANS

    def from_core(self, distances: Floats) -> Floats:
        return 2 * self._RADIUS * np.arcsin(np.minimum(distances / 2, 1))


class Geographic(Haversine):
    largest_distance, unit = math.pi * EARTH_RADIUS, "kilometres"
    _RADIANS, _RADIUS = math.pi / 180, EARTH_RADIUS

    def _explain(self, row: int, values: Floats) -> BadRowError:
        fault = (
            f"has latitude {values[0]:g} and longitude {values[1]:g}, which is no place on Earth. "
            "The geographic metric takes degrees, latitude first"
        )
        return BadRowError(row, fault)


# Each name's class and exponent. Minkowski's is the user's `p`.
METRICS: dict[str, tuple[type[Metric], float | None]] = {
    **dict.fromkeys(["euclidean", "l2"], (Metric, 2.0)),
    **dict.fromkeys(["manhattan", "cityblock", "l1"], (Metric, 1.0)),
    "chebyshev": (Metric, math.inf),
    "minkowski": (Metric, None),
    "cosine": (Cosine, 2.0),
    "haversine": (Haversine, 2.0),
    "geographic": (Geographic, 2.0),
}


def metric_named(name: str, p: float) -> Metric:
    """Return the metric for a user's `metric` and `p`."""
    name, p = check_choice("metric", name, METRICS), check_number("p", p, 1)
    kind, exponent = METRICS[name]
    if exponent and p != 2:
        raise ValueError(f"p={p:g} needs metric='minkowski', not metric={name!r}.")
    return kind(name, exponent or p)
