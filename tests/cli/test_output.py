from io import BytesIO
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from cure.cli.output import choose_label_writer
from cure.cli.summary import Tally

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
    choose_label_writer(name)(iter(blocks), file)
    assert_array_equal(READERS[name](BytesIO(file.getvalue())), np.concatenate(blocks))


@pytest.mark.parametrize("name", READERS)
def test_each_block_is_written_before_the_next_is_asked_for(name, rng):
    file, sizes = BytesIO(), []

    def blocks():
        for _ in range(3):
            yield rng.integers(0, 99, 1000, np.int32)
            sizes.append(file.tell())

    choose_label_writer(name)(blocks(), file)
    assert 0 < sizes[0] < sizes[1] < sizes[2]


def tally_of(centers, *blocks, territory=None):
    tally = Tally(SimpleNamespace(n_clusters=len(centers), centers=centers, territory=territory))
    for block in blocks:
        tally.count(np.array(block, np.int32))
    return str(tally).splitlines()


def test_the_table_of_clusters():
    assert tally_of(
        [[1, 2.5], [-1 / 3, 0]], [0] * 1500, [1] * 400 + [-1] * 100, territory=True
    ) == [
        " cluster   rows   share  center",
        "       0  1,500   75.0%  1, 2.5",
        "       1    400   20.0%  -0.3333, 0",
        "outliers    100    5.0%",
    ]


def test_the_table_stays_short():
    lines = tally_of(np.ones((100, 50)), range(100))
    assert len(lines) == 22
    assert lines[1] == "       0     1    1.0%  1, 1, 1, 1, 1, 1, ..."
    assert lines[-1] == "  others    80   80.0%  in 80 clusters"
