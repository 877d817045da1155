import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cure
from cure import CURE
from cure.space.metrics import metric_named
from cure.space.points import Points

METRICS = [
    {},
    {"metric": "manhattan"},
    {"metric": "chebyshev"},
    {"metric": "minkowski", "p": 3},
    {"metric": "minkowski", "p": 500},
]
every_metric = pytest.mark.parametrize("metric", METRICS, ids=str)
EXACT = {"shrink": 0.3, "sample_size": None, "prune_size": 0, "min_cluster_size": 1}
BLOB = np.repeat([0, 1, 2], [60, 40, 20])


@pytest.fixture
def X(rng):
    return np.array([[0, 0], [20, 0], [-5, 30]])[BLOB] + rng.normal(size=(120, 2))


def assert_finds_the_blobs(X, metric):
    assert_array_equal(cure.cut(cure.linkage(X, **metric), 3), BLOB)
    model = CURE(3, **metric).fit(X[::2])
    assert_array_equal(model.labels_, BLOB[::2])
    assert_array_equal(model.predict(X), BLOB)


def test_identical_rows_are_one_weighted_point():
    rows = np.array([[1, 0.0], [2, 3], [1, -0.0], [1, 0]])
    points = Points.from_rows(rows, metric_named("euclidean", 2))
    assert_array_equal(points.coordinates / points.transform.factor, [[1, 0], [2, 3]])
    assert_array_equal(points.weights, [3, 1])
    assert_array_equal(points.of_row, [0, 1, 0, 0])


@every_metric
@pytest.mark.parametrize("exponent", [-997, -700, -525, -100, 1, 475, 700, 997])
def test_a_power_of_two_changes_no_bit(X, rng, metric, exponent):
    factor, new_rows = 2.0**exponent, rng.uniform(-40, 40, (500, 2))
    Z = cure.linkage(X, **metric)
    assert_array_equal(cure.linkage(X * factor, **metric), Z * [1, 1, factor, 1])
    plain, scaled = (CURE(7, mark_outliers=True, **metric).fit(X * f) for f in (1, factor))
    assert_array_equal(scaled.labels_, plain.labels_)
    assert_array_equal(scaled.representatives_, plain.representatives_ * factor)
    assert_array_equal(scaled.cluster_centers_, plain.cluster_centers_ * factor)
    assert_array_equal(scaled.predict(new_rows * factor), plain.predict(new_rows))


@pytest.mark.parametrize("exponent", [-997, 997])
def test_a_power_of_two_changes_no_label_among_many_rows(X, rng, exponent):
    factor, rows = 2.0**exponent, rng.uniform(-40, 40, (30_000, 2))
    plain, scaled = (CURE(7, **EXACT).fit(X * f) for f in (1, factor))
    assert_array_equal(scaled.predict(rows * factor), plain.predict(rows))


@every_metric
@pytest.mark.parametrize("factor", [1e200, 1e-200, 1e306, 1e-315])
def test_huge_and_tiny_values(X, metric, factor):
    assert_finds_the_blobs(X * factor, metric)
    heights = cure.linkage(X * factor, **metric)[:, 2]
    assert_allclose(heights / factor, cure.linkage(X, **metric)[:, 2], rtol=1e-5)


@every_metric
def test_a_large_offset(X, metric):
    assert_finds_the_blobs(X + 1e9, metric)
    assert_allclose(cure.linkage(X + 1e9, **metric), cure.linkage(X, **metric), atol=1e-5)


@every_metric
@pytest.mark.parametrize("value", [0, 0.1, 1e9, 1e100])
def test_a_constant_column_changes_nothing(X, metric, value):
    wider = np.insert(X, 1, value, axis=1)
    assert_array_equal(cure.linkage(wider, **metric), cure.linkage(X, **metric))
    assert_finds_the_blobs(wider, metric)
    assert_array_equal(CURE(3, **metric).fit(wider).cluster_centers_[:, 1], value)


@every_metric
def test_a_single_column(X, metric):
    assert_finds_the_blobs(X @ [[1], [2]], metric)


@pytest.mark.parametrize("n_rows", [1, 5])
@pytest.mark.parametrize("value", [0, 5e-324, 7, -np.finfo(float).max])
def test_one_row_or_its_copies(n_rows, value):
    X = np.full((n_rows, 2), value)
    assert_array_equal(cure.linkage(X)[:, 2], np.zeros(n_rows - 1), strict=True)
    model = CURE(1).fit(X)
    assert_array_equal(model.cluster_centers_, X[:1])
    assert_array_equal(model.predict([[1, 2], [-1e308, 1e308], *X]), 0)


@every_metric
@pytest.mark.parametrize("wild", [1e30, -1e250])
def test_one_wild_value_does_not_flatten_the_rest(X, metric, wild):
    with_wild = np.vstack([X, [[wild, 0]]])
    Z = cure.linkage(with_wild, **metric)
    assert_array_equal(Z[:-1, 2:], cure.linkage(X, **metric)[:, 2:])
    assert Z[-1, 2] == pytest.approx(abs(wild))
    model = CURE(4, **EXACT, **metric).fit(with_wild)
    assert_array_equal(model.predict(with_wild), [*BLOB, 3])


@every_metric
@pytest.mark.parametrize("distance", [1e3, 1e9, 1e12])
def test_a_row_far_beyond_the_fit_joins_the_nearest_cluster(X, metric, distance):
    model = CURE(3, **EXACT, **metric).fit(X)
    assert_array_equal(model.predict([[distance, 0], [0, distance]]), [1, 2])


@every_metric
def test_a_wild_row_leaves_the_other_predictions_alone(X, metric):
    rows = np.vstack([np.tile(X, (100, 1)), [[1e308, -1e308]]])
    for mark_outliers, possible in [(False, {0, 1, 2}), (True, {-1})]:
        model = CURE(3, mark_outliers=mark_outliers, **EXACT, **metric).fit(X)
        labels = model.predict(rows)
        assert_array_equal(labels[:-1], np.tile(model.labels_, 100))
        assert labels[-1] in possible


@pytest.mark.parametrize("call", [cure.linkage, CURE(3).fit], ids=["linkage", "fit"])
def test_too_wide_a_range_is_refused(X, call):
    with pytest.raises(ValueError, match=r"too wide .* beside 1e\+200"):
        call(np.vstack([X * 1e-200, [[1e200, 0]]]))


def test_a_height_beyond_float64_is_refused():
    with pytest.raises(ValueError, match="too wide"):
        cure.linkage([[-1e308], [1e308]])


def test_a_tiny_value_is_fine_where_rows_differ_otherwise(X):
    assert_finds_the_blobs(np.column_stack([X, np.arange(120) * 1e-320]), {})
