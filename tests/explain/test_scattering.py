import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from cure import CURE, representatives


@pytest.mark.parametrize("n_features", [1, 2, 40])
def test_the_points_follow_the_papers_definition(rng, n_features):
    rows = rng.normal(size=(60, n_features))
    rows = np.vstack([rows, rows[:20]])
    scattered, shrunk = representatives(rows, 6, shrink=0.25)
    assert scattered.shape == (6, n_features)
    for i, point in enumerate(scattered):
        earlier = scattered[:i] if i else [rows.mean(axis=0)]
        assert_array_equal(point, rows[cdist(rows, earlier).min(axis=1).argmax()])
    assert_allclose(shrunk, 0.75 * scattered + 0.25 * rows.mean(axis=0))


def test_they_are_those_of_a_fit(rng):
    rows = rng.normal(size=(100, 2))
    model = CURE(1, shrink=0.3, prune_size=0, min_cluster_size=1).fit(rows)
    assert_array_equal(representatives(rows)[1], model.representatives_)


def test_a_small_cluster_gives_its_distinct_rows():
    assert_array_equal(representatives([[0], [3], [0]], shrink=1), [[[0], [3]], [[1], [1]]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([[[np.nan]]], "Row 0 contains NaN"),
        ([[[0]], 0], "n_representatives"),
        ([[[0]], 1, 2], "shrink"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        representatives(*arguments)
