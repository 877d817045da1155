"""The number of clusters, when it is not given."""

import numpy as np
import pytest
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from cure import CURE


def blobs(rng, sizes, n_features):
    y = np.arange(len(sizes)).repeat(sizes)
    centers = np.outer(y, np.eye(n_features)[0]) * (12 + 2 * n_features**0.5)
    return rng.normal(size=centers.shape) + centers, y


@pytest.mark.parametrize("n_features", [1, 2, 3, 10, 100])
@pytest.mark.parametrize("sizes", [[200] * 2, [40] * 7, [2000, 100], [900, 300, 60, 500]], ids=str)
def test_blobs_are_counted(rng, sizes, n_features):
    X, y = blobs(rng, sizes, n_features)
    assert adjusted_rand_score(y, CURE().fit_predict(X)) == 1


@pytest.mark.parametrize("make", [make_moons, make_circles])
def test_so_are_other_shapes(make):
    X, y = make(1500, noise=0.02, random_state=0)
    assert adjusted_rand_score(y, CURE().fit_predict(X)) == 1


@pytest.mark.parametrize("n_features", [1, 2, 3, 5, 20, 100])
@pytest.mark.parametrize("kind", ["standard_normal", "random"])
def test_data_without_clusters_is_one_cluster(request, rng, kind, n_features):
    if (kind, n_features) == ("random", 2):
        reason = "300 uniform rows have a thin border by chance, and get 8 clusters"
        request.applymarker(pytest.mark.xfail(strict=True, reason=reason))
    counts = [
        CURE().fit(getattr(rng, kind)((n, n_features))).n_clusters_ for n in (300, 1000, 5000)
    ]
    assert counts == [1, 1, 1]


@pytest.mark.parametrize("n_features", [2, 3])
def test_a_hundred_rows_without_clusters_are_seldom_split(rng, n_features):
    counts = [CURE().fit(rng.normal(size=(100, n_features))).n_clusters_ for _ in range(40)]
    assert counts.count(1) >= 30


@pytest.mark.parametrize(
    ("seed", "shape"), [(0, (3000, 20)), (1, (3000, 20)), (4, (20_000, 5)), (16, (20_000, 5))]
)
def test_a_clump_in_a_long_tail_is_no_cluster(seed, shape):
    assert CURE().fit(np.random.default_rng(seed).lognormal(size=shape)).n_clusters_ == 1


@pytest.mark.parametrize("n_rows", [600, 3000])
def test_a_valley_shows_where_noise_hides_the_border_from_the_graph(rng, n_rows):
    y = np.arange(n_rows) % 6
    X = rng.normal(size=(n_rows, 30)) + 3.5 * np.eye(30)[y]  # The means are 4.9 deviations apart.
    assert adjusted_rand_score(y, CURE().fit_predict(X)) > 0.85


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ([[5]], [0]),
        ([[5]] * 3, [0] * 3),
        ([[1], [2]], [0, 0]),
        ([[1], [2], [3], [101], [102], [103]], [0, 0, 0, 1, 1, 1]),
        ([[x] for x in (0, 1, 2, 10, 11, 12, 20, 21, 22)], [0, 0, 0, 1, 1, 1, 2, 2, 2]),
        ([[1], [2], [3], [101], [102], [103]] * 10, [0, 0, 0, 1, 1, 1] * 10),
        ([[0]] * 30 + [[7]] * 20, [0] * 30 + [1] * 20),
    ],
)
def test_tiny_data(rows, labels):
    assert CURE().fit_predict(rows).tolist() == labels


def test_the_runners_up_include_a_coarser_level(rng):
    centers = np.array([[0, 0], [12, 0], [200, 0], [212, 0], [100, 200], [112, 200]])
    X = rng.normal(size=(1800, 2)) + centers.repeat(300, axis=0)
    suggested = CURE().fit(X).suggested_n_clusters_
    assert suggested[0] == 6
    assert len(set(suggested)) == len(suggested) > 1
    assert CURE(2).fit(X).suggested_n_clusters_ == suggested


@pytest.mark.parametrize(
    "options", [{"n_clusters": None}, {"shrink": 0.3}, {"prune_size": 1}], ids=str
)
def test_k_is_found_with_other_settings(rng, options):
    X, y = blobs(rng, [300, 200, 100], 2)
    assert adjusted_rand_score(y, CURE(**options).fit_predict(X)) == 1


@pytest.mark.parametrize("shrink", ["auto", 0.3])
def test_a_minimum_size_limits_k(rng, shrink):
    X, _ = blobs(rng, [300, 300, 40, 40], 2)
    counts = [CURE(min_cluster_size=m, shrink=shrink).fit(X).n_clusters_ for m in (30, 100, 400)]
    assert counts == [4, 2, 1]


@pytest.mark.parametrize(("n_groups", "size"), [(40, 5), (40, 8), (100, 5), (200, 3)])
def test_very_many_tiny_groups(rng, n_groups, size):
    y = np.arange(n_groups).repeat(size)
    X = 100 * np.column_stack(np.divmod(y, 8)) + rng.normal(size=(len(y), 2))
    assert adjusted_rand_score(y, CURE().fit_predict(X)) == 1


def test_a_few_readings_of_each_item_do_not_hide_the_clusters(rng):
    X, y = blobs(rng, [150, 150, 100], 2)
    model = CURE().fit(X.repeat(3, axis=0) + 1e-5 * rng.normal(size=(1200, 2)))
    assert adjusted_rand_score(y.repeat(3), model.labels_) > 0.9
    assert model.suggested_n_clusters_[1] == pytest.approx(400, rel=0.1)  # Some items nearly meet.


def test_a_far_group_smaller_than_a_neighbourhood(rng):
    x = np.repeat([0, 15, 60], [3000, 3000, 30])
    X = (x + rng.normal(size=len(x)))[:, None]
    assert adjusted_rand_score(x, CURE().fit_predict(X)) == 1
    assert adjusted_rand_score(x == 60, CURE(2).fit_predict(X)) == 1


@pytest.mark.parametrize("n_features", [5, 10, 30])
def test_a_few_sparse_rows_are_not_counted_as_a_cluster(rng, n_features):
    for _ in range(5):
        y = np.arange(1500) % 3
        tails = rng.normal(size=(1500, n_features)) / np.sqrt(rng.chisquare(3, (1500, 1)) / 3)
        labels = CURE().fit_predict(tails + 6 * np.eye(3, n_features)[y])
        assert np.bincount(labels).min() >= 10
