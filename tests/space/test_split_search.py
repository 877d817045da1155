import numpy as np
import pytest
from numpy.testing import assert_array_equal

from cure.space.searches import choose_search, query
from cure.space.split_search import SplitSearch


@pytest.mark.parametrize("n_groups", [1, 2, 5, 100])
def test_the_groups_give_the_results_of_one_search(rng, n_groups):
    points = rng.integers(4, size=(2000, 6)).astype(float)  # With many ties.
    points[:, 2] += 100 * rng.integers(n_groups, size=len(points))
    queries = rng.integers(-40, 40, size=(3000, 6)).astype(float)
    queries[:, 2] = rng.integers(-100, 100 * n_groups + 100, size=len(queries))
    queries = np.vstack([queries, points + 0.5])
    search = SplitSearch(points, 2, distance=1)
    assert bool(search.split) == (n_groups > 1)
    for k in (1, 33):
        assert_array_equal(search.query(queries, k), query(choose_search(points, 2), queries, k))
