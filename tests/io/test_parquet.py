from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

import cure

pytestmark = pytest.mark.usefixtures("small_blocks")


@pytest.fixture
def store(tmp_path):
    def store(columns, **options):
        pq.write_table(pa.table(columns), tmp_path / "a.parquet", **options)
        return tmp_path / "a.parquet"

    return store


@pytest.mark.parametrize("row_group_size", [3, 1000])
def test_blocks_are_bounded_whatever_the_row_groups(row_group_size, X, store):
    blocks = list(cure.Table(store({"x": X[:, 0], "y": X[:, 1]}, row_group_size=row_group_size)))
    assert_array_equal(np.concatenate(blocks), X)
    assert max(map(len, blocks)) < 14


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(40),
        pd.Index(np.arange(40) ** 2),
        pd.Index(np.arange(40) ** 2, name="id"),
        pd.Index(map(str, range(40))),
        pd.MultiIndex.from_product([range(8), range(5)]),
    ],
)
def test_the_index_of_pandas_is_not_a_feature(index, X, tmp_path, read):
    pd.DataFrame(X, index, ["x", "y"]).to_parquet(tmp_path / "a.parquet")
    assert_array_equal(read(tmp_path / "a.parquet"), X)


def test_an_index_that_came_by_way_of_csv_is_not_a_feature(store, read):
    assert_array_equal(read(store({"Unnamed: 0": [7], "x": [2.5]})), [[2.5]])


def test_a_file_from_polars(X, tmp_path, read):
    tag = pl.lit("a").cast(pl.Categorical)
    pl.DataFrame(X).with_columns(name=pl.lit("a"), tag=tag).write_parquet(tmp_path / "a.PQ")
    assert_array_equal(read(tmp_path / "a.PQ"), X)


def test_numbers_of_every_type_are_used_and_the_rest_left_out(store, read):
    columns = {
        "name": ["a", None],
        "small": pa.array([1, -2], pa.int8()),
        "huge": pa.array([2**64 - 1, 2**53 + 1], pa.uint64()),
        "day": [date(2024, 1, 31)] * 2,
        "single": np.float32([0.1, 0.2]),
        "flag": [True, False],
        "nothing": [None, None],
        "tags": [["a"], []],
        "price.net": [Decimal("0.30"), Decimal("1234567.89")],
    }
    expected = [
        [1, 2.0**64, np.float32(0.1), 1, 0.3],
        [-2, 2.0**53, np.float32(0.2), 0, 1234567.89],
    ]
    assert_array_equal(read(store(columns)), expected)


@pytest.mark.parametrize(
    ("good", "bad", "shown"),
    [(1.5, None, "null"), (1, None, "null"), (True, None, "null"), (1.5, np.nan, "nan")],
)
def test_a_bad_cell_is_named(good, bad, shown, store, read):
    with pytest.raises(ValueError, match=rf"a\.parquet: Row 30, column 'y': {shown} "):
        read(store({"x": range(31), "y": [good] * 30 + [bad]}))


def test_numbers_stored_as_text_are_not_left_out_in_silence(store, read):
    path = store({"x": [1, 2], "y": ["2.5", "3"]})
    with pytest.raises(ValueError, match=r"Row 0, column 'y': '2.5'.*columns="):
        read(path)
    assert_array_equal(read(path, columns=["y", "x"]), [[2.5, 1], [3, 2]])


def test_nested_numbers_are_not_left_out_in_silence(store, read):
    path = store({"x": [1], "place": [{"lat": 1.5}], "day": [date(2024, 1, 31)]})
    with pytest.raises(ValueError, match=r"'place' holds struct<lat.*columns="):
        read(path)
    assert_array_equal(read(path, columns=["x"]), [[1]])
    for name in ("place", "day"):
        with pytest.raises(ValueError, match=f"'{name}' holds .*, not numbers"):
            read(path, columns=[name])


def test_a_damaged_file_is_named(store, read):
    path = store({"x": range(9)})
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match=r"a\.parquet: "):
        read(path)


def test_an_empty_column_is_left_out(store, read):
    path = store({"x": [1.5, 2.5], "gap": pa.nulls(2, pa.float64())}, row_group_size=1)
    assert_array_equal(read(path), [[1.5], [2.5]])


def test_extension_types_count_by_their_meaning(tmp_path, store, read):
    days, bins = pd.period_range("2000", periods=2, freq="D"), pd.interval_range(0, 2)
    pd.DataFrame({"day": days, "x": [1.5, 2.5], "bin": bins}).to_parquet(tmp_path / "b.parquet")
    assert_array_equal(read(tmp_path / "b.parquet"), [[1.5], [2.5]])

    def extension(name):
        metadata = {"ARROW:extension:name": name, "ARROW:extension:metadata": ""}
        return pa.field(name, pa.int8(), metadata=metadata)

    schema = pa.schema([extension("never.imported"), extension("arrow.bool8")])
    table = pa.table([[5, 6], [-7, 0]], schema=schema)
    with pytest.raises(ValueError, match=r"holds never\.imported.*columns="):
        read(store(table))
    assert_array_equal(read(store(table), exclude=["never.imported"]), [[1], [0]])


def test_the_index_of_pandas_is_known_by_its_name_in_any_place(store, read):
    assert_array_equal(read(store({"x": [2.5], "__index_level_0__": [7]})), [[2.5]])
