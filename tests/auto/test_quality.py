"""A quick score on generated and bundled data, so that no change loses quality unseen.

Each floor is a little under today's mean. bench/quality.py has the full comparison.
"""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine, make_moons
from sklearn.metrics import adjusted_rand_score

from cure import CURE
from cure.datasets import make_paper_shapes, make_rings


def overlapping(rng):
    y = rng.integers(9, size=1500)
    return rng.normal(size=(1500, 2)) + 4.5 * np.column_stack(np.divmod(y, 3)), y


def unequal(rng):
    y = rng.choice(4, 2000, p=[0.7, 0.2, 0.05, 0.05])
    centers, spreads = np.array([[0, 0], [11, 0], [0, 9], [3, 10]]), np.array([2, 1, 0.4, 0.4])
    return centers[y] + spreads[y, None] * rng.normal(size=(2000, 2)), y


def stripes(rng):
    y = rng.integers(3, size=1500)
    return rng.normal(size=(1500, 2)) * [8, 1] + np.outer(y, [0, 6]), y


def topics(rng):
    """Like embeddings: few factors in many columns, and topics of unequal size."""
    y = rng.choice(12, 1500, p=np.arange(3, 15) / 102)
    factors = rng.normal(size=(12, 16))[y] + rng.normal(size=(1500, 16)) * rng.uniform(
        0.4, 1, (1500, 1)
    )
    return factors @ rng.normal(size=(16, 128)) + rng.normal(size=(1500, 128)), y


def bundled(rng):
    load = [load_digits, load_iris, load_wine, load_breast_cancer][
        rng.bit_generator.seed_seq.entropy
    ]
    X, y = load(return_X_y=True)
    return (X if load is load_digits else X / X.std(axis=0)), y


def moons(rng):
    return make_moons(1000, noise=0.11, random_state=rng.integers(99))


def rings(rng):
    return make_rings(2000, rng)


def paper_shapes(rng):
    return make_paper_shapes(2000, rng)


FLOORS = {  # With k, and without.
    overlapping: (0.91, 0.91),
    unequal: (0.98, 0.98),
    stripes: (0.98, 0.98),
    topics: (0.94, 0.93),
    bundled: (0.73, 0.73),
    moons: (0.97, 0.9),
    rings: (0.99, 0.99),
    paper_shapes: (0.99, 0.99),
}


THIN_MOON = "on one seed of four, a noisy moon has a thinner place than the one between the two"
MISSED = {
    (bundled, False): "the breast cancer data has no valley between its classes, so k is 1",
    (moons, False): THIN_MOON,
    (moons, True): THIN_MOON,
}


@pytest.mark.parametrize("is_given_k", [True, False])
@pytest.mark.parametrize("draw", FLOORS, ids=lambda draw: draw.__name__)
def test_mean_score_with_and_without_k(request, draw, is_given_k):
    if reason := MISSED.get((draw, is_given_k)):
        request.applymarker(pytest.mark.xfail(strict=True, reason=reason))
    scores = []
    for seed in range(4):
        X, y = draw(np.random.default_rng(seed))
        labels = CURE(int(y.max()) + 1 if is_given_k else "auto").fit_predict(X)
        scores.append(adjusted_rand_score(y[y >= 0], labels[y >= 0]))
    assert np.mean(scores) >= FLOORS[draw][not is_given_k]
