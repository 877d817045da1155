"""Centres, scaling, weights and distances to clusters."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

from cure import CURE

WAYS = [
    {"n_clusters": 3},
    {},
    {"n_clusters": 3, "shrink": 0.3},
    {"n_clusters": 3, "prune_size": 1, "min_cluster_size": 20},
    {"n_clusters": 3, "mark_outliers": True, "scale": "standard"},
    {"distance_threshold": 1, "min_cluster_size": 4},
]


@pytest.fixture
def table(rng):
    """Three groups that show only in the columns of small numbers."""
    y = np.arange(600) % 3
    return (rng.normal(size=(600, 3)) + np.outer(y, [0, 12, 12])) * [1e5, 1, 1e-3] + 1000, y


@pytest.mark.parametrize("sample_size", [None, 300])
@pytest.mark.parametrize("options", WAYS, ids=str)
def test_centres_are_the_means_of_the_sampled_rows_with_each_label(rng, options, sample_size):
    X = rng.lognormal(size=(450, 4))
    model = CURE(sample_size=sample_size, **options).fit(X)
    rows, labels = X[model.sample_indices_], model.labels_[model.sample_indices_]
    means = [rows[labels == label].mean(axis=0) for label in range(model.n_clusters_)]
    assert_allclose(model.cluster_centers_, means)


@pytest.mark.parametrize("constant", [0, 0.1, 1e300])
def test_scaling_finds_groups_in_small_units_and_reports_in_the_users(table, constant):
    X, y = table
    assert adjusted_rand_score(y, CURE(3).fit_predict(X)) < 0.1
    X = np.column_stack([X, constant * (1 + np.arange(600) % 2 * 2**-52)])
    model = CURE(3, scale="standard").fit(X)
    assert_array_equal(model.labels_, y)
    assert_allclose(
        model.cluster_centers_[:, :3], [X[y == label, :3].mean(0) for label in range(3)]
    )
    assert_array_equal(model.predict(model.representatives_), model.representative_labels_)


@pytest.mark.parametrize("options", WAYS, ids=str)
def test_whole_weights_are_repeated_rows(rng, options):
    X, weights = rng.lognormal(size=(300, 3)), rng.integers(4, size=300)
    weighted = CURE(**options).fit(X, sample_weight=weights)
    repeated = CURE(**options).fit(X.repeat(weights, axis=0))
    assert_array_equal(weighted.labels_, repeated.predict(X))
    assert_array_equal(weighted.cluster_centers_, repeated.cluster_centers_)


@pytest.mark.parametrize("unit", [1e-300, 0.01, 1e12, 1e300])
@pytest.mark.parametrize("options", WAYS[:3] + WAYS[4:5], ids=str)
def test_weights_of_any_size(table, rng, options, unit):
    (X, y), weights = table, rng.uniform(1, 3, 600)
    model = CURE(**options | {"scale": "standard"}).fit(X, sample_weight=unit * weights)
    kept = model.labels_ >= 0
    assert kept.mean() > 0.9
    assert adjusted_rand_score(y[kept], model.labels_[kept]) == 1
    first = model.labels_ == 0
    assert_allclose(model.cluster_centers_[0], np.average(X[first], 0, weights[first]), rtol=1e-4)


def test_the_minimum_size_counts_weight():
    X, model = [[0], [1], [50], [99]], CURE(distance_threshold=2, min_cluster_size=5)
    assert model.fit(X, sample_weight=[2.5, 2.5, 7.25, 4.9]).labels_.tolist() == [1, 1, 0, -1]


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
def test_transform_gives_the_distance_to_each_clusters_nearest_representative(rng, metric):
    X = rng.normal(size=(500, 2))
    model = CURE(4, metric=metric, shrink=0).fit(X)
    owned = (model.representatives_[model.representative_labels_ == label] for label in range(4))
    expected = np.column_stack([cdist(X, each, metric).min(axis=1) for each in owned])
    assert_allclose(model.transform(X), expected, atol=1e-12)
    assert_array_equal(model.transform(X).argmin(axis=1), model.labels_)


def test_as_a_step_inside_a_pipeline(table):
    X, y = table
    frame = pd.DataFrame(X, columns=list("abc"), index=np.arange(600) + 7)
    steps = make_pipeline(CURE(3, scale="standard"), LogisticRegression())
    assert steps.set_output(transform="pandas").fit(frame, y).score(frame, y) == 1
    distances = steps[0].transform(frame)
    assert list(distances) == ["cure0", "cure1", "cure2"]
    assert_array_equal(distances.index, frame.index)


def test_a_skipped_row_has_no_distances_and_no_score(table):
    X, _ = table
    X[5, 1] = np.nan
    model = CURE(3, missing="skip", mark_outliers=True).fit(X)
    assert np.flatnonzero(np.isnan(model.transform(X)).any(axis=1)).tolist() == [5]
    assert np.flatnonzero(np.isnan(model.score_samples(X))).tolist() == [5]
    assert not hasattr(CURE(3, missing="skip").fit(X), "score_samples")


@pytest.mark.parametrize("weight", [1 / 600, 0.01, 7])
def test_a_fraction_is_one_of_the_total_weight(table, weight):
    X, y = table
    model = CURE(min_cluster_size=0.3, scale="standard").fit(X, sample_weight=np.full(600, weight))
    assert adjusted_rand_score(y, model.labels_) == 1


def test_marking_leaves_every_cluster_a_row(rng):
    for _ in range(60):
        labels = CURE(4, mark_outliers=True).fit_predict(rng.standard_cauchy((60, 5)))
        assert set(labels) >= {0, 1, 2, 3}


@pytest.mark.parametrize("names", [["lon", "lat"], ["pickup_longitude", "pickup_latitude"]])
def test_places_named_longitude_first_are_refused(rng, names):
    places = pd.DataFrame(rng.uniform(0, 50, (30, 2)), columns=names)
    with pytest.raises(ValueError, match="latitude first"):
        CURE(metric="geographic").fit(places)
    assert len(CURE(metric="geographic").fit_predict(places[names[::-1]])) == 30


@pytest.mark.parametrize(
    "parameters",
    [
        {"n_clusters": 2, "shrink": 0.3},
        {"distance_threshold": 5, "shrink": 0.3},
        {"distance_threshold": 5},
    ],
    ids=str,
)
def test_phase_1_removes_a_lone_row_and_phase_2_a_small_group(parameters):
    crowd = np.repeat(np.linspace(0, 1, 30), 2)
    rows = np.r_[crowd, 50 + crowd, 300, 600, 600.001, 600.002][:, None]
    model = CURE(prune_size=1, min_cluster_size=10, **parameters).fit(rows)
    assert model.outlier_phase_.tolist() == [0] * 120 + [1, 2, 2, 2]
