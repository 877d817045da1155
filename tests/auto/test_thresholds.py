"""What a distance threshold means, through the estimator."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score

import cure
from cure import CURE


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("seed", range(12))
def test_the_partition_is_dbscans_with_ties_and_repeats(seed, metric):
    rng, n_features = np.random.default_rng(seed), 1 + seed % 6
    X = rng.integers(2 + 3 * 300 ** (1 / n_features), size=(300, n_features))[
        rng.integers(300, size=400)
    ]
    for threshold in (1, 2, 3, 5):
        expected = DBSCAN(threshold, min_samples=1, metric=metric, algorithm="kd_tree").fit_predict(
            X
        )
        model = CURE(distance_threshold=threshold, metric=metric).fit(X)
        assert adjusted_rand_score(expected, model.labels_) == 1
        assert_array_equal(model.predict(X), model.labels_)
        assert_array_equal(cure.cut(model.linkage_, distance_threshold=threshold), model.labels_)


def test_topics_that_are_nowhere_that_close_stay_apart(rng):
    y = np.arange(500) % 10
    X = 1.4 * rng.normal(size=384) + rng.normal(size=(10, 384))[y] + rng.normal(size=(500, 384))
    gap = cdist(X, X, "cosine")[y[:, None] != y].min()
    assert (
        adjusted_rand_score(y, CURE(distance_threshold=0.99 * gap, metric="cosine").fit_predict(X))
        == 1
    )


def test_places_are_in_degrees_and_kilometres():
    places = [[0, 179.9], [0, -179.9], [0, 179.6], [50, 10]]  # 22 km, then 33 km.
    assert CURE(distance_threshold=30, metric="geographic").fit_predict(places).tolist() == [
        0,
        0,
        1,
        2,
    ]
    model = CURE(distance_threshold=34, metric="geographic").fit(places)
    assert model.labels_.tolist() == [0, 0, 0, 1]
    assert_allclose(model.cluster_centers_[1], [50, 10])
    assert_allclose(model.transform([[51, 10]])[0, 1], 111.195, rtol=1e-5)


@pytest.mark.parametrize("shrink", ["auto", 0, 0.3])
@pytest.mark.parametrize(
    ("option", "least"), [({"min_cluster_size": 5}, 5), ({"mark_outliers": True}, 2)]
)
def test_nothing_joins_a_cluster_against_the_threshold(rng, option, least, shrink):
    X, new = rng.standard_t(2, (2, 600, 2))
    model = CURE(distance_threshold=0.4, shrink=shrink, **option).fit(X)
    groups = CURE(distance_threshold=0.4, shrink=shrink).fit_predict(X)
    assert_array_equal(model.labels_, np.where(np.bincount(groups)[groups] >= least, groups, -1))
    assert_array_equal(model.predict(X), model.labels_)
    assert model.min_cluster_size_ == least

    distances = cdist(new, X[model.labels_ >= 0])
    is_beyond = distances.min(axis=1) > 0.4
    assert 0 < is_beyond.sum() < len(new)
    assert (model.predict(new)[is_beyond] == -1).all()
    if shrink == "auto":
        nearest = model.labels_[model.labels_ >= 0][distances.argmin(axis=1)]
        assert_array_equal(model.predict(new)[~is_beyond], nearest[~is_beyond])
    if model.mark_outliers:
        for rows in (X, new):
            assert_array_equal(model.score_samples(rows) < -1, model.predict(rows) < 0)


def test_a_given_shrink_cuts_the_papers_tree(rng):
    X = rng.normal(size=(400, 2))
    labels = CURE(None, distance_threshold=0.4, shrink=0.3).fit_predict(X)
    assert_array_equal(labels, cure.cut(cure.linkage(X), distance_threshold=0.4))


def test_only_lone_rows_leave_nothing_to_mark_against():
    with pytest.raises(ValueError, match="No clusters are large enough for mark_outliers"):
        CURE(distance_threshold=0.5, mark_outliers=True).fit(np.eye(3))
