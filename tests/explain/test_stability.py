import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cure import CURE, stability
from cure.explain.stability import _find_best_overlaps


@pytest.fixture
def blobs(rng):
    return 50 * np.eye(3).repeat([500, 300, 100], axis=0) + rng.normal(size=(900, 3))


def test_the_overlap_is_jaccards_and_outliers_are_no_match():
    labels, others = np.array([[0, 0, 0, 1, 1, -1, 3], [5, 5, 2, 2, -1, 5, -1]], np.int32)
    assert_allclose(_find_best_overlaps(labels, others, 4), [2 / 4, 1 / 3, 0, 0])


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"n_clusters": 3, "sample_size": 200},
        {"n_clusters": 3, "min_cluster_size": 100},
        {"n_clusters": 3, "shrink": 0.3, "n_partitions": 2},
        {"distance_threshold": 10, "min_cluster_size": 0.1},
    ],
    ids=str,
)
def test_far_clusters_come_back(blobs, parameters):
    assert_array_equal(stability(CURE(**parameters).fit(blobs), blobs), [1, 1, 1])


def test_cuts_through_one_cloud_do_not_but_the_cluster_beside_it_does(rng):
    X = np.vstack([rng.random((1000, 4)), rng.random((400, 4)) / 9 + 9])
    model = CURE(5, shrink=1, prune_size=0, min_cluster_size=50).fit(X)
    overlaps = stability(model, X)
    assert overlaps[model.labels_[-1]] == 1
    assert np.delete(overlaps, model.labels_[-1]).mean() < 0.7


def test_a_loaded_model_and_a_file_give_the_same(rng, tmp_path):
    np.save(tmp_path / "rows.npy", X := rng.random((600, 2)))
    model = CURE(4, sample_size=200, n_jobs=1).fit(X)
    model.save(tmp_path / "model.npz")
    loaded = CURE.load(tmp_path / "model.npz").set_params(n_jobs=2)
    assert_array_equal(stability(loaded, tmp_path / "rows.npy"), stability(model, X))


def test_rows_that_the_fit_left_out_stay_out(blobs, rng):
    X, weights = np.vstack([blobs, rng.uniform(0, 50, (900, 3))]), np.repeat([1, 0], 900)
    X[::9, 0] = np.nan
    model = CURE(3, missing="skip").fit(X, sample_weight=weights)
    assert_array_equal(stability(model, X, weights), [1, 1, 1])


def test_a_cluster_with_no_rows_scores_zero(blobs):
    model = CURE(distance_threshold=10).fit(blobs)
    assert_array_equal(stability(model, blobs[:800]), [1, 1, 0])


def test_errors_name_their_cause(blobs):
    with pytest.raises(TypeError, match="fitted CURE"):
        stability(CURE(), blobs)
    model = CURE(3).fit(blobs)
    with pytest.raises(ValueError, match="2 usable rows, and a refit needs 3"):
        stability(model, blobs[:2])
    with pytest.raises(ValueError, match=r"refit .* failed: .* 1 distinct rows"):
        stability(model, np.ones((9, 3)))
