import inspect
import math
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cure
from cure import CURE
from cure.settings import Parameters, check_parameters

X = np.random.default_rng(0).random((60, 2))

TOO_LARGE_FOR_A_FLOAT = 10**400
NOT_INTEGERS = [1.5, 2.0, "2", True, [2], 1j]
NOT_NUMBERS = [True, [0.5], 1j, np.array([0.5])]
NOT_ROW_COUNTS = [0, -1, 0.0, 1.5, 20.0, math.nan, math.inf, "all"]

# For each parameter: values out of range, and values of the wrong type.
BAD_VALUES = {
    "n_clusters": (
        [0, -1, 61, 10**8, 2**40, TOO_LARGE_FOR_A_FLOAT, "2"],
        [1.5, 2.0, True, [2], 1j],
    ),
    "distance_threshold": ([-1, math.nan, TOO_LARGE_FOR_A_FLOAT], ["1", *NOT_NUMBERS]),
    "n_representatives": ([0, -1, 100_001], [None, *NOT_INTEGERS]),
    "shrink": ([-0.1, 1.1, math.nan, TOO_LARGE_FOR_A_FLOAT], [None, *NOT_NUMBERS]),
    "metric": (["Euclidean", "precomputed", None, math.dist], []),
    "p": ([0.5, 0, -1, math.nan, TOO_LARGE_FOR_A_FLOAT], [None, "2", *NOT_NUMBERS]),
    "scale": (["minmax", True, "auto"], []),
    "missing": (["drop", None], []),
    "scatter_from": (["all", None, 1], []),
    "sample_size": ([61, 1, 2**40, *NOT_ROW_COUNTS], NOT_NUMBERS),
    "min_cluster_size": ([31, 61, 0.9, 2**70, *NOT_ROW_COUNTS], [None, *NOT_NUMBERS]),
    "n_partitions": ([0, -1, 61, 2**70], [None, *NOT_INTEGERS]),
    "partition_reduction": ([0.9, math.nan], [None, "3", *NOT_NUMBERS]),
    "partition_threshold": ([-1, math.nan], ["1", *NOT_NUMBERS]),
    "prune_at": ([0, 1, -0.1, 1.1, math.nan], [None, "auto", *NOT_NUMBERS]),
    "prune_size": ([-1, 60, 2**70, "off"], [None, 1.5, True, [1]]),
    "mark_outliers": ([], ["yes", None, 0.5]),
    "n_jobs": ([0], NOT_INTEGERS),
    "random_state": ([-1], NOT_INTEGERS),
    "verbose": ([], ["yes", None, 0.5]),
}
COMPANIONS = {"distance_threshold": {"n_clusters": None}, "p": {"metric": "minkowski"}}
CASES = [
    pytest.param(name, value, error, id=f"{name}={value!r:.20}")
    for name, values in BAD_VALUES.items()
    for error, bad in zip((ValueError, TypeError), values, strict=True)
    for value in bad
]


def test_every_parameter_is_tried_and_documented():
    assert BAD_VALUES.keys() == CURE().get_params().keys()
    assert [name for name in BAD_VALUES if f"{name} : " not in CURE.__doc__] == []


@pytest.mark.parametrize(("name", "value", "error"), CASES)
def test_a_bad_value_is_named(name, value, error):
    parameters = {name: value} | COMPANIONS.get(name, {})
    model = CURE(**{"n_clusters": 2} | parameters)
    with pytest.raises(error, match=rf"\b{name}\b"):
        model.fit(X)
    if name in inspect.signature(cure.linkage).parameters:
        with pytest.raises(error, match=rf"\b{name}\b"):
            cure.linkage(X, **parameters)


def test_only_the_estimator_has_an_automatic_shrink():
    with pytest.raises(ValueError, match="shrink must be 'auto' or a number, not 'best'"):
        CURE(shrink="best").fit(X)
    with pytest.raises(TypeError, match="shrink must be a number"):
        cure.linkage(X, shrink="auto")


def test_only_one_way_to_stop():
    with pytest.raises(ValueError, match="n_clusters or distance_threshold, not both"):
        CURE(2, distance_threshold=1).fit(X)


@pytest.mark.parametrize("name", ["distance_threshold", "partition_threshold"])
@pytest.mark.parametrize(
    ("metric", "threshold", "unit"),
    [
        ("haversine", 3.2, "radians.*geographic"),
        ("cosine", 2.1, "cosine of"),
        ("geographic", 3e4, "kilometres"),
    ],
)
def test_a_threshold_beyond_all_distances_names_the_unit(name, metric, threshold, unit):
    with pytest.raises(ValueError, match=f"{name}.*{unit}"):
        CURE(metric=metric, **{name: threshold}).fit(X)


@pytest.mark.parametrize("metric", ["haversine", "geographic"])
def test_places_cannot_be_scaled(metric):
    with pytest.raises(ValueError, match="scale must be None"):
        CURE(metric=metric, scale="standard").fit(X)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_p_needs_minkowski(metric):
    with pytest.raises(ValueError, match="p=1 needs metric='minkowski'"):
        CURE(metric=metric, p=1).fit(X)


@pytest.mark.parametrize(
    "parameters",
    [
        {"n_clusters": 60},
        {"n_representatives": 1},
        {"n_representatives": 100_000},
        {"shrink": 0},
        {"shrink": 1},
        {"metric": "minkowski", "p": math.inf},
        {"sample_size": 2},
        {"sample_size": 60},
        {"n_partitions": 60},
        {"n_partitions": 2, "partition_reduction": 1},
        {"n_partitions": 2, "partition_reduction": math.inf},
        {"n_partitions": 2, "partition_threshold": 0},
        {"prune_at": 1e-300},
        {"prune_at": 0.999},
        {"n_jobs": -(10**6)},
        {"n_jobs": 10**6},
        {"random_state": 2**200},
    ],
    ids=lambda parameters: f"{parameters!s:.60}",
)
def test_the_ends_of_each_range_work(parameters):
    model = CURE(**{"n_clusters": 2} | parameters).fit(X)
    assert set(model.labels_) == set(range(model.n_clusters))


@pytest.mark.parametrize(("sample_size", "n_rows"), [(1, 1), (1.0, 60), (0.5, 30), (1e-9, 1)])
def test_an_integer_counts_rows_and_a_float_is_a_share(sample_size, n_rows):
    assert len(CURE(1, sample_size=sample_size).fit(X).sample_indices_) == n_rows


@pytest.mark.parametrize(("threshold", "n_clusters"), [(0, 60), (math.inf, 1)])
def test_a_threshold_takes_all_rows_as_they_are(threshold, n_clusters):
    model = CURE(None, distance_threshold=threshold).fit(X)
    assert (model.shrink_, model.prune_size_, model.min_cluster_size_) == (0, 0, 1)
    assert (len(model.sample_indices_), model.n_clusters_) == (60, n_clusters)


def test_any_kind_of_number_becomes_a_plain_one():
    given = Parameters(
        np.uint8(3),
        shrink=Fraction(1, 4),
        metric=np.str_("minkowski"),
        p=np.longdouble(3),
        sample_size=np.float32(0.5),
        mark_outliers=np.True_,
    )
    plain = Parameters(
        3, shrink=0.25, metric="minkowski", p=3.0, sample_size=0.5, mark_outliers=True
    )
    assert repr(check_parameters(given)) == repr(check_parameters(plain))


@pytest.mark.parametrize("make_state", [np.random.RandomState, np.random.default_rng])
def test_a_generator_is_drawn_from(make_state):
    model = CURE(sample_size=20, random_state=make_state(0))
    first, second = model.fit(X).sample_indices_, model.fit(X).sample_indices_
    assert set(first) != set(second)
    assert_array_equal(model.set_params(random_state=make_state(0)).fit(X).sample_indices_, first)


def test_no_seed_draws_from_the_global_generator(monkeypatch):
    monkeypatch.setattr(np.random, "bytes", np.random.RandomState(5).bytes)
    drawn = CURE(sample_size=20, random_state=None).fit(X)
    expected = CURE(sample_size=20, random_state=np.random.RandomState(5)).fit(X)
    assert_array_equal(drawn.sample_indices_, expected.sample_indices_)
