"""Every interface, one factor at a time, to find cliffs. The base case is 10 blobs in the plane."""

import subprocess
import sys
from functools import partial

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from inputs import blobs, embeddings
from sklearn.datasets import load_digits

import cure

SIZES = [100, 10_000, 1_000_000]
DIMENSIONS = [1, 2, 3, 5, 16, 50, 384]
METRICS = {
    name: {"metric": name}
    for name in ["manhattan", "chebyshev", "cosine", "haversine", "geographic"]
}
RULES = METRICS | {
    "minkowski 3": {"metric": "minkowski", "p": 3},
    "c=1": {"n_representatives": 1},
    "c=100": {"n_representatives": 100},
    "shrink=0": {"shrink": 0},
    "representatives": {"scatter_from": "representatives"},
}
FITS = RULES | {
    "k=2": {"n_clusters": 2},
    "k=1000": {"n_clusters": 1000},
    "mark_outliers": {"mark_outliers": True},
    "all rows": {"sample_size": None},
    "partitions": {"n_partitions": 8},
    "k=auto": {"n_clusters": "auto"},
    "scale": {"scale": "standard"},
    "skip": {"missing": "skip"},
    "threshold": {"n_clusters": None, "distance_threshold": 0.001},
}
CONTAINERS = {
    "float32": lambda X: X.astype(np.float32),
    "Fortran": np.asfortranarray,
    "DataFrame": pd.DataFrame,
}
UNTUNED = {
    "one Gaussian 10,000 x 2": lambda: blobs(10_000, 2, n_blobs=1),
    "one Gaussian 10,000 x 16": lambda: blobs(10_000, 16, n_blobs=1),
    "digits 1,797 x 64": lambda: load_digits().data,
    "embeddings 4,000 x 384": lambda: embeddings(4000, 384),
    "binary 5,000 x 24": lambda: np.random.default_rng(0).integers(2, size=(5000, 24)),
}


def command(X, folder):
    np.save(folder / "rows.npy", X)
    arguments = ["fit", folder / "rows.npy", "-k", "10", "-o", folder / "labels.csv"]
    run = partial(subprocess.run, check=True, capture_output=True)
    return partial(run, [sys.executable, "-m", "cure", *arguments])


def save_and_load(X, folder):
    model, path = cure.CURE(10).fit(X), folder / "model.npz"
    return lambda: (model.save(path), cure.CURE.load(path))


INTERFACES = {
    "linkage": lambda X, _: partial(cure.linkage, X),
    "cut": lambda X, _: partial(cure.cut, cure.linkage(X), 10),
    "reservoir_sample": lambda X, _: partial(cure.reservoir_sample, np.split(X, 100), 1000),
    "make_paper_shapes": lambda X, _: partial(cure.datasets.make_paper_shapes, len(X)),
    "fit": lambda X, _: partial(cure.CURE(10).fit, X),
    "predict": lambda X, _: partial(cure.CURE(10).fit(X).predict, X),
    "predict one row": lambda X, _: partial(cure.CURE(10).fit(X).predict, X[:1]),
    "weighted fit": lambda X, _: partial(cure.CURE(10).fit, X, sample_weight=abs(X[:, 0])),
    "transform": lambda X, _: partial(cure.CURE(10).fit(X).transform, X),
    "score_samples": lambda X, _: partial(
        cure.CURE(10, mark_outliers=True).fit(X).score_samples, X
    ),
    "save and load": save_and_load,
    "command": command,
    "Dask": lambda X, _: (
        lambda: cure.CURE(10).fit_predict(da.asarray(X).rechunk(250_000)).compute()
    ),
}


@pytest.fixture
def measure(benchmark, request):
    benchmark.group = request.node.originalname
    return partial(benchmark.pedantic, rounds=3)


@pytest.mark.parametrize("n_rows", SIZES)
@pytest.mark.parametrize("interface", INTERFACES)
def test_rows(measure, tmp_path, interface, n_rows):
    measure(INTERFACES[interface](blobs(n_rows, 2), tmp_path))


@pytest.mark.parametrize("n_features", DIMENSIONS)
@pytest.mark.parametrize(("interface", "n_rows"), [("linkage", 10_000), ("fit", 100_000)])
def test_dimensions(measure, interface, n_rows, n_features):
    measure(INTERFACES[interface](blobs(n_rows, n_features), None))


@pytest.mark.parametrize("rules", RULES)
def test_linkage_of_100_000_rows(measure, rules):
    measure(partial(cure.linkage, blobs(100_000, 2) / 20, **RULES[rules]))


@pytest.mark.parametrize("options", FITS)
def test_fit_of_1_000_000_rows(measure, options):
    model = cure.CURE(10).set_params(**FITS[options])
    measure(partial(model.fit, blobs(1_000_000, 2) / 20))


@pytest.mark.parametrize("container", CONTAINERS)
def test_container_of_1_000_000_rows(measure, container):
    measure(partial(cure.CURE(10).fit, CONTAINERS[container](blobs(1_000_000, 2))))


@pytest.mark.parametrize("data", UNTUNED)
@pytest.mark.parametrize("interface", ["linkage", "fit"])
def test_untuned(measure, interface, data):
    measure(INTERFACES[interface](UNTUNED[data](), None))
