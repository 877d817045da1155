"""What changes the default fit's result, and what must not."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from cure import CURE, _core
from cure.datasets import make_paper_shapes


def assert_same_fit(model, other):
    assert model.suggested_n_clusters_ == other.suggested_n_clusters_
    for name in "labels_", "linkage_", "outlier_phase_":
        assert_array_equal(getattr(model, name), getattr(other, name), name)


def overlapping_blobs(n_rows, n_features):
    return make_blobs(n_rows, n_features, centers=7, center_box=(-4, 4), random_state=1)[0]


def fit_shapes(n_rows=4000, **options):
    """The bound only says that the options work. test_default_fit.py holds the defaults to more."""
    X, y = make_paper_shapes(n_rows)
    model = CURE(5, **options).fit(X)
    assert adjusted_rand_score(y[y >= 0], model.labels_[y >= 0]) > 0.9
    return model


@pytest.mark.parametrize(
    ("X", "options"),
    [
        pytest.param(make_paper_shapes(30_000)[0], {}, id="partitions by place"),
        pytest.param(overlapping_blobs(20_000, 3).round(1), {"n_clusters": 7}, id="ties"),
        pytest.param(overlapping_blobs(10_000, 20), {"n_clusters": 9}, id="many columns"),
        pytest.param(overlapping_blobs(25_000, 6), {"sample_size": None}, id="links in batches"),
        pytest.param(
            overlapping_blobs(12_000, 4),
            {"n_partitions": 5, "prune_size": 1, "metric": "manhattan"},
            id="given partitions",
        ),
    ],
)
def test_threads_and_vector_paths_change_nothing(X, options):
    expected = CURE(n_jobs=1, **options).fit(X)
    try:
        for path, n_jobs in zip(_core.VECTOR_PATHS, [7, 3, 2], strict=False):
            _core.use_vector_path(path)
            model = CURE(n_jobs=n_jobs, **options).fit(X)
            assert_same_fit(model, expected)
            assert_array_equal(model.representatives_, expected.representatives_)
    finally:
        _core.use_vector_path(_core.VECTOR_PATHS[-1])


@pytest.mark.parametrize("k", ["auto", 8])
@pytest.mark.parametrize(
    ("n_rows", "n_features"), [(40, 1), (2000, 2), (2000, 10), (10_000, 2), (10_000, 6)]
)
def test_constant_columns_change_nothing(n_rows, n_features, k):
    X = overlapping_blobs(n_rows, n_features)
    padded = np.insert(X, [0, 0, 1] + [n_features] * 9, np.arange(12) - 3, axis=1)
    assert_same_fit(CURE(k).fit(padded), CURE(k).fit(X))


def test_the_number_of_representatives_shapes_the_tree():
    trees = {fit_shapes(n_representatives=count).linkage_.tobytes() for count in (1, 3, 10, 100)}
    assert len(trees) == 4


@pytest.mark.parametrize(("n_rows", "n_partitions"), [(4000, 1), (4000, 4), (10_000, 1)])
def test_so_does_the_reduction_at_each_level(n_rows, n_partitions):
    fits = [
        fit_shapes(n_rows, n_partitions=n_partitions, partition_reduction=reduction)
        for reduction in (1, 1.1, 3, 1e9)
    ]
    assert len({model.linkage_.tobytes() for model in fits}) == 4


@pytest.fixture
def blobs_and_strays(rng):
    """Two blobs of 300 rows, and then four rows that lie far from them and from each other."""
    blobs = rng.normal(size=(600, 2)) + np.repeat([[0, 0], [200, 0]], 300, axis=0)
    return np.vstack([blobs, [[-40, 0], [0, 45], [240, 0], [200, -50]]])


@pytest.mark.parametrize("options", [{}, {"min_cluster_size": 50}], ids=str)
def test_phase_two_removes_what_is_too_small_for_a_cluster(blobs_and_strays, options):
    model = CURE(2, **options).fit(blobs_and_strays)
    assert_array_equal(model.outlier_phase_[600:], 2)
    assert np.count_nonzero(model.outlier_phase_[:600]) <= 6
    assert 1 not in model.outlier_phase_
    assert_array_equal(model.labels_[600:], model.labels_[[0, 0, 300, 300]])


def test_no_phase_removes_a_row_if_one_row_may_be_a_cluster(blobs_and_strays):
    assert not CURE(2, min_cluster_size=1).fit(blobs_and_strays).outlier_phase_.any()


@pytest.mark.parametrize("prune_size", [1, 3])
@pytest.mark.parametrize("n_rows", [900, 9000])
def test_phase_one_removes_the_rows_that_are_slow_to_merge(n_rows, prune_size):
    X, _ = make_paper_shapes(n_rows)
    is_removed = CURE(5, prune_size=prune_size).fit(X).outlier_phase_ == 1
    partial = AgglomerativeClustering(n_rows // 3, linkage="single").fit_predict(X)
    assert np.mean(is_removed == (np.bincount(partial)[partial] <= prune_size)) > 0.99


def test_repeats_of_a_row_share_its_phase(blobs_and_strays):
    X = np.vstack([blobs_and_strays, blobs_and_strays[::2]])
    phases = CURE(2, prune_size=1, min_cluster_size=50).fit(X).outlier_phase_
    assert set(phases) == {0, 1, 2}
    assert_array_equal(phases[604:], phases[:604:2])
