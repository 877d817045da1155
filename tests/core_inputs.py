"""Awkward inputs for the tests of the core."""

import math

import numpy as np
from hypothesis import strategies as st

from cure import _core
from cure.settings import SCATTER_SOURCES, Rules

LAYOUTS = {
    "normal": lambda rng, n, d: rng.normal(size=(n, d)),
    "heavy tails": lambda rng, n, d: rng.standard_cauchy((n, d)),
    "blobs": lambda rng, n, d: rng.normal(size=(n, d)) + 9 * rng.integers(4, size=(n, 1)),
    "repeats": lambda rng, n, d: rng.choice(rng.normal(size=(1 + n // 2, d)), n),
    "grid": lambda rng, n, d: 1.0 * rng.integers(2 + (1.5 * n) ** (1 / d), size=(n, d)),
    "far grid": lambda rng, n, d: 1e15 + rng.integers(2 + n ** (1 / d), size=(n, d)) / 8,
    "line": lambda rng, n, d: np.outer(rng.permutation(n), rng.integers(1, 4, d)) * 1.0,
    # Gaps widen, so that one cluster swallows the points one at a time.
    "chain": lambda rng, n, d: np.arange(n)[:, None] ** 1.5 + rng.normal(0, 0.001, (n, d)),
}
EXPONENTS = [2, 1, math.inf, 3, 1.5, 200]

seeds = st.integers(0, 2**32)
layouts = st.sampled_from(list(LAYOUTS))
exponents = st.sampled_from(EXPONENTS)
any_rules = st.builds(
    Rules,
    n_representatives=st.sampled_from([1, 2, 3, 5, 8, 9, 10, 16, 17, 25, 1000]),
    shrink=st.sampled_from([0.3, 0.0, 0.5, 1.0]) | st.floats(0, 1),
    scatter_from=st.sampled_from(SCATTER_SOURCES),
    p=exponents,
)


def make_rows(layout, n_rows, n_features, seed=0):
    return LAYOUTS[layout](np.random.default_rng(seed), n_rows, n_features)


def rows_of(n_rows, n_features):
    return st.builds(make_rows, layouts, st.sampled_from(n_rows), n_features, seeds)


def on_every_path(function, *args, **options):
    """Unlike the `vector_path` fixture, this lets the paths share one run of a slow oracle."""
    try:
        for path in _core.VECTOR_PATHS:
            _core.use_vector_path(path)
            yield function(*args, **options)
    finally:
        _core.use_vector_path(_core.VECTOR_PATHS[-1])
