"""The default fit gives a whole, consistent model of any finite rows, and no numerical warning."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score

import cure

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")

LAYOUTS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "few values": lambda rng, shape: rng.integers(rng.integers(2, 6), size=shape),
    "lattice": lambda rng, shape: np.arange(shape[0])[:, None] // 7 ** np.arange(shape[1]) % 7,
    "one hot": lambda rng, shape: np.eye(shape[0])[:, :60],
    "mostly zero": lambda rng, shape: rng.normal(size=shape) * (rng.random((shape[0], 1)) < 0.1),
    "last bits": lambda rng, shape: 1 + rng.integers(50, size=shape) * 2.0**-52,
    "wild rows": lambda rng, shape: (
        rng.normal(size=shape) * 10 ** rng.uniform(-60, 60, (shape[0], 1))
    ),
    "wild columns": lambda rng, shape: (
        rng.normal(size=shape) * 10 ** rng.uniform(-150, 150, shape[1])
    ),
    "two scales": lambda rng, shape: (
        rng.normal(size=shape) * rng.choice([1, 10 ** -rng.uniform(3, 100)], (shape[0], 1))
    ),
    "extreme unit": lambda rng, shape: rng.normal(size=shape) * rng.choice([1e-300, 1e300]),
}
OPTIONS = [
    {},
    {"metric": "manhattan"},
    {"metric": "chebyshev"},
    {"metric": "minkowski", "p": 3},
    {"n_representatives": 1},
    {"partition_reduction": 1},
    {"partition_reduction": 1e9},
    {"partition_threshold": 1e-3},
    {"n_partitions": 2},
    {"min_cluster_size": 1},
]


def draw_weights(rng, n_rows):
    one_heavy = np.where(np.arange(n_rows) == 0, 1e12, 1)
    wild = 10 ** rng.uniform(-20, 20, n_rows)
    return [None, None, None, rng.integers(1, 1000, n_rows), one_heavy, wild][rng.integers(6)]


@pytest.mark.parametrize("k", [2, 3, 5])
def test_rows_at_equal_distances_still_give_k_clusters(k):
    assert_array_equal(np.unique(cure.CURE(k).fit_predict(np.eye(50))), range(k))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(30))
def test_the_model_is_whole(layout, seed):
    rng = np.random.default_rng([seed, list(LAYOUTS).index(layout)])
    shape = int(2 * 250 ** rng.random()), rng.choice([1, 2, 3, 12])
    X, weights = LAYOUTS[layout](rng, shape).astype(float), draw_weights(rng, shape[0])
    n_distinct = len(np.unique(X, axis=0))
    k = ["auto", min(3, n_distinct), int(rng.integers(n_distinct)) + 1][seed % 3]
    options = OPTIONS[seed % len(OPTIONS)] if n_distinct > 1 else {}

    model = cure.CURE(k, **options).fit(X, sample_weight=weights)
    assert k in ("auto", model.n_clusters_)
    assert_array_equal(np.unique(model.labels_), range(model.n_clusters_))
    assert_array_equal(model.predict(X), model.labels_)
    assert np.isfinite(model.cluster_centers_).all()
    Z = model.linkage_
    assert np.isfinite(Z).all()
    assert hierarchy.is_valid_linkage(Z)
    assert hierarchy.is_monotonic(Z)
    assert adjusted_rand_score(cure.cut(Z, model.n_clusters_), model.labels_) == 1
