import numpy as np
import pytest
from scipy.spatial import KDTree

import cure
from cure.datasets import make_paper_shapes


def three_blobs(rng, n_rows, n_features):
    return rng.normal(size=(n_rows, n_features)) + 20 * (np.arange(n_rows) % 3)[:, None]


@pytest.mark.parametrize("n_features", [1, 2, 3, 20])
@pytest.mark.parametrize("n_rows", [60, 600, 30_000])
def test_wild_rows_are_marked_and_few_others(rng, n_rows, n_features):
    wild = np.outer([-500, 900], np.ones(n_features))
    X = np.vstack([three_blobs(rng, n_rows, n_features), wild])
    marked = cure.CURE(3, mark_outliers=True).fit_predict(X)
    assert marked[-2:].tolist() == [-1, -1]
    assert np.mean(marked[:-2] < 0) <= 0.05
    assert np.array_equal(marked[marked >= 0], cure.CURE(3).fit_predict(X)[marked >= 0])


@pytest.mark.parametrize("seed", range(5))
def test_noise_around_the_papers_shapes(seed):
    X, y = make_paper_shapes(300_000, random_state=seed)
    is_marked = cure.CURE(5, mark_outliers=True, random_state=seed).fit_predict(X) < 0
    is_far = KDTree(X[y >= 0]).query(X[y < 0], distance_upper_bound=0.1)[0] > 0.1
    assert is_marked[y < 0][is_far].mean() >= 0.85
    assert is_marked[y >= 0].mean() <= 0.01


def test_new_rows_follow_the_same_rule(rng):
    X = three_blobs(rng, 3000, 2)
    model = cure.CURE(3, mark_outliers=True).fit(X)
    assert np.array_equal(model.predict(X), model.labels_)
    assert (model.predict([[0, 0], [10, 10], [20, 20], [20, 0]]) < 0).tolist() == [0, 1, 0, 1]


def test_a_loose_cluster_beside_a_tight_one_keeps_its_rows(rng):
    X = np.vstack([rng.normal(0, 0.001, (2000, 2)), rng.normal(100, 10, (500, 2))])
    assert np.mean(cure.CURE(2, mark_outliers=True).fit_predict(X)[2000:] < 0) < 0.05


def test_a_tight_clump_that_is_no_cluster_is_marked(rng):
    X = np.vstack([three_blobs(rng, 6000, 2), rng.normal((0, 60), 0.01, (15, 2))])
    assert np.all(cure.CURE(3, mark_outliers=True).fit_predict(X)[6000:] == -1)


def test_repeated_rows_count_as_dense():
    X = np.vstack([np.repeat([[0, 0], [0, 1], [9, 9], [9, 8]], 50, axis=0), [[100, -70]]])
    labels = cure.CURE(2, mark_outliers=True).fit_predict(X)
    # Marking never renumbers, so the wild row still makes its nearest cluster the largest.
    assert labels.tolist() == [1] * 100 + [0] * 100 + [-1]
