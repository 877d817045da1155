"""The speed of `linkage`. Both sides get the same data and every core, so run nothing else."""

import sys
from functools import partial
from statistics import geometric_mean

import fastcluster
import pytest
from genieclust import Genie
from inputs import blobs, embeddings, in_the_plane
from measuring import best_time, measure_peak_bytes
from peers import pyclustering_cure
from scipy.spatial.distance import squareform
from sklearn.metrics import pairwise_distances

import cure

WIDE = [(20_000, 8), (20_000, 32), (10_000, 128)]
GAUSSIANS = [(200_000, 3), (100_000, 5), (30_000, 8)]
HARDER = {
    "close blobs": lambda: blobs(50_000, 5),
    "one Gaussian": lambda: blobs(10_000, 16, n_blobs=1),
    "embeddings, too many for the matrix": lambda: embeddings(25_000, 64),
}
LAYOUTS = ["lattice", "100 distinct points", "heavy tails", "random on a line", "even on a line"]
MOST_ROWS_FOR_AVERAGE_LINKAGE = 12_000


def genie(X):
    return Genie(10).fit(X)


def average_linkage(X):
    return fastcluster.linkage(squareform(pairwise_distances(X), checks=False), "average")


def linking_blobs(n_rows, n_features, **options):
    X = blobs(n_rows, n_features)
    return X, f"`linkage`, blobs, {n_rows:,} x {n_features}", partial(cure.linkage, X, **options)


def test_real_sets(real_sets, report):
    ratios = []
    for name, (X, _) in real_sets.items():
        rivals = {"Genie": best_time(genie, X)}
        if len(X) <= MOST_ROWS_FOR_AVERAGE_LINKAGE:
            rivals["average linkage"] = best_time(average_linkage, X)
        seconds, rival = best_time(cure.linkage, X), min(rivals, key=rivals.get)
        ratios.append(rivals[rival] / seconds)
        work = f"`linkage`, {name}, {len(X):,} x {X.shape[1]}"
        times = f"{seconds:.3g} s", rival, f"{rivals[rival]:.3g} s"
        report(work, *times, f"{ratios[-1]:.3g}x", "0.4x", "")
    mean = geometric_mean(ratios)
    work = f"`linkage`, geometric mean of {len(ratios)} real sets"
    report(work, "", "the faster of the two", "", f"{mean:.3g}x", "1x", "2x")
    assert mean >= 1
    assert min(ratios) >= 0.4


@pytest.mark.parametrize("shape", GAUSSIANS, ids=str)
def test_one_gaussian_beside_genie(race, shape):
    X = blobs(*shape, n_blobs=1)
    work = f"`linkage`, one Gaussian, {len(X):,} x {X.shape[1]}"
    race(work, partial(cure.linkage, X), "Genie", partial(genie, X), must=0.6, aim=1.5)


def test_the_plane_beside_genie(race):
    X, work, ours = linking_blobs(1_000_000, 2)
    race(work, ours, "Genie", partial(genie, X), must=1.7, aim=3)


@pytest.mark.parametrize("shape", WIDE, ids=str)
def test_wide_blobs_beside_genie(race, shape):
    X, work, ours = linking_blobs(*shape)
    race(work, ours, "Genie", partial(genie, X), must=1, aim=2)


@pytest.mark.parametrize("case", HARDER)
def test_harder_cases_beside_genie(race, case):
    X = HARDER[case]()
    work = f"`linkage`, {case}, {len(X):,} x {X.shape[1]}"
    race(work, partial(cure.linkage, X), "Genie", partial(genie, X), must=None, aim=2)


@pytest.mark.parametrize("shape", WIDE, ids=str)
def test_beside_fastcluster(race, shape):
    X, work, ours = linking_blobs(*shape)
    rival = partial(fastcluster.linkage_vector, X, "centroid")
    race(work, ours, "fastcluster, centroid", rival, must=5, aim=10)


def test_beside_pyclustering(race):
    X, work, ours = linking_blobs(10_000, 2)
    race(work, ours, "pyclustering, C++", partial(pyclustering_cure, X, 1, 10, 0.3), 300, 500)


@pytest.mark.parametrize("n_rows", [250, 1000])
def test_beside_the_reference(race, n_rows):
    X, work, ours = linking_blobs(n_rows, 2)
    race(work, ours, "`cure.reference`", partial(cure.reference.linkage, X), must=100)


@pytest.mark.parametrize("shrink", [0, 0.3])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_awkward_layout(race, layout, shrink):
    ours, uniform = (
        partial(cure.linkage, in_the_plane(name, 100_000), shrink=shrink)
        for name in (layout, "uniform")
    )
    work = f"`linkage`, {layout}, 100,000 x 2, shrink {shrink}"
    race(work, ours, "uniform points", uniform, must=1 / 5, aim=1 / 2)


@pytest.mark.parametrize("shape", [(100_000, 2), (20_000, 8)], ids=str)
@pytest.mark.parametrize("metric", ["manhattan", "chebyshev"])
def test_other_metric(race, metric, shape):
    X, work, ours = linking_blobs(*shape, metric=metric)
    race(f"{work}, {metric}", ours, "euclidean", partial(cure.linkage, X), must=1 / 1.5)


def test_growth(race):
    (_, work, ours), (_, _, tenth) = linking_blobs(1_000_000, 2), linking_blobs(100_000, 2)
    race(work, ours, "a tenth of the rows", tenth, must=1 / 20)


@pytest.mark.skipif(sys.platform != "linux", reason="Reads the peak from /proc.")
def test_memory(report):
    per_row = measure_peak_bytes(cure.linkage, blobs(1_000_000, 2)) / 1_000_000
    work = "memory of `linkage`, blobs, 1,000,000 x 2"
    report(work, f"{per_row:.0f} bytes a row", "", "", "", "300", "200")
    assert per_row <= 300
