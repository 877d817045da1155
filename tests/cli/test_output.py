from io import BytesIO

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from cure.cli.output import choose_label_writer

READERS = {
    "a.csv": lambda file: pd.read_csv(file)["label"],
    "a.parquet": lambda file: pd.read_parquet(file)["label"],
    "a.PQ": lambda file: pl.read_parquet(file)["label"],
    "a.npy": np.load,
}


@pytest.mark.parametrize("name", READERS)
def test_labels_are_read_back_as_written(name, rng):
    blocks = [rng.integers(-1, high, 1000, np.int32) for high in (0, 5, 1000, 20_000)]
    file = BytesIO()
    choose_label_writer(name)(["label"], ((block, None) for block in blocks), file)
    assert_array_equal(READERS[name](BytesIO(file.getvalue())), np.concatenate(blocks))


@pytest.mark.parametrize("name", READERS)
def test_each_block_is_written_before_the_next_is_asked_for(name, rng):
    file, sizes = BytesIO(), []

    def blocks():
        for _ in range(3):
            yield rng.integers(0, 99, 1000, np.int32), None
            sizes.append(file.tell())

    choose_label_writer(name)(["label"], blocks(), file)
    assert 0 < sizes[0] < sizes[1] < sizes[2]
