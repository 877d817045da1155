"""The speed of the estimator. Both sides get the same data and every core, so run nothing else."""

import sys
from functools import partial

import numpy as np
import pytest
from inputs import blobs
from measuring import measure_peak_bytes
from pykdtree.kdtree import KDTree
from sklearn.cluster import AgglomerativeClustering, KMeans

import cure
from cure.datasets import make_paper_shapes


def test_many_clusters_beside_k_means(race):
    X = blobs(200_000, 8, n_blobs=1)
    ours, rival = partial(cure.CURE(1000).fit, X), partial(KMeans(1000, random_state=0).fit, X)
    race("fit, k = 1,000, one Gaussian, 200,000 x 8", ours, "KMeans", rival, must=5, aim=20)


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
