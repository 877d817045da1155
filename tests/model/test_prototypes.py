import pickle

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import roc_auc_score

from cure import CURE
from cure.datasets import make_paper_shapes

X = make_paper_shapes(1500)[0] + 3
FITS = [
    {},
    {"n_clusters": 1},
    {"n_clusters": 5, "shrink": 0.3, "sample_size": 400},
    {"n_clusters": 5, "mark_outliers": True},
    {"n_clusters": 5, "scale": "standard", "metric": "manhattan"},
    {"n_clusters": 5, "metric": "cosine"},
    {"n_clusters": 5, "metric": "geographic"},
    {"distance_threshold": 0.05},
    {"distance_threshold": 0.05, "min_cluster_size": 10},
    {"distance_threshold": 0.1, "shrink": 0.3, "prune_size": 1},
]


@pytest.mark.parametrize("parameters", FITS, ids=str)
def test_probabilities_add_up_and_favour_the_label(rng, parameters):
    model, rows = CURE(**parameters).fit(X), np.vstack([X, rng.uniform(1, 6, (500, 2))])
    probabilities, labels = model.predict_proba(rows), model.predict(rows)
    assert probabilities.shape == (len(rows), model.n_clusters_)
    assert probabilities.min() >= 0
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(probabilities.argmax(axis=1)[labels >= 0], labels[labels >= 0])


@pytest.mark.parametrize("parameters", FITS, ids=str)
def test_exemplars_are_distinct_members(parameters):
    rows = np.vstack([X[:700], X])
    model = CURE(**parameters).fit(rows)
    assert len(model.exemplar_indices_) == model.n_clusters_
    sample = model.sample_indices_
    for label, exemplars in enumerate(model.exemplar_indices_):
        members = np.unique(rows[sample][model.labels_[sample] == label], axis=0)
        assert (model.labels_[exemplars] == label).all()
        assert len(np.unique(rows[exemplars], axis=0)) == min(5, len(members))


@pytest.mark.parametrize("n_features", [1, 2, 5, 100])
def test_a_row_is_sure_in_a_cluster_and_doubtful_between_two(rng, n_features):
    centers = np.zeros((2, n_features))
    centers[1, 0] = 30
    rows = centers.repeat(500, axis=0) + rng.normal(size=(1000, n_features))
    model = CURE(2).fit(rows)
    assert model.predict_proba(rows).max(axis=1).min() > 0.95
    assert_allclose(model.predict_proba([centers.mean(axis=0)]), 0.5, atol=0.15)
    for center, exemplars in zip(model.cluster_centers_, model.exemplar_indices_, strict=True):
        distances = np.linalg.norm(rows - center, axis=1)
        assert distances[exemplars[0]] < np.sort(distances)[100]


def test_rings_are_sure_along_their_middles_where_the_exemplars_are():
    rows, truth = make_circles(2000, noise=0.06, factor=0.5, random_state=0)
    model = CURE(2).fit(rows)
    strays = abs(np.hypot(*rows.T) - np.where(truth, 0.5, 1))
    assert model.predict_proba(rows[strays < 0.06]).max(axis=1).min() > 0.9
    assert strays[np.concatenate(model.exemplar_indices_)].max() < 0.12
    angles = np.linspace(0, 6, 20)
    between = 0.72 * np.column_stack([np.cos(angles), np.sin(angles)])
    assert model.predict_proba(between).max(axis=1).mean() < 0.8


def test_wrong_labels_are_the_less_sure():
    rows, truth = make_blobs(2000, centers=[[0] * 8, [1.2] * 8], random_state=0)
    model = CURE(2).fit(rows)
    is_right = model.labels_ == (truth if np.mean(model.labels_ == truth) > 0.5 else 1 - truth)
    assert roc_auc_score(is_right, model.predict_proba(rows).max(axis=1)) > 0.85


@pytest.mark.parametrize("factor", [1e-300, 1e300])
def test_the_unit_does_not_matter(factor):
    model, scaled = (CURE(3, shrink=1, min_cluster_size=9).fit(X * f) for f in (1, factor))
    with np.errstate(all="raise"):
        assert_allclose(scaled.predict_proba(X * factor), model.predict_proba(X), atol=1e-9)


def test_clusters_of_equal_rows():
    model = CURE(2).fit([[0], [0], [0], [5]])
    assert_allclose(model.predict_proba([[0], [5]]), np.eye(2), atol=1e-9)
    assert_allclose(model.predict_proba([[1e300]]), 0.5, atol=0.01)
    np.testing.assert_equal(model.exemplar_indices_, [[0], [3]])


def test_a_skipped_row_has_no_probabilities_and_a_bad_one_is_named():
    rows = X.copy()
    rows[7, 1] = np.nan
    probabilities = CURE(3, missing="skip").fit(rows).predict_proba(rows)
    assert_array_equal(np.isnan(probabilities), np.isnan(rows[:, [1, 1, 1]]))
    with pytest.raises(ValueError, match="Row 7 contains NaN"):
        CURE(3).fit(X).predict_proba(rows)


@pytest.mark.usefixtures("vector_path")
def test_threads_blocks_and_containers_change_no_bit(tmp_path):
    rows = make_blobs(3000, 6, centers=12, random_state=0)[0]
    expected = CURE(12, n_jobs=1).fit(rows).predict_proba(rows)
    model = CURE(12, n_jobs=3).fit(rows)
    np.save(tmp_path / "rows.npy", rows)
    lazy = model.predict_proba(da.from_array(rows, chunks=((1, 2000, 999), -1)))
    assert_array_equal(lazy.compute(), expected)
    assert_array_equal(model.predict_proba(tmp_path / "rows.npy"), expected)


def test_a_large_sample_is_thinned_but_keeps_its_small_clusters(rng, monkeypatch):
    monkeypatch.setattr("cure.model.prototypes.MOST_VALUES", 500)
    monkeypatch.setattr("cure.sample.thinning.MOST_VALUES", 500)
    rows = np.vstack([rng.normal(size=(3000, 2)), rng.normal(100, 1, (20, 2))])
    model = CURE(distance_threshold=10).fit(rows)
    assert np.bincount(model._model.typical.labels).tolist() == [pytest.approx(125, abs=30), 20]
    assert [model.labels_[each].tolist() for each in model.exemplar_indices_] == [[0] * 5, [1] * 5]


def test_thinning_loses_no_cluster_where_clusters_take_turns(rng, monkeypatch):
    monkeypatch.setattr("cure.model.prototypes.MOST_VALUES", 500)
    monkeypatch.setattr("cure.sample.thinning.MOST_VALUES", 500)
    rows = rng.normal(size=(1000, 1)) + 100 * (np.arange(1000) % 2)[:, None]
    model = CURE(distance_threshold=10).fit(rows)
    assert [model.labels_[each].tolist() for each in model.exemplar_indices_] == [[0] * 5, [1] * 5]


def test_a_pickle_has_the_prototypes_and_not_the_members(rng):
    rows = rng.normal(size=(1000, 200)) + 9 * (np.arange(1000) % 2)[:, None]
    model = CURE(2).fit(rows)
    pickled = pickle.dumps(model)
    assert len(pickled) < rows.nbytes / 4
    assert_array_equal(pickle.loads(pickled).predict_proba(rows), model.predict_proba(rows))
