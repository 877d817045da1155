"""Generated data in the plane, at any size. Rows are shuffled, and noise has the label -1."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from cure.support.types import Floats, Labels
from cure.support.validation import RandomState, check_integer, seed_from

__all__ = ["make_grid", "make_paper_shapes", "make_rings"]

_Draw: TypeAlias = Callable[[np.random.Generator, int], Floats]
_Part: TypeAlias = tuple[float, int, _Draw]  # Its fraction of the rows, its label, and its shape.


def make_paper_shapes(n_samples: int, random_state: RandomState = 0) -> tuple[Floats, Labels]:
    """Return X and y for the paper's Data set 1.

    It has one big circle, two small ones, two ellipses joined by a thin chain, and 4% noise.
    """
    parts: list[_Part] = [
        (0.44, 0, partial(_ellipse, (0, 0), (1, 1))),
        (0.10, 1, partial(_ellipse, (1.5, 0.33), (0.23, 0.23))),
        (0.10, 2, partial(_ellipse, (1.5, -0.33), (0.23, 0.23))),
        (0.16, 3, partial(_ellipse, (-0.4, 1.55), (0.6, 0.22))),
        (0.16, 4, partial(_ellipse, (1.2, 1.55), (0.6, 0.22))),
        (0.004, -1, _chain),
        (0.036, -1, partial(_square, -1.2, 2)),
    ]
    return _mix(parts, n_samples, random_state)


def make_grid(n_samples: int, random_state: RandomState = 0) -> tuple[Floats, Labels]:
    """Return X and y for the paper's Data set 2: 10 x 10 unit Gaussians, 5 apart."""
    parts = [(0.01, i, partial(_gaussian, (5 * (i // 10), 5 * (i % 10)))) for i in range(100)]
    return _mix(parts, n_samples, random_state)


def make_rings(n_samples: int, random_state: RandomState = 0) -> tuple[Floats, Labels]:
    """Return X and y for three rings, of radius 1, 2 and 3, in 2% noise."""
    parts: list[_Part] = [
        (0.15, 0, partial(_ring, 1)),
        (0.33, 1, partial(_ring, 2)),
        (0.50, 2, partial(_ring, 3)),
        (0.02, -1, partial(_square, -3.5, 3.5)),
    ]
    return _mix(parts, n_samples, random_state)


def _mix(parts: Sequence[_Part], n_samples: int, state: RandomState) -> tuple[Floats, Labels]:
    n_samples = check_integer("n_samples", n_samples, 1)
    generator = np.random.default_rng(seed_from(state))
    fractions, labels, draws = zip(*parts, strict=True)
    counts = np.diff(np.round(np.cumsum(fractions) * n_samples), prepend=0).astype(np.int64)
    X = np.concatenate([draw(generator, n) for draw, n in zip(draws, counts, strict=True)])
    order = generator.permutation(n_samples)
    return X.take(order, axis=0), np.array(labels, np.int32).repeat(counts)[order]


def _at_random_angles(generator: np.random.Generator, radii: Floats) -> Floats:
    angles = generator.uniform(0, 2 * np.pi, len(radii))
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def _ellipse(
    center: Sequence[float], half_axes: Sequence[float], generator: np.random.Generator, n: int
) -> Floats:
    return _at_random_angles(generator, np.sqrt(generator.random(n))) * half_axes + center


def _ring(radius: float, generator: np.random.Generator, n: int) -> Floats:
    return _at_random_angles(generator, generator.normal(radius, 0.09, n))


def _gaussian(center: Sequence[float], generator: np.random.Generator, n: int) -> Floats:
    return generator.normal(center, 1, (n, 2))


def _chain(generator: np.random.Generator, n: int) -> Floats:
    return np.column_stack([generator.uniform(0.2, 0.6, n), generator.normal(1.55, 0.004, n)])


def _square(low: float, high: float, generator: np.random.Generator, n: int) -> Floats:
    return generator.uniform(low, high, (n, 2))
