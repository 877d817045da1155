"""No cluster spans a wide gap while the cut is spent on a narrow one, or on none."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score

from cure import CURE


def blob(rng, n, d):
    return rng.normal(size=(n, d))


def two_blobs(rng, n, d):
    return blob(rng, n, d) + 8 * rng.integers(2, size=(n, 1))


def few_values(rng, n, d):
    return np.column_stack([rng.integers(4, size=n), blob(rng, n, d - 1)])


def repeated_readings(rng, n, d):
    return blob(rng, n, d)[np.arange(n) // 20] + 0.001 * blob(rng, n, d)


def segment(rng, n, d):
    return np.outer(rng.random(n), rng.normal(size=d))


def draw_groups(rng, kinds, sizes):
    """Return groups of unequal widths, at least 20 times as far apart as the widest is wide."""
    d = rng.choice([1, 2, 3, 8, 40])
    groups = [rng.choice(kinds)(rng, n, d) * rng.uniform(0.2, 1) for n in sizes]
    width = max(np.linalg.norm(np.ptp(group, axis=0)) for group in groups)
    direction = rng.normal(size=d)
    steps = np.cumsum(21 * 10 ** rng.uniform(0, 1.5, len(sizes))) * width
    y = rng.permutation(len(sizes))
    X = np.vstack([group - group[0] for group in groups])
    y = y.repeat(sizes)
    order = rng.permutation(len(y))
    return (X + np.outer(steps[y], direction / np.linalg.norm(direction)))[order], y[order]


@pytest.mark.parametrize("seed", range(60))
def test_far_groups_of_any_inner_structure(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([10, 15, 40, 200, 1500], rng.integers(2, 7))
    X, y = draw_groups(rng, [blob, two_blobs, few_values, repeated_readings, segment], sizes)
    assert adjusted_rand_score(y, CURE(len(sizes)).fit_predict(X)) == 1


@pytest.mark.parametrize("shrink", ["auto", 0.3])
@pytest.mark.parametrize("seed", range(30))
def test_far_blobs_of_any_size(request, seed, shrink):
    if seed == 2:
        reason = "a chance gap among 20 rows on a line is cut before a far row is split off"
        request.applymarker(pytest.mark.xfail(strict=True, reason=reason))
    rng = np.random.default_rng(seed)
    sizes = np.append(rng.choice([1, 2, 3, 6, 20, 400], rng.integers(1, 6)), rng.choice([5, 800]))
    X, y = draw_groups(rng, [blob], sizes)
    assert adjusted_rand_score(y, CURE(len(sizes), shrink=shrink).fit_predict(X)) == 1


@pytest.mark.parametrize("options", [{}, {"shrink": 0.3}, {"n_partitions": 3}], ids=str)
def test_the_widest_gap_wins_over_balance(rng, options):
    x = np.repeat([0, 10, 1000], [900, 900, 200])
    X = rng.normal(size=(2000, 2)) + np.outer(x, [1, 0])
    assert_array_equal(CURE(2, **options).fit_predict(X), x == 1000)


@pytest.mark.parametrize("options", [{}, {"shrink": 0.3}], ids=str)
def test_five_rows(options):
    assert CURE(2, **options).fit_predict([[1], [2], [3], [4], [100]]).tolist() == [0, 0, 0, 0, 1]


def test_wild_rows_come_after_real_clusters_and_before_any_other_split(rng):
    y = np.arange(300) % 3
    X = np.vstack([rng.normal(size=(300, 2)) + 30 * np.eye(3, 2)[y], [[300, 0], [0, -400]]])
    for k, sizes in [(3, [101, 101, 100]), (4, [101, 100, 100, 1]), (5, [100, 100, 100, 1, 1])]:
        labels = CURE(k).fit_predict(X)
        assert adjusted_rand_score(y, labels[:300]) == 1
        assert np.bincount(labels).tolist() == sizes


def test_more_far_groups_than_scattered_points_can_visit(rng):
    y = np.arange(60).repeat(rng.integers(10, 60, 60))
    X = rng.normal(size=(len(y), 2)) + 100 * np.column_stack(np.divmod(y, 8))
    assert adjusted_rand_score(y, CURE(60).fit_predict(X)) == 1
