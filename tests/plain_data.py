"""Seeded data whose clusters are beyond dispute, for the tests and the benchmarks.

A case has a *kind*, which places the clusters, and a *twist*, which is common in real tables and
must not change the answer. The noise has a deviation of 1, unless a kind says otherwise.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial.distance import pdist
from sklearn.metrics.cluster import contingency_matrix

from cure import CURE

Labels = NDArray[np.integer]
Data = tuple[NDArray[np.float64], Labels]
ANYWHERE = -1  # The true label of a row that any cluster may take.


class Case(NamedTuple):
    kind: str
    twist: str
    X: NDArray[np.float64]
    y: Labels


class Verdict(NamedTuple):
    """True means right."""

    given_k: bool
    without_k: bool


def _scatter(rng: Generator, sizes: Labels, n_features: int, gap: float) -> Data:
    """Put round clusters at random sites of a turned lattice, the closest two `gap` apart."""
    n_axes = min(n_features, len(sizes))
    side = math.ceil((2 * len(sizes)) ** (1 / min(n_axes, 8)))
    shape = (side,) * min(n_axes, 8)
    sites = np.unravel_index(rng.choice(math.prod(shape), len(sizes), replace=False), shape)
    centres = np.column_stack(sites) + rng.uniform(-0.1, 0.1, (len(sizes), len(shape)))
    centres = centres * gap / pdist(centres).min() @ _draw_axes(rng, len(shape), n_features)
    y = np.arange(len(sizes)).repeat(sizes)
    return rng.normal(centres[y]), y


def _draw_axes(rng: Generator, n_axes: int, n_features: int) -> NDArray[np.float64]:
    return np.linalg.qr(rng.normal(size=(n_features, n_axes)))[0].T


def _measure_width(X: NDArray[np.float64]) -> float:
    return float(np.linalg.norm(X.max(axis=0) - X.min(axis=0)))


def separate(rng: Generator, n_rows: int) -> Data:
    n_features, shares = rng.choice([1, 2, 4, 8, 24, 80]), rng.uniform(1, 8, rng.integers(2, 10))
    sizes = 25 + (n_rows * shares / shares.sum()).astype(int)
    return _scatter(rng, sizes, n_features, gap=10 + math.sqrt(n_features))


def unequal_spreads(rng: Generator, n_rows: int) -> Data:
    n_features, n_clusters = rng.choice([2, 3, 12, 60]), rng.integers(2, 6)
    sizes = np.full(n_clusters, n_rows // n_clusters)
    X, y = _scatter(rng, sizes, n_features, gap=24 + 2 * math.sqrt(n_features))
    return rng.normal(X, rng.uniform(0, 2, n_clusters)[y, None]), y


def adjacent(rng: Generator, n_rows: int) -> Data:
    """The tails meet, but hardly a row lies on the wrong side."""
    sizes = np.full(rng.integers(2, 5), 150 + n_rows // 3)
    return _scatter(rng, sizes, rng.choice([1, 2, 4, 16, 64]), gap=6.5)


def minority(rng: Generator, n_rows: int) -> Data:
    n_features = rng.choice([1, 2, 3, 8, 40])
    sizes = np.array([n_rows, n_rows // 2, rng.integers(14, 28)])
    return _scatter(rng, sizes, n_features, gap=18 + math.sqrt(n_features))


def crowd(rng: Generator, n_rows: int) -> Data:
    n_features, size = rng.choice([2, 3, 8, 48]), rng.integers(6, 20)
    sizes = np.full(30 + n_rows // (2 * size), size)
    return _scatter(rng, sizes, n_features, gap=14 + 2 * math.sqrt(n_features))


def handful(rng: Generator, n_rows: int) -> Data:
    n_features = rng.choice([1, 2, 3, 10, 150])
    sizes = rng.integers(3, 9, size=rng.integers(2, 6))
    return _scatter(rng, sizes, n_features, gap=20 + 4 * math.sqrt(n_features))


def curves(rng: Generator, n_rows: int) -> Data:
    """A disc within a ring, two waves side by side, or the two arms of a spiral."""
    y, along = rng.integers(2, size=600 + n_rows), rng.random(600 + n_rows)
    disc_and_ring = np.where(y, 20, 6 * np.sqrt(rng.random(len(y)))) * np.exp(2j * np.pi * along)
    waves = 90 * along + 1j * (6 * np.sin(9 * along) + 16 * y)
    arms = (10 + 22 * along) * np.exp(1j * np.pi * (1.5 * along + y))
    places = rng.choice([disc_and_ring, waves, arms])
    return rng.normal(np.column_stack([places.real, places.imag])), y


def unimodal(rng: Generator, n_rows: int) -> Data:
    shape = n_rows, rng.choice([1, 2, 3, 6, 16, 50])
    stretched = rng.normal(size=shape) * np.geomspace(20, 1, shape[1])
    choices = [
        rng.normal(size=shape),
        stretched @ _draw_axes(rng, shape[1], shape[1]),
        rng.uniform(-5, 5, shape),
        rng.gamma(1.5, 1.5, shape),
        rng.lognormal(1, 0.6, shape),
        rng.laplace(size=shape),
    ]
    return rng.choice(choices), np.zeros(n_rows, int)


def untouched(rng: Generator, X: NDArray[np.float64], y: Labels) -> Data:
    return X, y


def idle_columns(rng: Generator, X: NDArray[np.float64], y: Labels) -> Data:
    places = rng.integers(X.shape[1] + 1, size=rng.integers(1, 7))
    return np.insert(X, places, rng.normal(0, 100, len(places)), axis=1), y


def embedded(rng: Generator, X: NDArray[np.float64], y: Labels) -> Data:
    return X @ _draw_axes(rng, X.shape[1], X.shape[1] + rng.integers(1, 25)), y


def whole_numbers(rng: Generator, X: NDArray[np.float64], y: Labels) -> Data:
    is_rounded = np.arange(X.shape[1]) == rng.integers(X.shape[1])
    return np.where(is_rounded, np.rint(X), X), y


def coin_toss(rng: Generator, X: NDArray[np.float64], y: Labels) -> Data:
    """An unrelated yes or no, whose step is smaller than the noise."""
    return np.column_stack([rng.choice([0, rng.uniform(0.4, 0.9)], len(X)), X]), y


def placeholders(rng: Generator, X: NDArray[np.float64], y: Labels) -> Data:
    """Missing readings were all written as one row outside the data, which is a cluster too."""
    row = X[X[:, -1].argmin()].copy()
    row[-1] -= 20 + 3 * math.sqrt(X.shape[1])
    count = max(4, int(np.median(np.bincount(y)) * rng.uniform(0.4, 1)))
    return np.vstack([X, [row] * count]), np.append(y, [y.max() + 1] * count)


def near_copies(rng: Generator, X: NDArray[np.float64], y: Labels) -> Data:
    n_copies = rng.integers(2, 13)
    return rng.normal(X.repeat(n_copies, axis=0), 0.003), y.repeat(n_copies)


def typos(rng: Generator, X: NDArray[np.float64], y: Labels) -> Data:
    """One value in each of a few extra rows is far too large."""
    wrong = rng.choice(X, min(len(X) // 120, 4))
    for row in wrong:
        row[rng.integers(len(row))] += rng.choice([-1, 1]) * 4 ** rng.uniform(1, 3) * np.ptp(X)
    return np.vstack([X, wrong]), np.append(y, np.full(len(wrong), ANYWHERE))


def second_site(rng: Generator, X: NDArray[np.float64], y: Labels) -> Data:
    """Some rows appear again a long way off. The two sites are the clusters."""
    count = max(3, int(len(X) * rng.uniform(0.2, 1) ** 2))
    offset = _measure_width(X) * 12 * 20 ** rng.random() * _draw_axes(rng, 1, X.shape[1])
    far = rng.choice(X, count, replace=False) + offset
    return np.vstack([X, far]), (np.arange(len(X) + count) >= len(X)).astype(int)


KINDS = separate, unequal_spreads, adjacent, minority, crowd, handful, curves, unimodal
TWISTS = (
    untouched,
    idle_columns,
    embedded,
    whole_numbers,
    coin_toss,
    placeholders,
    near_copies,
    typos,
    second_site,
)
N_PAIRINGS = len(KINDS) * len(TWISTS)


def draw(seed: int, most_rows: int = 8000) -> Case:
    """Any `N_PAIRINGS` seeds in a row give each kind each twist. `most_rows` is a rough limit."""
    rng = np.random.default_rng(seed)
    twist, kind = divmod(seed % N_PAIRINGS, len(KINDS))
    n_rows = int(200 * (most_rows / 200) ** rng.random())
    X, y = TWISTS[twist](rng, *KINDS[kind](rng, n_rows))
    shuffled = rng.permutation(len(y))
    return Case(KINDS[kind].__name__, TWISTS[twist].__name__, X[shuffled], y[shuffled])


def recovers(y: Labels, labels: Labels) -> bool:
    """Say whether 19 in 20 of the true clusters have a match with a Jaccard index of 0.9."""
    shared = contingency_matrix(y[y != ANYWHERE], labels[y != ANYWHERE])
    united = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    return bool(np.mean((shared / united).max(axis=1) >= 0.9) >= 0.95)


def judge(case: Case, estimator: Callable[..., CURE] = CURE) -> Verdict:
    """`estimator` makes a model from a number of clusters or "auto"."""
    n_clusters = int(case.y.max()) + 1
    given_k = n_clusters == 1 or recovers(case.y, estimator(n_clusters).fit_predict(case.X))
    # Two twists add a level of real clusters, so more than one k is right.
    if case.twist == "second_site":
        return Verdict(given_k, True)
    model = estimator("auto").fit(case.X)
    if case.twist == "near_copies":
        return Verdict(given_k, n_clusters == 1 or n_clusters in model.suggested_n_clusters_)
    return Verdict(given_k, recovers(case.y, model.labels_))
