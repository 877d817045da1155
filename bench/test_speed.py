"""The speed of the estimator. Both sides get the same data and every core, so run nothing else."""

import sys
from functools import partial
from statistics import geometric_mean

import faiss
import numpy as np
import pytest
from evoc import EVoC
from inputs import blobs
from measuring import best_time, measure_peak_bytes
from pykdtree.kdtree import KDTree
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score

import cure
from cure.datasets import make_paper_shapes

SEEDS = 3


def faiss_k_means(X, k):
    means = faiss.Kmeans(X.shape[1], k)
    means.train(X)
    return means.assign(X)[1]


def test_real_sets_beside_evoc(real_sets, report):
    ratios = {"with k": [], "without k": []}
    for name, (X, y) in real_sets.items():
        X = X.astype(np.float32)
        EVoC().fit(X[:1000])  # Lets it compile.
        rival = best_time(EVoC().fit, X)
        ours = [best_time(cure.CURE(k).fit, X) for k in (int(y.max()) + 1, "auto")]
        for each, seconds in zip(ratios.values(), ours, strict=True):
            each.append(rival / seconds)
        times, shown = (", ".join(f"{v:.3g}" for v in vs) for vs in (ours, rival / np.array(ours)))
        work = f"fit with and without k, {name}, {len(X):,} x {X.shape[1]}"
        report(work, f"{times} s", "EVoC", f"{rival:.3g} s", f"{shown}x", "0.7x", "")
    for how, each in ratios.items():
        work = f"fit {how}, geometric mean of {len(each)} real sets"
        report(work, "", "EVoC", "", f"{geometric_mean(each):.3g}x", "1.5x", "3x")
    assert min(map(geometric_mean, ratios.values())) >= 1.5
    assert np.min(list(ratios.values())) >= 0.7


@pytest.fixture(scope="module")
def mixed_texts(real_sets):
    """Each row is a text, whose label it takes, with some of another text and some noise."""
    (texts, y), rng = real_sets["text_stackoverflow"], np.random.default_rng(0)
    texts, (main, other) = texts.astype(np.float32), rng.integers(len(y), size=(2, 500_000))
    X = texts[main] + 0.3 * texts[other] + 0.02 * rng.standard_normal((500_000, 384), np.float32)
    return X / np.linalg.norm(X, axis=1, keepdims=True), y[main]


MIXED = "fit, cosine, k = 20, 500,000 x 384 float32"


def test_many_embeddings_beside_k_means(race, mixed_texts):
    X, _ = mixed_texts
    ours, rival = cure.CURE(20, metric="cosine"), KMeans(20, random_state=0)
    race(MIXED, partial(ours.fit, X), "KMeans", partial(rival.fit, X), must=5)


def test_many_embeddings_score_as_k_means_does(report, mixed_texts):
    X, y = mixed_texts
    ours, rival = (
        np.mean([adjusted_rand_score(y, make(random_state=s).fit_predict(X)) for s in range(SEEDS)])
        for make in (partial(cure.CURE, 20, metric="cosine"), partial(KMeans, 20))
    )
    work = f"ARI of that fit, mean of {SEEDS} seeds"
    report(work, f"{ours:.3f}", "KMeans", f"{rival:.3f}", "", "at most 0.01 lower", "")
    assert ours >= rival - 0.01


def test_many_embeddings_beside_faiss(race, mixed_texts):
    X, _ = mixed_texts
    ours = partial(cure.CURE(20, metric="cosine").fit, X)
    race(MIXED, ours, "faiss", partial(faiss_k_means, X, 20), must=None, aim=1)


def test_many_clusters_beside_k_means(race):
    X = blobs(200_000, 8, n_blobs=1)
    ours, rival = partial(cure.CURE(1000).fit, X), partial(KMeans(1000, random_state=0).fit, X)
    race("fit, k = 1,000, one Gaussian, 200,000 x 8", ours, "KMeans", rival, must=5, aim=20)


def test_many_rows_beside_faiss(race):
    X, _ = make_paper_shapes(10_000_000)
    ours, rival = partial(cure.CURE(5).fit, X), partial(faiss_k_means, X.astype(np.float32), 5)
    race("fit, Data set 1, 10,000,000 x 2", ours, "faiss", rival, must=8, aim=20)


def test_fit_beside_ward(race):
    X, _ = make_paper_shapes(5000)
    ours, rival = partial(cure.CURE(5).fit_predict, X), partial(AgglomerativeClustering(5).fit, X)
    race("fit, Data set 1, 5,000 x 2", ours, "Ward", rival, must=4, aim=10)


def test_fit_beside_k_means(race):
    X = blobs(500_000, 64).astype(np.float32)
    ours, rival = partial(cure.CURE(10).fit_predict, X), partial(KMeans(10, random_state=0).fit, X)
    race("fit, blobs, 500,000 x 64, float32", ours, "KMeans", rival, must=0.5, aim=1)


def test_predict_beside_pykdtree(race):
    X, _ = make_paper_shapes(10_000_000)
    model = cure.CURE(5).fit(X)

    def rival():
        return model.representative_labels_[KDTree(model.representatives_).query(X)[1]]

    work = "`predict`, Data set 1, 10,000,000 x 2"
    race(work, partial(model.predict, X), "pykdtree", rival, must=5, aim=10)


@pytest.mark.skipif(sys.platform != "linux", reason="Reads the peak from /proc.")
@pytest.mark.parametrize("n_jobs", [2, 8])
def test_memory(report, n_jobs):
    X = blobs(2000, 4096)
    times = measure_peak_bytes(cure.CURE(n_jobs=n_jobs).fit, X) / X.nbytes
    work = f"memory of a fit, blobs, 2,000 x 4,096, {n_jobs} threads"
    report(work, f"{times:.2g} times the input", "", "", "", "4", "2")
    assert times <= 4
