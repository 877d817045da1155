"""Merging by slabs gives the merges of one run, bit for bit, or declines."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import cure
from cure.settings import SCATTER_SOURCES, Rules
from cure.space.gaps import distance_of
from cure.space.metrics import metric_named
from cure.space.points import Points
from cure.support.execution import SERIAL, Execution
from cure.tree.forest import Forest
from cure.tree.head_start import head_start, merge_slabs
from cure.tree.slabs import Division, Slab, cut_slabs

TWO_THREADS = Execution(2)
DEFAULT_RULES = Rules(10, 0.3, "members", 2)

LAYOUTS = {
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "heavy tails": lambda rng, n, d: rng.standard_cauchy((n, d)),
    "grid": lambda rng, n, d: 1.0 * rng.integers(2 + (2 * n) ** (1 / d), size=(n, d)),
    "far grid": lambda rng, n, d: 1e15 + rng.integers(2 + (3 * n) ** (1 / d), size=(n, d)) / 8,
    "blobs": lambda rng, n, d: rng.normal(size=(n, d)) + 12 * rng.integers(5, size=(n, 1)),
}


def points_of(X, p=2):
    return Points.from_rows(X, metric_named("minkowski", p))


def slabs_of(points, n_slabs, overlap_share, height):
    positions = points.coordinates[:, 0]
    seams = np.sort(positions)[np.arange(1, n_slabs) * len(points) // n_slabs]
    overlap = overlap_share * np.ptp(np.quantile(positions, [0.1, 0.9]))
    slabs = [
        Slab(np.flatnonzero((positions >= a - overlap) & (positions <= b + overlap)), a, b)
        for a, b in pairwise([-math.inf, *seams, math.inf])
    ]
    return Division(slabs, positions, height)


def assert_finishes_as_one_run(forest, points, rules):
    assert_array_equal(forest.finish(rules), Forest.of_points(points).finish(rules), strict=True)


def test_slabs_of_any_overlap_are_exact_or_declined():
    n_merged = []

    @settings(max_examples=600)
    @given(
        layout=st.sampled_from(list(LAYOUTS)),
        n_features=st.integers(1, 3),
        rules=st.builds(
            Rules,
            st.sampled_from([1, 3, 10]),
            st.sampled_from([0.0, 0.3, 1.0]),
            st.sampled_from(SCATTER_SOURCES),
            st.sampled_from([1, 2, 3, math.inf]),
        ),
        seed=st.integers(0, 2**32),
    )
    def check(layout, n_features, rules, seed):
        rng = np.random.default_rng(seed)
        points = points_of(LAYOUTS[layout](rng, 300, n_features), rules.p)
        gap = rng.choice(Forest.of_points(points).finish(rules)[:, 2])
        height = 1.02 * distance_of(gap, rules.p)
        overlap_share = rng.choice([0, 0.03, 0.1, 0.2, 0.4])
        division = slabs_of(points, rng.integers(2, 6), overlap_share, height)
        forest = merge_slabs(points, rules, math.inf, division, SERIAL)
        n_merged.append(len(forest.merges) if forest else 0)
        if forest:
            assert_finishes_as_one_run(forest, points, rules)

    check()
    assert 100 < np.count_nonzero(n_merged) < 500


def test_a_seam_fails_once_clusters_outgrow_the_overlap(rng):
    points = points_of(rng.random((4000, 2)))
    short, long = 0.01 * points.transform.factor, 0.3 * points.transform.factor

    def merge(height):
        division = slabs_of(points, 2, 0.15, height)
        return merge_slabs(points, DEFAULT_RULES, math.inf, division, SERIAL)

    assert merge(long) is None
    assert len(merge(short).merges) > 1000


@pytest.mark.parametrize("scatter_from", SCATTER_SOURCES)
@pytest.mark.parametrize("p", [1, 2, math.inf])
@pytest.mark.parametrize("shape", [(70_000, 1), (50_000, 2)])
def test_slabs_make_most_merges_of_large_data(rng, shape, p, scatter_from):
    points, rules = points_of(rng.random(shape), p), Rules(10, 0.3, scatter_from, p)
    forest = head_start(points, rules, math.inf, TWO_THREADS)
    assert len(forest) < 0.3 * len(points)
    assert_finishes_as_one_run(forest, points, rules)


def test_slabs_stop_short_of_their_height():
    points = points_of(np.array([[0.0], [1], [2]]))  # The first two would win the tie.
    positions = points.coordinates[:, 0]
    slabs = [
        Slab(np.array([0]), -math.inf, positions[1]),
        Slab(np.array([1, 2]), positions[1], math.inf),
    ]
    division = Division(slabs, positions, 0.999 * points.transform.factor)
    assert len(merge_slabs(points, DEFAULT_RULES, math.inf, division, SERIAL)) == 3


def test_a_lone_far_point_may_fill_a_slab(rng):
    points = points_of(np.vstack([rng.random((50, 2)), [1e6, 1e6]]))
    unit = points.transform.factor
    slabs = [Slab(np.arange(50), -math.inf, 1e5 * unit), Slab(np.array([50]), 1e5 * unit, math.inf)]
    division = Division(slabs, points.coordinates[:, 0], 1000 * unit)
    forest = merge_slabs(points, DEFAULT_RULES, math.inf, division, TWO_THREADS)
    assert forest.clusters.sizes.tolist() == [1, 50]
    assert_finishes_as_one_run(forest, points, DEFAULT_RULES)


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: rng.normal(size=(40_000, 10)),
        lambda rng: 0.1 * np.column_stack(np.divmod(np.arange(90_000), 300)),
    ],
    ids=["many dimensions", "lattice"],
)
def test_hopeless_data_is_not_divided(rng, make):
    assert cut_slabs(points_of(make(rng)).coordinates, DEFAULT_RULES, 2) is None


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("layout", "shape"), [("uniform", (50_000, 2)), ("blobs", (6000, 14))])
def test_linkage_with_repeated_rows_is_the_same_on_any_number_of_threads(
    rng, layout, shape, metric
):
    X = rng.choice(LAYOUTS[layout](rng, *shape), 2 * shape[0])
    expected = cure.linkage(X, metric=metric, n_jobs=1)
    for n_jobs in (2, 5):
        assert_array_equal(cure.linkage(X, metric=metric, n_jobs=n_jobs), expected, strict=True)


@pytest.mark.parametrize("threshold", [0.002, 0.005, 0.05])
def test_slabs_stop_at_a_threshold(rng, threshold):
    X = rng.random((40_000, 2))
    model = cure.CURE(None, distance_threshold=threshold, shrink=0.3, n_jobs=2).fit(X)
    expected = cure.cut(cure.linkage(X, n_jobs=1), distance_threshold=threshold)
    assert_array_equal(model.labels_, expected)


@pytest.mark.parametrize("n_features", [1, 2])
def test_many_threads_do_not_multiply_the_points(rng, n_features):
    X = points_of(rng.random((400_000, n_features))).coordinates
    division = cut_slabs(X, DEFAULT_RULES, 64)
    assert sum(len(slab.leaves) for slab in division.slabs) < 1.6 * len(X)


def test_constant_columns_change_no_slab(rng):
    X = points_of(rng.random((50_000, 2))).coordinates
    plain, padded = (cut_slabs(rows, DEFAULT_RULES, 2) for rows in (X, np.pad(X, [(0, 0), (3, 0)])))
    assert_array_equal(plain.slabs[0].leaves, padded.slabs[0].leaves)


@pytest.mark.parametrize("scales", [(1e150, 1e-305), (1e300, 1e-160)])
def test_a_negligible_column_sets_off_no_floating_point_error(rng, scales):
    X = rng.random((40_000, 2)) * scales
    with np.errstate(all="raise"):
        assert_array_equal(cure.linkage(X, n_jobs=2), cure.linkage(X, n_jobs=1))
        assert cure.CURE(3, mark_outliers=True).fit(X).n_clusters_ == 3
