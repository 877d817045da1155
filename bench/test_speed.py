"""The speed table. Both sides get the same data and every core. Run nothing else meanwhile."""

import subprocess
import sys
from functools import partial

import fastcluster
import numpy as np
import pytest
from genieclust import Genie
from inputs import blobs, embeddings, in_the_plane
from peers import pyclustering_cure
from pykdtree.kdtree import KDTree
from sklearn.cluster import AgglomerativeClustering, KMeans, MiniBatchKMeans

import cure
from cure.datasets import make_paper_shapes

WIDE = [(20_000, 8), (20_000, 32), (10_000, 128)]
# These have no groups that lie far apart, and too many dimensions for thin slabs.
HARDER = {
    "close blobs": lambda: blobs(50_000, 5),
    "one Gaussian": lambda: blobs(10_000, 16, n_blobs=1),
    "embeddings": lambda: embeddings(4000, 384),
}
LAYOUTS = ["lattice", "100 distinct points", "heavy tails", "random on a line", "even on a line"]


def linking_blobs(n_rows, n_features, **options):
    X = blobs(n_rows, n_features)
    return X, f"`linkage`, blobs, {n_rows:,} x {n_features}", partial(cure.linkage, X, **options)


@pytest.mark.parametrize("shape", [(1_000_000, 2), *WIDE], ids=str)
def test_linkage_beside_genie(race, shape):
    X, work, ours = linking_blobs(*shape)
    race(work, ours, "Genie", lambda: Genie(10).fit(X), must=1, aim=2)


@pytest.mark.parametrize("case", HARDER)
def test_harder_linkage_beside_genie(race, case):
    X = HARDER[case]()
    work = f"`linkage`, {case}, {len(X):,} x {X.shape[1]}"
    race(work, partial(cure.linkage, X), "Genie", lambda: Genie(10).fit(X), must=None, aim=2)


@pytest.mark.parametrize("shape", WIDE, ids=str)
def test_linkage_beside_fastcluster(race, shape):
    X, work, ours = linking_blobs(*shape)
    rival = partial(fastcluster.linkage_vector, X, "centroid")
    race(work, ours, "fastcluster, centroid", rival, must=5, aim=10)


def test_linkage_beside_pyclustering(race):
    X, work, ours = linking_blobs(10_000, 2)
    race(work, ours, "pyclustering, C++", partial(pyclustering_cure, X, 1, 10, 0.3), 300, 500)


@pytest.mark.parametrize("n_rows", [250, 1000])
def test_linkage_beside_the_reference(race, n_rows):
    X, work, ours = linking_blobs(n_rows, 2)
    race(work, ours, "`cure.reference`", partial(cure.reference.linkage, X), must=100)


def test_fit_beside_mini_batch_k_means(race):
    X, _ = make_paper_shapes(10_000_000)
    ours, rival = partial(cure.CURE(5).fit_predict, X), MiniBatchKMeans(5, random_state=0)
    work = "`fit_predict`, Data set 1, 10,000,000 x 2"
    race(work, ours, "MiniBatchKMeans", partial(rival.fit, X), must=2, aim=4)


def test_fit_beside_ward(race):
    X, _ = make_paper_shapes(5000)
    ours, rival = partial(cure.CURE(5).fit_predict, X), partial(AgglomerativeClustering(5).fit, X)
    race("`fit_predict`, Data set 1, 5,000 x 2", ours, "Ward", rival, must=4, aim=10)


def test_fit_beside_k_means(race):
    X = blobs(500_000, 64).astype(np.float32)
    ours, rival = partial(cure.CURE(10).fit_predict, X), partial(KMeans(10, random_state=0).fit, X)
    race("`fit_predict`, blobs, 500,000 x 64, float32", ours, "KMeans", rival, must=0.5, aim=1)


def test_predict_beside_pykdtree(race):
    X, _ = make_paper_shapes(10_000_000)
    model = cure.CURE(5).fit(X)

    def rival():
        return model.representative_labels_[KDTree(model.representatives_).query(X)[1]]

    work = "`predict`, Data set 1, 10,000,000 x 2"
    race(work, partial(model.predict, X), "pykdtree", rival, must=5, aim=10)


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
    script = """
import re, numpy, cure
read = lambda field: int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
X = numpy.frombuffer(open(0, "rb").read()).reshape(-1, 2)
open("/proc/self/clear_refs", "w").write("5")  # Resets the peak.
before = read("VmRSS")
cure.linkage(X)
print((read("VmHWM") - before) * 1024 / len(X))
"""
    rows = blobs(1_000_000, 2).tobytes()
    per_row = float(subprocess.check_output([sys.executable, "-c", script], input=rows))
    work = "memory of `linkage`, blobs, 1,000,000 x 2"
    report(work, f"{per_row:.0f} bytes a row", "", "", "", "300", "200")
    assert per_row <= 300
