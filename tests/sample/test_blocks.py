import numpy as np
import pytest
from numpy.testing import assert_array_equal

from cure.sample.blocks import join_blocks


@pytest.mark.parametrize("kinds", ["fff", "dff", "fdf", "ffd"])
def test_joined_blocks_lose_no_digit_and_widen_only_if_needed(rng, kinds):
    blocks = [
        rng.normal(size=(n, 3)).astype(kind) for n, kind in zip((4, 0, 5), kinds, strict=True)
    ]
    assert_array_equal(join_blocks(iter(blocks), 9, 3), np.concatenate(blocks), strict=True)
