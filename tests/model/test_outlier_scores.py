import numpy as np
import pytest
from scipy.spatial import KDTree

import cure
from cure.auto.hierarchy import cluster_by_levels
from cure.datasets import make_paper_shapes
from cure.model.outlier_scores import OutlierScorer
from cure.model.spacing import measure_spacing
from cure.settings import Parameters, check_parameters
from cure.space.metrics import metric_named
from cure.space.points import Points
from cure.space.rows import Rows
from cure.support.execution import SERIAL, Execution


def two_blobs(rng, n_rows, n_features=2):
    X = rng.normal(size=(n_rows, n_features))
    X[1::2, 0] += 30
    return X


def fit_scorer(X, labels=0, metric="euclidean", execution=SERIAL):
    """Fit to given clusters, which may be wrong ones."""
    points = Points.from_rows(np.array(X, float), metric_named(metric, 2))
    point_labels = np.zeros(len(points), np.int32)
    point_labels[points.of_row] = labels
    return OutlierScorer.fit(points, point_labels, None, execution)


def scores_of(scorer, X, execution=SERIAL):
    return scorer.score(Rows(np.array(X, float)), execution)


def share_marked(scorer, X):
    return np.mean(scores_of(scorer, X) < -1)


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


def test_outliers_inside_the_sample_in_many_dimensions(rng):
    spreads = np.repeat([1, 2], [900, 15])[:, None]
    centers = 30 * rng.normal(size=(3, 384))
    X = centers[np.arange(915) % 3] + spreads * rng.normal(size=(915, 384))
    is_marked = cure.CURE(3, mark_outliers=True).fit_predict(X) < 0
    assert np.flatnonzero(is_marked).tolist() == list(range(900, 915))


@pytest.mark.parametrize("zeros", [0.6, 0.8, 0.95, 1])
def test_a_column_that_is_mostly_zero(rng, zeros):
    X = two_blobs(rng, 10_000)
    X[rng.random(len(X)) < zeros, 1] = 0
    scorer = fit_scorer(X[:5000], X[:5000, 0] > 15)
    assert share_marked(scorer, X[5000:]) < 0.03
    assert share_marked(scorer, [[0, 9], [15, 0]]) == 1


@pytest.mark.parametrize("n_features", [2, 20])
@pytest.mark.parametrize("jitter", [0, 1e-9, 0.01])
@pytest.mark.parametrize("n_readings", [3, 12, 40])
def test_new_items_after_repeated_readings(rng, n_readings, jitter, n_features):
    X = two_blobs(rng, 200, n_features).repeat(n_readings, axis=0)
    X += jitter * rng.normal(size=X.shape)
    scorer, new = fit_scorer(X, X[:, 0] > 15), two_blobs(rng, 1000, n_features)
    assert share_marked(scorer, new) < 0.08
    assert share_marked(scorer, new + 12) == 1


@pytest.mark.parametrize("n_features", [1, 3, 10])
def test_rounded_rows(rng, n_features):
    X = two_blobs(rng, 6000, n_features).round()
    scorer = fit_scorer(X[:3000], X[:3000, 0] > 15)
    assert share_marked(scorer, X[3000:]) < 0.03
    assert share_marked(scorer, np.full((1, n_features), 15)) == 1


def test_a_sorted_line_keeps_its_whole_length():
    X = np.linspace([0, 0], [1, 1], 5000)
    scorer = fit_scorer(X)
    assert share_marked(scorer, X + 1e-5) == 0
    assert share_marked(scorer, [[0.5, 0.7]]) == 1


@pytest.mark.parametrize("n_features", [2, 10, 100])
def test_sampled_rows_score_as_new_ones_do(rng, n_features):
    X, quantiles = two_blobs(rng, 4000, n_features), [0.02, 0.25, 0.5, 0.75]
    scores = scores_of(fit_scorer(X[:2000], X[:2000, 0] > 15), X)
    sampled, new = np.quantile(scores.reshape(2, -1), quantiles, axis=1).T
    np.testing.assert_allclose(sampled, new, atol=0.1)


@pytest.mark.parametrize("n_clusters", [1, 2, 10])
def test_the_number_of_clusters_need_not_be_right(rng, n_clusters):
    X = np.vstack([two_blobs(rng, 3000), [[15, 0], [0, 12]]])
    labels = (X[:, 0].argsort().argsort() * n_clusters) // len(X)
    scorer = fit_scorer(X, labels)
    assert share_marked(scorer, two_blobs(rng, 3000)) < 0.05
    assert share_marked(scorer, X[-2:]) == 1


def test_rows_that_the_fit_set_aside_are_marked_however_dense(rng):
    X = np.vstack([rng.normal(size=(500, 2)), rng.normal(50, 0.01, (100, 2))])
    assert share_marked(fit_scorer(X, np.repeat([0, -1], [500, 100])), X[500:]) == 1


def test_scores_fall_with_distance(rng):
    scores = scores_of(fit_scorer(rng.normal(size=(500, 2))), [[5, 0], [50, 0], [1e300, 0]])
    assert -1 > scores[0] > scores[1] > scores[2] > -np.inf


@pytest.mark.parametrize("n_rows", [1, 2, 3, 6])
def test_a_few_rows_keep_every_cluster(rng, n_rows):
    X, labels = rng.normal(size=(n_rows, 2)), np.arange(n_rows) % 2
    scorer = fit_scorer(X, labels)
    assert set(labels[scores_of(scorer, X) >= -1]) == set(labels)
    assert share_marked(scorer, X + 100) == 1


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine"])
@pytest.mark.parametrize("n_features", [2, 3, 8])
def test_marks_are_the_scores_under_minus_one(rng, metric, n_features):
    X = rng.standard_t(3, (30_000, n_features)).round(2) + 5.005
    scorer, threads = fit_scorer(X[:1000], metric=metric), Execution(3)
    scores = scores_of(scorer, X)
    assert 0 < np.mean(scores < -1) < 0.1
    assert np.array_equal(scorer.marks(Rows(X), threads), scores < -1)
    assert np.array_equal(scores_of(fit_scorer(X[:1000], 0, metric, threads), X, threads), scores)


@pytest.mark.parametrize("factor", [2.0**-900, 2.0**900])
def test_scores_have_no_unit(rng, factor):
    X = two_blobs(rng, 600)
    scaled = scores_of(fit_scorer(X[:300] * factor), X * factor)
    assert np.array_equal(scaled, scores_of(fit_scorer(X[:300]), X))


def test_a_bad_row_is_named(rng):
    X = two_blobs(rng, 100)
    scorer = fit_scorer(X)
    X[7, 1] = np.nan
    with pytest.raises(ValueError, match="Row 1007 contains NaN"):
        scorer.score(Rows(X, 1000), SERIAL)


@pytest.mark.parametrize(("n_clumped", "marked"), [(10, 1), (15, 1), (40, 1), (400, 0)])
def test_a_far_clump_within_a_cluster_is_marked_unless_it_is_common(rng, n_clumped, marked):
    X = np.vstack([rng.normal(size=(6000, 2)), rng.normal(60, 0.01, (n_clumped, 2))])
    assert share_marked(fit_scorer(X), X[6000:]) == pytest.approx(marked, abs=0.05)


def test_tiny_clusters_that_are_tight_by_chance_keep_their_new_rows(rng):
    labels = np.arange(400) % 80
    X, new = (rng.normal(size=(400, 2)) + 50 * labels[:, None] for _ in range(2))
    scorer = fit_scorer(X, labels)
    assert share_marked(scorer, new) < 0.005
    assert share_marked(scorer, new + np.array([15, -15])) == 1


def test_a_large_sample_gives_few_anchors_but_some_in_every_cluster(rng):
    labels = np.repeat([0, 1], [30_000, 40])
    X, new = (rng.normal(size=(len(labels), 30)) + 20 * labels[:, None] for _ in range(2))
    scorer = fit_scorer(X, labels)
    assert len(scorer.anchors) < 10_100
    assert share_marked(scorer, new[:1000]) < 0.02
    assert share_marked(scorer, new[-40:]) < 0.1
    assert share_marked(scorer, new[:100] + 10) == 1


@pytest.mark.parametrize(
    ("n_rows", "n_features", "step"), [(9000, 2, 0), (900, 20, 0), (900, 3, 1)]
)
def test_the_fits_lists_are_used_with_true_distances(rng, monkeypatch, n_rows, n_features, step):
    X = two_blobs(rng, n_rows, n_features)
    X[:, 1] = (2 * X[:, 1]).round() if step else X[:, 1]
    points, labels = Points.from_rows(X, metric_named("euclidean", 2)), np.arange(n_rows) % 2
    levels = cluster_by_levels(
        points, check_parameters(Parameters(**cure.CURE(2).get_params())), None, SERIAL
    ).graph_fit
    chosen = rng.permutation(n_rows)
    monkeypatch.delattr("cure.model.spacing.list_near_neighbors")
    spacing = measure_spacing(points, labels, chosen, levels, SERIAL)[0]
    coordinates = points.coordinates[chosen]
    distances = np.linalg.norm(coordinates[spacing.neighbors] - coordinates[:, None], axis=2)
    np.testing.assert_allclose(spacing.distances, np.sort(distances))
    assert (
        np.mean(distances[:, 0] <= 1.001 * KDTree(coordinates).query(coordinates, [2])[0].T) > 0.9
    )


def test_far_levels_in_one_column(rng):
    X = rng.normal(size=(3000, 8))
    X[:, 3] += 10_000 * rng.integers(3, size=len(X))
    X[-500:, 3] = rng.uniform(-5000, 25_000, 500)
    scorer = fit_scorer(X[:1500], np.round(X[:1500, 3] / 10_000))
    assert np.array_equal(scorer.marks(Rows(X), SERIAL), scores_of(scorer, X) < -1)
    assert share_marked(scorer, X[1500:-500]) < 0.03
    assert share_marked(scorer, X[-500:]) > 0.98
