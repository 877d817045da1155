import os
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import cure


def test_a_glob_is_read_in_sorted_order_with_columns_matched_by_name(save, tmp_path, read):
    save("y;id;x\n4;a;3\n", "b.csv")
    save("x,y\n1,2\n", "a.csv")
    save("x,y\n", "c.csv")
    pd.DataFrame({"y": [6], "x": [5]}).to_parquet(tmp_path / "d.parquet")
    save("", "c0.csv"), save("", "c1.parquet")
    (tmp_path / "e.folder").mkdir()
    assert_array_equal(read(tmp_path / "*.*"), [[1, 2], [3, 4], [5, 6]])


def test_a_list_keeps_its_order(save, read):
    assert_array_equal(read([save("x\n2\n", "b.csv"), save("x\n1\n", "a.csv")]), [[2], [1]])


@pytest.mark.parametrize("other", ["x,z\n3,4\n", "x,y,z\n3,4,5\n", "3,4\n"])
def test_files_must_agree_on_their_columns(other, save, tmp_path, read):
    save("x,y\n1,2\n", "a.csv")
    save(other, "b.csv")
    with pytest.raises(ValueError, match=r"b\.csv: .*a\.csv are \['x', 'y'\].*columns="):
        read(tmp_path / "*.csv")


def test_unnamed_files_must_agree_on_their_width(tmp_path, read):
    np.save(tmp_path / "a.npy", np.ones((2, 2)))
    np.save(tmp_path / "b.npy", np.ones((2, 3)))
    with pytest.raises(ValueError, match=r"b\.npy: .*\[0, 1, 2\].*a\.npy are \[0, 1\]"):
        read(tmp_path / "*.npy")
    assert read(tmp_path / "*.npy", columns=[0, 1]).shape == (4, 2)


def test_an_error_counts_lines_within_its_file(save, tmp_path, read):
    save("x\n1\n2\n", "a.csv")
    save("x\n3\n?\n", "b.csv")
    with pytest.raises(ValueError, match=r"b\.csv: Line 3"):
        read(tmp_path / "*.csv")


def test_a_path_that_exists_is_not_a_pattern(save, read):
    save("x\n1\n", "run1.csv")
    assert_array_equal(read(save("x\n2\n", "run[1].csv")), [[2]])


def test_a_table_can_be_read_again_and_pickled(save):
    table = cure.Table(save("x\n1\n"))
    assert next(iter(table)) == next(iter(table)) == 1
    save("x\n25\n")
    assert next(iter(pickle.loads(pickle.dumps(table)))) == 25


def test_changing_a_block_leaves_the_file_alone(X, tmp_path, read):
    np.save(tmp_path / "a.npy", X)
    next(iter(cure.Table(tmp_path / "a.npy")))[:] = 0
    assert_array_equal(read(tmp_path / "a.npy"), X)


def test_missing_files_and_folders(tmp_path, read):
    with pytest.raises(FileNotFoundError, match=r"\*\.csv"):
        read(tmp_path / "*.csv")
    with pytest.raises(IsADirectoryError, match="is a folder"):
        read(tmp_path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused(tmp_path, read):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="cannot be read twice"):
        read(tmp_path / "pipe")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"header": 0}, "header must be"),
        ({"decimal": ";"}, "decimal must be"),
        ({"encoding": "hex"}, "encoding must name"),
        ({"columns": []}, "columns must list"),
        ({"columns": [True]}, "columns must list"),
        ({"columns": ["y", "y"]}, "twice"),
        ({"columns": ["z"]}, r"no column 'z'.*\['x', 'x', 'y'\]"),
        ({"columns": [3]}, "no column 3"),
        ({"columns": ["x"]}, "Several columns are named 'x'"),
    ],
)
def test_bad_options(options, message, save, read):
    with pytest.raises(ValueError, match=message):
        read(save("x,x,y\n1,2,3\n"), **options)
