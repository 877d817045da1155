import numpy as np
from numpy.testing import assert_array_equal

from cure.sample.thinning import thin
from cure.space.rows import Rows


def test_the_choice_depends_on_row_numbers_and_not_on_how_a_block_gives_them():
    labels, data = np.arange(200_000, dtype=np.int32) % 3 - 1, np.zeros((200_000, 1))
    sizes, first_row = np.array([666_670, 9000]), 5_000_000_123
    chosen = thin(Rows(data, first_row), labels, sizes)
    assert_array_equal(thin(Rows(data, 0, first_row + np.arange(200_000)), labels, sizes), chosen)
    n_outliers, n_large, n_small = np.bincount(labels[chosen] + 1)
    assert (n_outliers, round(n_large, -3), n_small) == (0, 1000, 66_666)
