"""What the estimator finds when it is given k and little else."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

import cure
from cure.datasets import make_grid, make_paper_shapes, make_rings

PAPER = {"shrink": 0.3, "scatter_from": "representatives", "sample_size": 2500, "prune_size": 1}


def score(y, labels):
    return adjusted_rand_score(y[y >= 0], labels[y >= 0])


def blobs(sizes, centers, spread=1.0):
    return make_blobs(sizes, centers=centers, cluster_std=spread, random_state=0)


@pytest.mark.parametrize(
    ("make", "k", "least"),
    [(make_paper_shapes, 5, 0.99), (make_rings, 3, 0.99), (make_grid, 100, 0.94)],
)
@pytest.mark.parametrize("seed", range(5))
def test_a_million_generated_rows(make, k, least, seed):
    X, y = make(1_000_000, random_state=seed)
    for n_clusters in (k, "auto"):
        assert score(y, cure.CURE(n_clusters, random_state=seed).fit_predict(X)) >= least


@pytest.mark.parametrize(("n_partitions", "least"), [(1, 40), (5, 35)])
def test_the_papers_experiment(n_partitions, least):
    X, y = make_paper_shapes(100_000)
    model = cure.CURE(5, min_cluster_size=2000, n_partitions=n_partitions, **PAPER)
    scores = [score(y, model.set_params(random_state=s).fit_predict(X)) for s in range(50)]
    assert sum(each >= 0.98 for each in scores) >= least


@pytest.mark.parametrize(("size", "options"), [(300, {"min_cluster_size": 300}), (5000, {})])
@pytest.mark.parametrize("seed", range(3))
def test_a_small_cluster_beside_big_ones(size, options, seed):
    X, y = blobs([(1_000_000 - size) // 3] * 3 + [size], [(0, 0), (12, 0), (0, 12), (25, 25)])
    labels = cure.CURE(4, random_state=seed, **options).fit_predict(X)
    assert np.array_equal(labels == 3, y == 3)
    assert score(y, labels) > 0.999


@pytest.mark.parametrize("size", [4, 10, 100, 3000])
@pytest.mark.parametrize("wild", [1e3, 1e200])
def test_wild_rows_are_no_clusters_and_once_marked_stay_out_of_the_centres(size, wild):
    centers = np.array([(0, 0), (20, 0), (0, 20)])
    X, y = blobs([size] * 3, centers)
    X = np.vstack([X, [(wild, wild), (-wild, wild / 2)]])
    labels = cure.CURE(3).fit_predict(X)[:-2]
    assert score(y, labels) == 1
    found = cure.CURE(3, mark_outliers=True).fit(X).cluster_centers_
    assert abs(found[labels] - centers[y]).max() < 2


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize(("factor", "offset"), [(1, 0), (3.7e-5, 0), (9e7, 0), (1, 1e6)])
def test_quality_does_not_depend_on_units(metric, factor, offset):
    X, y = make_moons(2000, noise=0.07, random_state=0)
    assert score(y, cure.CURE(2, metric=metric).fit_predict(X * factor + offset)) > 0.99


@pytest.mark.parametrize("sizes", [[40], [100], [30, 30]], ids=str)
def test_a_far_blob_beyond_k_joins_one_cluster_whole(sizes):
    centers = np.array([(-20, 0), (20, 0), (0, 60), (0, -60)])
    X, y = blobs([300, 300, *sizes], centers[: 2 + len(sizes)])
    model = cure.CURE(2).fit(X)
    assert len(set(zip(y, model.labels_, strict=True))) == 2 + len(sizes)
    assert score(y[y < 2], model.labels_[y < 2]) == 1


def test_each_island_joins_the_cluster_that_is_nearest_to_it():
    X, y = blobs([300, 300, 30, 30], [(-20, 0), (20, 0), (-5, 60), (5, -60)])
    assert score(y % 2, cure.CURE(2).fit_predict(X)) == 1


@pytest.mark.parametrize("options", [{}, {"shrink": 0.3}, {"n_partitions": 3}], ids=str)
def test_clusters_are_numbered_by_size_with_the_outliers_that_join_them(rng, options):
    for _ in range(30):
        model = cure.CURE(4, **options).fit(rng.standard_cauchy((100, 2)) ** 3)
        sizes = np.bincount(model.labels_).tolist()
        assert sizes == sorted(sizes, reverse=True)


def test_clusters_of_very_different_density():
    X, y = blobs([500, 500, 500], [(0, 0), (0.3, 0), (100, 0)], [0.01, 0.01, 10])
    assert score(y, cure.CURE(3).fit_predict(X)) == 1


@pytest.mark.parametrize("n_features", [2, 40])
def test_overlapping_spheres_are_mostly_labelled_almost_as_their_true_means_would(n_features):
    centers = 3 * np.eye(3, n_features) - 3 * (np.arange(3) == n_features)[:, None]
    X, y = blobs([10_000] * 3, centers)
    by_true_means = np.square(X[:, None] - centers).sum(axis=2).argmin(axis=1)
    models = [cure.CURE(3, sample_size=3000, random_state=seed).fit(X) for seed in range(5)]
    assert np.median([score(y, each.labels_) for each in models]) > score(y, by_true_means) - 0.01
    assert np.median([len(each.representatives_) for each in models]) == 3


def test_overlapping_ellipses_get_a_border_that_their_means_could_not_give(rng):
    X = np.vstack([rng.normal(0, (4, 0.5), (2000, 2)), rng.normal((0, 4), (0.5, 1), (2000, 2))])
    y = np.arange(4000) // 2000
    assert score(y, cure.CURE(2).fit_predict(X)) > 0.97


@pytest.mark.parametrize("shrink", ["auto", 0.3])
@pytest.mark.parametrize(
    ("name", "value"), [("prune_size", 2), ("prune_size", 0), ("min_cluster_size", 150)]
)
def test_a_given_value_is_kept(shrink, name, value):
    X, _ = make_paper_shapes(3000)
    model = cure.CURE(5, shrink=shrink, **{name: value}).fit(X)
    assert getattr(model, f"{name}_") == value
    assert np.bincount(model.labels_).min() >= model.min_cluster_size_


@pytest.mark.parametrize(
    "options",
    [{"n_partitions": 4}, {"n_partitions": 3, "partition_threshold": 0.02}, {"prune_size": 1}],
    ids=str,
)
def test_partitions_and_phase_one_change_the_tree_but_not_clear_clusters(options):
    X, y = make_paper_shapes(5000)
    model = cure.CURE(5, **options).fit(X)
    assert not np.array_equal(model.linkage_, cure.CURE(5).fit(X).linkage_)
    assert score(y, model.labels_) > 0.99


@pytest.mark.parametrize("n_rows", [3000, 100_000])
def test_the_reported_choice_repeats_the_fit(n_rows):
    X, _ = make_paper_shapes(n_rows)
    first = cure.CURE(5, shrink=0.3, sample_size=3000).fit(X)
    chosen = {"prune_size": first.prune_size_, "min_cluster_size": first.min_cluster_size_}
    again = cure.CURE(5, shrink=0.3, sample_size=3000, **chosen).fit(X)
    assert np.array_equal(again.labels_, first.labels_)


def test_no_cluster_is_smaller_than_a_given_minimum(rng):
    for minimum in (10, 25, 40):
        labels = cure.CURE(4, min_cluster_size=minimum).fit_predict(rng.random((400, 3)))
        assert np.bincount(labels).min() >= minimum


@pytest.mark.parametrize(
    ("options", "n_rows", "expected"),
    [
        ({}, 7000, 7000),
        ({}, 200_000, 10_000),
        ({"n_clusters": 300}, 200_000, 30_000),
        (
            {"min_cluster_size": 200},
            200_000,
            cure.chernoff_sample_size(200_000, 200, fraction=0.05),
        ),
    ],
)
def test_the_automatic_sample_size(rng, options, n_rows, expected):
    model = cure.CURE(shrink=0.3, **options).fit(rng.random((n_rows, 2)))
    assert len(model.sample_indices_) == expected


def test_the_reported_minimum_is_met_even_after_borders_have_moved(rng):
    for _ in range(40):
        X = rng.normal(size=(400, 1)) * 10.0 ** rng.integers(-100, 100, (400, 1))
        model = cure.CURE(5).fit(X)
        assert np.bincount(model.labels_).min() >= model.min_cluster_size_


@pytest.mark.parametrize("n_features", [1, 2])
@pytest.mark.parametrize("sizes", [(1000, 15), (15, 1000, 50), (1000, 50, 1000, 15)], ids=str)
def test_far_apart_blobs_of_very_unequal_size(rng, n_features, sizes):
    y = np.arange(len(sizes)).repeat(sizes)
    for _ in range(5):
        X = rng.normal(size=(len(y), n_features)) + 30 * y[:, None]
        assert score(y, cure.CURE(len(sizes)).fit_predict(X)) == 1


@pytest.mark.parametrize("seed", range(3))
def test_unequal_spreads_in_many_dimensions(seed):
    y, noise = np.arange(800) % 4, np.random.default_rng(seed).normal(size=(800, 384))
    X = 21 * np.eye(384)[y] + noise * (y[:, None] + 1) / 2
    assert score(y, cure.CURE(4).fit_predict(X)) > 0.95


def test_rounded_rows_show_their_density_by_their_repeats(rng):
    y = np.arange(9000) % 3 // 2
    X = (rng.normal(size=(9000, 2)) * 2 + [11, 0] * y[:, None]).round()
    assert score(y, cure.CURE(2).fit_predict(X)) > 0.95
    assert score(y, cure.CURE().fit_predict(X)) > 0.95
