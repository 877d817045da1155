import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist
from sklearn.metrics.pairwise import haversine_distances

import cure
from cure import CURE
from cure.space.metrics import METRICS, BadRowError

EXACT = {"shrink": 0.3, "sample_size": None, "prune_size": 0, "min_cluster_size": 1}


def fit(X, metric, n_clusters=1, **parameters):
    return CURE(n_clusters, metric=metric, **EXACT | parameters).fit(X)


def predict(X, metric):
    return fit([[1, 0.5]], metric).predict(X)


every_call = pytest.mark.parametrize("call", [cure.linkage, fit, predict])


@pytest.fixture
def X(rng):
    """Rows all over the globe."""
    return rng.uniform(-1, 1, (80, 2)) * [np.pi / 2, np.pi]


def distances(X, metric, **options):
    if metric == "haversine":
        return haversine_distances(X)[np.triu_indices(len(X), 1)]
    if metric == "geographic":
        return 6371.0088 * distances(np.radians(X), "haversine")
    names = {"manhattan": "cityblock", "l1": "cityblock", "l2": "euclidean"}
    return pdist(X, names.get(metric, metric), **options)


@pytest.mark.parametrize("metric", METRICS)
def test_heights_are_distances_in_the_metric(X, metric):
    options = {"p": 3.5} if metric == "minkowski" else {}
    Z = cure.linkage(X, metric=metric, shrink=0, n_representatives=len(X), **options)
    assert_allclose(Z, hierarchy.single(distances(X, metric, **options)), atol=1e-12)


@pytest.mark.parametrize(
    ("p", "metric"), [(1, "manhattan"), (2, "euclidean"), (np.inf, "chebyshev")]
)
def test_minkowski_includes_the_named_metrics(X, p, metric):
    assert_array_equal(cure.linkage(X, metric="minkowski", p=p), cure.linkage(X, metric=metric))


@pytest.mark.parametrize("p", [1e6, 1e300])
def test_a_huge_p_approaches_chebyshev(X, p):
    Z = cure.linkage(X, metric="minkowski", p=p)
    assert_allclose(Z, cure.linkage(X, metric="chebyshev"), rtol=1e-5)
    model, limit = fit(X[::2], "minkowski", 5, p=p), fit(X[::2], "chebyshev", 5)
    assert_array_equal(model.predict(X), limit.predict(X))


@pytest.mark.parametrize("metric", METRICS)
def test_a_height_works_as_a_threshold_to_the_last_bit(X, metric):
    Z = cure.linkage(X, metric=metric)
    for height in np.maximum.accumulate(Z[:, 2])[[5, 40, 70, -1]]:
        at, below = (
            fit(X, metric, None, distance_threshold=threshold)
            for threshold in (height, np.nextafter(height, 0))
        )
        assert_array_equal(at.labels_, cure.cut(Z, distance_threshold=height))
        assert below.n_clusters_ > at.n_clusters_


@pytest.mark.parametrize(
    ("metric", "rows", "farthest"),
    [("cosine", [[1, 2], [-3, -6]], 2), ("haversine", [[0.3, 1], [-0.3, 1 - np.pi]], np.pi)],
)
def test_opposite_rows(metric, rows, farthest):
    assert cure.linkage(rows, metric=metric)[0, 2] == pytest.approx(farthest)
    assert fit(rows, metric, None, distance_threshold=0.999 * farthest).n_clusters_ == 2
    model = fit(rows, metric, None, distance_threshold=farthest, shrink=1)
    assert_array_equal(model.labels_, [0, 0])
    assert np.isfinite([*model.cluster_centers_, *model.representatives_]).all()


def test_cosine_ignores_the_length_of_each_row(X, rng):
    stretched = X * 2.0 ** rng.integers(-990, 990, (len(X), 1))
    assert_array_equal(cure.linkage(stretched, metric="cosine"), cure.linkage(X, metric="cosine"))
    model = fit(X, "cosine", 5)
    assert_array_equal(fit(stretched, "cosine", 5).labels_, model.labels_)
    assert_array_equal(model.predict(stretched), model.labels_)
    assert_allclose(np.hypot(*model.cluster_centers_.T), 1)
    assert_allclose(np.hypot(*model.representatives_.T), 1)


def test_cosine_of_one_column_is_its_sign():
    assert_array_equal(fit([[3], [-1], [1e-310], [1e308]], "cosine", 2).labels_, [0, 1, 0, 0])


def test_haversine_joins_across_the_date_line_and_the_pole():
    X = np.radians([[10, 179], [10, -179], [10, 180], [89, 0], [89, 180], [10, 150]])
    model = fit(X, "haversine", 3)
    assert_array_equal(model.labels_, [0, 0, 0, 1, 1, 2])
    assert_allclose(abs(np.degrees(model.cluster_centers_[0])), [10, 180], atol=0.01)
    assert np.degrees(model.cluster_centers_[1, 0]) == pytest.approx(90)
    assert_array_equal(model.predict(np.radians([[9, 182], [90, 77]]).astype("f4")), [0, 1])


def test_haversine_resolves_a_millimetre():
    step = 1e-3 / 6.371e6
    Z = cure.linkage([[0.9, 2], [0.9 + step, 2]], metric="haversine")
    assert Z[0, 2] == pytest.approx(step, rel=1e-5)


@every_call
@pytest.mark.parametrize(
    ("metric", "row", "message"),
    [
        ("cosine", [0, -0.0], "Row 7 is a zero vector"),
        ("haversine", [48.9, 2.4], "Row 7 has latitude 48.9 and longitude 2.4, .* degrees"),
        ("haversine", [0, -74], "Row 7 .* radians.*geographic"),
        ("geographic", [120, 30], "Row 7 .* latitude first"),
    ],
)
def test_a_row_with_no_place_in_the_metric(X, call, metric, row, message):
    X[7], X[9] = row, np.nan
    with pytest.raises(ValueError, match=message):
        call(X, metric=metric)


@every_call
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_the_first_value_that_is_not_finite_is_named(X, call, metric, value, name):
    X[7, 1], X[9] = value, np.inf
    with pytest.raises(ValueError, match=f"Row 7 contains {name}.* in column 1"):
        call(X, metric=metric)


@pytest.mark.parametrize("call", [cure.linkage, fit])
@pytest.mark.parametrize("n_features", [1, 3])
def test_haversine_needs_two_columns(call, n_features):
    with pytest.raises(ValueError, match=f"2 columns, latitude and longitude, not {n_features}"):
        call(np.zeros((4, n_features)), metric="haversine")


def test_a_bad_row_can_be_reported_from_another_process():
    error = pickle.loads(pickle.dumps(BadRowError(7, "is bad")))
    assert (error.row, str(error)) == (7, "Row 7 is bad.")
