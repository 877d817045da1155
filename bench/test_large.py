"""The speed of the default fit on large data. Run nothing else meanwhile.

A call that takes over a second runs once, and rows that need the same time share it.
"""

import sys
from functools import cache, partial
from statistics import geometric_mean

import numpy as np
import pytest
from evoc import EVoC
from genieclust import Genie
from inputs import blobs, embeddings, mix_texts
from joblib import cpu_count
from measuring import best_time, measure_peak_bytes, time_once
from peers import faiss_k_means
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import cure
from cure.datasets import make_paper_shapes

TEXTS = ["text_searchsnippets", "text_stackoverflow", "text_banking77"]  # 8, 20 and 77 classes.
N_CORES = cpu_count()


def shape_of(X):
    return f"{len(X):,} x {X.shape[1]:,}"


def time_evoc(X):
    EVoC().fit(X[:1000])  # Lets it compile.
    return best_time(EVoC().fit, X)


@pytest.mark.parametrize(
    ("suite", "must", "aim", "least"),
    [("real", 4, 8, 1.5), ("large", 3, 10, None)],
    ids=["real", "large"],
)
def test_sets_beside_evoc(request, compare, report, suite, must, aim, least):
    ratios = {"with k": [], "without k": []}
    for name, (X, y) in request.getfixturevalue(f"{suite}_sets").items():
        X = X.astype(np.float32)
        try:
            rival = time_evoc(X)
        except ValueError:  # It needs four columns.
            report(f"fit, {name}, {shape_of(X)}", "", "EVoC", "refused", "", "", "")
            continue
        for how, k in zip(ratios, (int(y.max()) + 1, "auto"), strict=True):
            seconds = best_time(cure.CURE(k).fit, X)
            compare(f"fit {how}, {name}, {shape_of(X)}", seconds, "EVoC", rival, least)
            ratios[how].append(rival / seconds)
    for how, each in ratios.items():
        work = f"fit {how}, geometric mean of {len(each)} {suite} sets"
        report(work, "", "EVoC", "", f"{geometric_mean(each):.3g}x", f"{must}x", f"{aim}x")
    assert min(map(geometric_mean, ratios.values())) >= must


@pytest.fixture(scope="module")
def million_rows(request, scaled):
    """Give a function from a number of columns to rows, which are in random order."""

    @cache
    def make(n_features):
        if n_features == 384:
            texts, y = request.getfixturevalue("large_sets")["text_intents_news"]
            texts = texts / np.linalg.norm(texts, axis=1, keepdims=True)
            return mix_texts(texts, y, scaled(1_000_000))[0]
        return (embeddings if n_features == 50 else blobs)(scaled(1_000_000), n_features)

    return make


def fit_every_row(n_jobs=N_CORES):
    return cure.CURE(sample_size=None, n_jobs=n_jobs).fit


@pytest.fixture(scope="module")
def time_every_row(million_rows):
    @cache
    def measure(n_features, n_jobs):
        return best_time(fit_every_row(n_jobs), million_rows(n_features))

    return measure


def test_every_row_beside_evoc(million_rows, time_every_row, compare):
    X = million_rows(384)
    work = f"fit of every row, {shape_of(X)} float32"
    compare(work, time_every_row(384, N_CORES), "EVoC", time_evoc(X), must=4, aim=10)


@pytest.mark.skipif(sys.platform != "linux", reason="Reads the peak from /proc.")
def test_memory_of_every_row(million_rows, report):
    X = million_rows(384)
    times = measure_peak_bytes(fit_every_row(), X) / X.nbytes
    work = f"memory of a fit of every row, {shape_of(X)} float32"
    report(work, f"{times:.2g} times the input", "", "", "", "4", "2")
    assert times <= 4


@pytest.mark.parametrize("n_features", [2, 3])
def test_every_row_beside_genie(million_rows, compare, n_features):
    X = million_rows(n_features)
    ours, rival = best_time(cure.CURE(10, sample_size=None).fit, X), best_time(Genie(10).fit, X)
    compare(f"fit of every row, k = 10, blobs, {shape_of(X)}", ours, "Genie", rival, must=1, aim=2)


@pytest.mark.parametrize("n_features", [2, 50, 384])
def test_ten_times_the_rows(million_rows, time_every_row, report, n_features):
    X = million_rows(n_features)
    small = best_time(fit_every_row(), X[: len(X) // 10])
    large = time_every_row(n_features, N_CORES)
    times = f"{large:.3g} s", "a tenth of the rows", f"{small:.3g} s"
    ratio = f"{large / small:.3g} times as long"
    report(f"fit of every row, {shape_of(X)}", *times, ratio, "at most 15", "12")
    assert large <= 15 * small


@pytest.mark.parametrize("n_features", [2, 50, 384])
def test_two_threads(million_rows, time_every_row, compare, n_features):
    X = million_rows(n_features)
    two, one = time_every_row(n_features, 2), time_every_row(n_features, 1)
    compare(f"fit of every row, {shape_of(X)}, two threads", two, "one thread", one, 1.5, 1.9)


def test_data_set_1_beside_faiss(race, scaled):
    X, _ = make_paper_shapes(scaled(10_000_000))
    ours, rival = partial(cure.CURE(5).fit, X), partial(faiss_k_means, X.astype(np.float32), 5)
    race(f"fit, Data set 1, {shape_of(X)}", ours, "faiss", rival, must=6, aim=20)


@pytest.mark.parametrize("name", TEXTS)
def test_texts_beside_k_means(real_sets, scaled, compare, report, name):
    X, y = mix_texts(*real_sets[name], scaled(500_000))
    default, small = (cure.CURE(20, metric="cosine", sample_size=size) for size in ("auto", 10_000))
    k_means = KMeans(20, random_state=0)
    k_means_seconds = time_once(k_means.fit, X)
    faiss_seconds = best_time(partial(faiss_k_means, k=20), X)

    work, seconds = f"fit, k = 20, {shape_of(X)} from {name}", best_time(default.fit, X)
    compare(work, seconds, "KMeans", k_means_seconds, must=2, aim=10)
    compare(work, seconds, "faiss", faiss_seconds)
    work, seconds = "the same with `sample_size=10_000`", best_time(small.fit, X)
    compare(work, seconds, "KMeans", k_means_seconds, must=10)
    compare(work, seconds, "faiss", faiss_seconds, aim=1)

    found = default.labels_, small.labels_, k_means.labels_, faiss_k_means(X, 20)
    ours, of_small, of_k_means, of_faiss = (adjusted_rand_score(y, labels) for labels in found)
    report(
        "ARI of the default",
        f"{ours:.3f}",
        "KMeans",
        f"{of_k_means:.3f}",
        "",
        "at most 0.01 lower",
        "",
    )
    report(
        "ARI with `sample_size=10_000`", f"{of_small:.3f}", "faiss", f"{of_faiss:.3f}", "", "", ""
    )
    assert ours >= of_k_means - 0.01


def test_manhattan_beside_euclidean(compare, scaled):
    X = embeddings(scaled(10_000), 1000)
    ours, rival = (best_time(cure.CURE(10, metric=name).fit, X) for name in ("l1", "l2"))
    compare(f"fit, manhattan, {shape_of(X)}", ours, "euclidean", rival)


@pytest.mark.parametrize(
    "parameters",
    [{"n_clusters": 10, "mark_outliers": True}, {"distance_threshold": 8}],
    ids=["mark_outliers", "threshold"],
)
def test_column_of_three_levels(request, compare, scaled, parameters):
    """One wide column leaves the 16-bit codes of a scan few digits for the others."""
    X = blobs(scaled(40_000), 64)
    with_levels = X.copy()
    with_levels[:, 0] = 10_000 * (np.arange(len(X)) % 3)
    ours, rival = (best_time(cure.CURE(**parameters).fit, rows) for rows in (with_levels, X))
    work = f"{request.node.callspec.id}, {shape_of(X)}, one column of three levels 10,000 apart"
    compare(work, ours, "no such column", rival)
