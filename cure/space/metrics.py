"""Metrics. The core knows only Lp distances, so cosine and haversine go through the unit sphere."""

import math
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from cure import _core
from cure.support.types import Floats
from cure.support.validation import check_choice, check_number

_EXPONENTS = {"euclidean": 2.0, "manhattan": 1.0, "chebyshev": math.inf}
METRICS = (*_EXPONENTS, "minkowski", "cosine", "haversine")


class BadRowError(ValueError):
    """A row with no place in the metric. A caller that knows more of its position can reword it."""

    def __init__(self, row: int, fault: str) -> None:
        super().__init__(row, fault)
        self.row, self.fault = row, fault

    def at_row(self, row: int) -> "BadRowError":
        return BadRowError(row, self.fault)

    def __str__(self) -> str:
        return f"Row {self.row} {self.fault}"


@dataclass(frozen=True)
class Metric:
    """An Lp metric, and the way from a user's rows to the core's points and back."""

    name: str
    p: float

    def embed(self, rows: Floats, first_row: int = 0) -> Floats:
        """Map rows to points. An Lp metric leaves it to the core to notice NaN and infinity."""
        return rows

    def check(self, rows: Floats, first_row: int = 0) -> Floats:
        """Map rows to points, or name the first row that has no place in this metric."""
        points = self.embed(rows, first_row)
        if not np.isfinite(points).all():
            self.reject(rows, int(np.isfinite(points).all(axis=1).argmin()), first_row)
        return points

    def reject(self, rows: Floats, row: int, first_row: int) -> NoReturn:
        values = rows[row]
        if np.isfinite(values).all():
            raise BadRowError(first_row + row, self._fault(values))
        column = int(np.isfinite(values).argmin())
        value = "NaN or a masked value" if np.isnan(values[column]) else "infinity"
        raise BadRowError(first_row + row, f"contains {value}, in column {column}.")

    def _fault(self, values: Floats) -> str:
        return f"has no {self.name} distance to other rows."

    def project(self, points: Floats) -> Floats:
        """Map points, which may lie inside the sphere, back to rows."""
        return points

    def from_core(self, distances: Floats) -> Floats:
        return distances


class Cosine(Metric):
    def embed(self, rows: Floats, first_row: int = 0) -> Floats:
        points = _core.normalize_rows(rows)
        if len(points) < len(rows):
            self.reject(rows, len(points), first_row)
        return points

    def _fault(self, values: Floats) -> str:
        return "is a zero vector, which has no direction and so no cosine distance."

    def project(self, points: Floats) -> Floats:
        lengths = np.linalg.norm(points, axis=1, keepdims=True)
        projected: Floats = points / np.where(lengths > 0, lengths, 1)
        return projected

    def from_core(self, distances: Floats) -> Floats:
        return distances * distances / 2


class Haversine(Metric):
    # Rounding to float32 takes a pole just past pi / 2.
    _LIMITS = (math.pi / 2 + 1e-6, 2 * math.pi + 1e-6)

    def embed(self, rows: Floats, first_row: int = 0) -> Floats:
        if rows.shape[1] != 2:
            raise ValueError(
                f"Haversine needs 2 columns, latitude and longitude, not {rows.shape[1]}."
            )
        latitude, longitude = rows.T
        in_range = (abs(latitude) <= self._LIMITS[0]) & (abs(longitude) <= self._LIMITS[1])
        if not in_range.all():
            self.reject(rows, int(in_range.argmin()), first_row)
        radius = np.cos(latitude)
        return np.column_stack(
            [radius * np.cos(longitude), radius * np.sin(longitude), np.sin(latitude)]
        )

    def _fault(self, values: Floats) -> str:
        return (
            f"has latitude {values[0]:g} and longitude {values[1]:g}, which look like degrees. "
            "The haversine metric takes radians, latitude first; convert with numpy.radians."
        )

    def project(self, points: Floats) -> Floats:
        x, y, z = points.T
        return np.column_stack([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])

    def from_core(self, distances: Floats) -> Floats:
        return 2 * np.arcsin(np.minimum(distances / 2, 1))


def metric_named(name: str, p: float) -> Metric:
    """Return the metric for a user's `metric` and `p`."""
    name = check_choice("metric", name, METRICS)
    p = check_number("p", p, 1)
    if name == "minkowski":
        return Metric(name, p)
    if p != 2:
        raise ValueError(f"p={p:g} needs metric='minkowski', not metric={name!r}.")
    kind = {"cosine": Cosine, "haversine": Haversine}.get(name, Metric)
    return kind(name, _EXPONENTS.get(name, 2.0))
