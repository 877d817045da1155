"""Kinds of data with one right answer, each of which defeats some simpler method."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import cure
from cure import CURE
from cure.datasets import make_paper_shapes


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def scatter(rng, centers, sizes, deviations=1):
    y = np.arange(len(centers)).repeat(sizes)
    scales = np.resize(deviations, len(centers))[y, None]
    return rng.normal(np.asarray(centers)[y], scales), y


def score(y, labels):
    return adjusted_rand_score(y[y >= 0], labels[y >= 0])


class TestRepeatedValues:
    @pytest.mark.parametrize("k", [2, "auto"])
    def test_whole_numbers_with_steps_wider_than_the_other_column(self, rng, k):
        y = (np.arange(320) >= 120).astype(int)
        hours, minutes = rng.normal(2 + 1.8 * y, 0.25), rng.normal(50 + 33 * y, 5.5).round()
        assert score(y, CURE(k).fit_predict(np.column_stack([hours, minutes]))) > 0.9

    @pytest.mark.parametrize("size", [400, 6000])
    def test_an_unrelated_yes_or_no(self, rng, size):
        X, y = scatter(rng, [[-3.1], [3.1]], size)
        X = np.column_stack([rng.random(len(y)) < 0.5, X])
        assert score(y, CURE(2).fit_predict(X)) > 0.95

    @pytest.mark.parametrize("k", [4, "auto"])
    def test_a_block_of_empty_rows(self, rng, k):
        X, y = scatter(rng, 14 * np.eye(4, 6, -1), [400, 700, 900, 600], [0, 1, 1, 1])
        assert score(y, CURE(k).fit_predict(X)) > 0.99

    def test_near_copies_that_fill_each_others_lists(self, rng):
        X, y = scatter(rng, 7 * np.eye(6, 180), 50)
        copies = rng.normal(X.repeat(17, axis=0), 0.1)
        assert score(y.repeat(17), CURE(6).fit_predict(copies)) > 0.8


class TestWhereToCut:
    def test_a_wide_gap_along_two_lines_before_a_narrow_one_between_their_ends(self, rng):
        starts, line = np.array([[0, 0], [81, 0], [0, 4.5]]), rng.integers(3, size=4500)
        X = rng.normal(starts[line], 0.01) + rng.uniform(0, [80, 0], (4500, 2))
        assert score(line // 2, CURE(2).fit_predict(X)) == 1

    def test_no_cluster_is_spent_on_a_few_rows_in_a_tail(self, rng):
        X = rng.lognormal(0, 0.4, (1800, 7))
        X[:3] = rng.normal(1 + 7.5 * np.eye(7)[2], 0.2, (3, 7))
        assert np.bincount(CURE(3).fit_predict(X)).min() >= 20

    def test_a_remote_village_is_split_off_before_a_city_is_divided(self, rng):
        places = [[0, 0], [0.16, 0], [10, 1], [-2, 11], [13, 15], [-80, 75]]
        X, y = scatter(rng, places, [240, 240, 90, 90, 70, 9], 0.03)
        road = rng.normal(np.linspace(places[2], places[4], 35), 0.2)
        labels = CURE().fit_predict(np.vstack([X, road]))[: len(y)]
        is_city_whole = np.ptp(labels[y <= 1]) == 0
        assert is_city_whole or not np.isin(labels[y == 5], labels[y < 5]).any()


class TestManyDimensions:
    def test_noisy_clusters_that_k_means_finds(self, rng):
        X, y = scatter(rng, 3.3 * np.eye(4, 180), 320)
        by_means = KMeans(4, n_init=3, random_state=0).fit_predict(X)
        assert score(y, CURE(4).fit_predict(X)) > score(y, by_means) - 0.1 > 0.6

    @pytest.mark.parametrize(("n_features", "distance"), [(384, 21), (100, 12)])
    def test_unequal_spreads(self, rng, n_features, distance):
        y, noise = np.arange(800) % 4, rng.normal(size=(800, n_features))
        X = distance * np.eye(n_features)[y] + noise * (y[:, None] + 1) / 2
        assert score(y, CURE(4).fit_predict(X)) > 0.95


class TestCounting:
    def test_hundreds_of_groups_of_five(self, rng):
        X, y = scatter(rng, rng.normal(0, 3.5, (700, 56)), 5)
        assert score(y, CURE().fit_predict(X)) > 0.95

    @pytest.mark.parametrize(
        ("first", "second"),
        [
            ([[1, 0], [1, 2], [1, 4]], [[11, 0], [11, 2], [11, 4]]),
            ([[5, 0, 1]] * 3, [[0, 2, 6]] * 5),
        ],
    )
    def test_two_groups_in_a_handful_of_rows(self, first, second):
        y = np.repeat([0, 1], [len(first), len(second)])
        assert score(y, CURE().fit_predict(first + second)) == 1

    @pytest.mark.parametrize("n_features", [2, 6])
    def test_one_long_gaussian(self, rng, n_features):
        X = rng.normal(size=(2500, n_features))
        X[:, -1] *= 12
        assert CURE().fit(X).n_clusters_ == 1

    def test_skewed_columns(self, rng):
        assert CURE().fit(np.exp(rng.normal(size=(2500, 16)))).n_clusters_ == 1


class TestLargeData:
    """The clusters are too small, or too many, for the first sample to show them."""

    def test_topics_of_a_few_dozen_rows(self):
        rng = np.random.default_rng(0)
        X, y = scatter(rng, rng.normal(size=(1300, 32)), 40, 0.4)
        assert score(y, CURE().fit_predict(X)) > 0.95

    def test_a_grid_of_900_blobs(self):
        centers = 25 * np.column_stack(np.divmod(np.arange(900), 30))
        X, y = scatter(np.random.default_rng(0), centers, 60)
        assert score(y, CURE().fit_predict(X)) > 0.99

    def test_one_row_in_2500_forms_a_far_cluster(self, rng):
        X, y = scatter(rng, [[0, 0], [0, 13], [-32, 28]], [140_000, 109_900, 100])
        labels = CURE().fit_predict(X)
        assert score(y, labels) > 0.99
        assert_array_equal(labels == labels[-1], y == 2)

    def test_no_sample_finds_clusters_in_skewed_columns(self, rng):
        X = np.exp(rng.normal(size=(55_000, 8)))
        assert CURE(random_state=rng).fit(X).n_clusters_ == 1


class TestGivenOutlierSizes:
    @pytest.mark.parametrize(
        ("shrink", "options"),
        [
            *[("auto", {"prune_size": size}) for size in (0, 2)],
            *[(shrink, {"min_cluster_size": 150}) for shrink in ("auto", 0.3)],
            (0.3, {"prune_size": 0}),
        ],
        ids=str,
    )
    def test_the_shapes_are_found(self, shrink, options):
        X, y = make_paper_shapes(3000)
        assert score(y, CURE(5, shrink=shrink, **options).fit_predict(X)) > 0.9

    def test_harsh_pruning_gives_what_the_papers_algorithm_gives(self):
        """Phase 1 takes half of the sparse big circle, and the paper's merges then divide it."""
        X, y = make_paper_shapes(3000)
        partial = cure.cut(cure.linkage(X, shrink=0.3), len(X) // 3)
        survivors = np.flatnonzero(np.bincount(partial) > 2)
        expected = merge_as_in_the_paper(X, np.where(np.isin(partial, survivors), partial, -1), 5)
        model = CURE(5, shrink=0.3, prune_size=2).fit(X)
        assert_array_equal(model.outlier_phase_, expected < 0)
        assert score(expected, model.labels_) == 1
        assert np.mean(expected[y == 0] < 0) > 0.45
        assert score(y[expected >= 0], expected[expected >= 0]) < 0.9


def merge_as_in_the_paper(X, labels, n_clusters):
    """Continue from partial clusters, which are numbered from 0. Rows labelled -1 stay out."""

    def represent(cluster):
        return cure.representatives(X[labels == cluster], shrink=0.3)[1]

    labels = labels.copy()
    shrunk = {cluster: represent(cluster) for cluster in range(labels.max() + 1)}
    distances = {(a, b): cdist(shrunk[a], shrunk[b]).min() for a, b in combinations(shrunk, 2)}
    while len(shrunk) > n_clusters:
        a, b = min(distances, key=distances.get)
        labels[labels == b] = a
        shrunk[a] = represent(a)
        del shrunk[b], distances[a, b]
        for other in shrunk.keys() - {a}:
            del distances[min(b, other), max(b, other)]
            distances[min(a, other), max(a, other)] = cdist(shrunk[a], shrunk[other]).min()
    return labels


def test_near_copies_get_borders_as_good_as_their_originals(rng):
    topics = np.arange(1500) % 6
    texts = 4 * np.eye(6, 24)[topics] + rng.normal(size=(1500, 24))
    X = texts.repeat(20, axis=0) + 0.02 * rng.normal(size=(30_000, 24))
    expected = adjusted_rand_score(topics, CURE(6).fit_predict(texts))
    assert adjusted_rand_score(topics.repeat(20), CURE(6).fit_predict(X)) > expected - 0.01 > 0.9


@pytest.mark.parametrize("n_texts", [800, 6000])
def test_near_copies_of_many_texts_keep_their_topics(rng, n_texts):
    topics = np.arange(n_texts) % 4
    texts = 9 * np.eye(4, 24)[topics] + rng.normal(size=(n_texts, 24))
    X = texts.repeat(5, axis=0) + 0.02 * rng.normal(size=(5 * n_texts, 24))
    model = CURE(4).fit(X)
    assert adjusted_rand_score(topics.repeat(5), model.labels_) > 0.99
    assert n_texts < 5000 or model.suggested_n_clusters_[:2] == [4, n_texts]


def test_a_remote_row_among_near_copies_can_be_a_cluster(rng):
    topics = np.arange(6000) % 4
    texts = 9 * np.eye(4, 24)[topics] + rng.normal(size=(6000, 24))
    X = texts.repeat(5, axis=0) + 0.02 * rng.normal(size=(30_000, 24))
    labels = CURE(5).fit_predict(np.vstack([X, np.full(24, 500)]))
    assert np.bincount(labels).tolist() == [7500, 7500, 7500, 7500, 1]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
def test_a_remote_row_is_split_off_first_in_every_metric(rng, metric):
    X = 30 * np.eye(2, 200).repeat(300, axis=0) + rng.normal(size=(600, 200))
    X[-1] = X[-2] + 20 * rng.normal(size=200)
    assert np.bincount(CURE(3, metric=metric).fit_predict(X)).tolist() == [300, 299, 1]
