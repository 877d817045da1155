import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal


@pytest.fixture
def frame(X):
    return pd.DataFrame(X, columns=["x", "y"])


@pytest.mark.parametrize("suffix", ["GZ", "bz2", "xz", "Zip", "tar", "tar.gz"])
def test_text_as_pandas_compresses_it(suffix, frame, tmp_path, read):
    frame.to_csv(path := tmp_path / f"a.CSV.{suffix}")
    assert_array_equal(read(path), frame)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(ValueError, match=r"a\.CSV"):
        read(path)


@pytest.mark.parametrize("name", ["a.parquet.gzip", "a.snappy.PARQUET", "v1.2.pqt"])
def test_names_of_parquet_files(name, frame, tmp_path, read):
    frame.to_parquet(tmp_path / name, compression="gzip")
    assert_array_equal(read(tmp_path / name), frame)


def test_an_archive_must_hold_one_file(tmp_path, read):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("a.csv", "b.csv"):
            archive.writestr(name, "1,2\n")
    with pytest.raises(ValueError, match="holds 2 files"):
        read(tmp_path / "a.zip")


def test_a_folder_of_parquet_files_reads_as_in_pandas(frame, tmp_path, read):
    folder = tmp_path / "run[1]"
    frame.assign(year=2020 + np.arange(40) % 3).to_parquet(folder, partition_cols=["year"])
    expected = pd.read_parquet(folder).astype(float)
    (folder / "_SUCCESS").touch()
    (folder / "_temporary").mkdir()
    frame.to_parquet(folder / "_temporary" / "a.parquet")
    assert_array_equal(read(folder), expected[["x", "y"]])
    assert_array_equal(read(folder, columns=["year", "x"]), expected[["year", "x"]])


@pytest.mark.parametrize(
    ("name", "format_name"),
    [
        ("a.XLSX", "a spreadsheet"),
        ("a.jsonl.gz", "JSON"),
        ("a.feather", "Feather"),
        ("a.npz", "NumPy archive"),
        ("a.npy.gz", "compressed .npy"),
        ("a.bin", "binary, in a format that CURE cannot read"),
    ],
)
def test_another_format_is_named(name, format_name, tmp_path, read):
    (tmp_path / name).write_bytes(b"\x89HDF\r\n\x1a\n\0\0\0")
    with pytest.raises(ValueError, match=format_name) as error:
        read(tmp_path / name)
    assert "UTF" not in str(error.value)


def store(frame, folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        frame.to_parquet(folder / name)


@pytest.mark.parametrize(
    ("pattern", "n_files"),
    [("", 3), ("**", 3), ("*.parquet", 2), ("**/*.parquet", 2), ("_temporary/*", 1), ("_t*/*", 1)],
)
def test_a_glob_and_a_folder_find_the_same_files(pattern, n_files, frame, tmp_path, read):
    names = "a.parquet/0.parquet", "b.parquet", "000_0", "_temporary/c.parquet", "_metadata"
    store(frame, folder := tmp_path / "_mine", *names)
    assert len(read(folder / pattern)) == n_files * len(frame)


@pytest.mark.parametrize("pattern", ["", "data", "data/*.parquet"])
@pytest.mark.parametrize(
    ("name", "log"), [("Delta", "_delta_log/0.json"), ("Iceberg", "metadata/v2.metadata.json")]
)
def test_a_table_that_keeps_deleted_rows_is_refused(name, log, pattern, frame, tmp_path, read):
    store(frame, tmp_path, "data/a.parquet", log)
    with pytest.raises(ValueError, match=f"{name}.*deleted rows"):
        read(tmp_path / pattern)
    assert_array_equal(read(tmp_path / "data/a.parquet"), frame)


@pytest.mark.parametrize("pattern", ["", "*/*.parquet"])
def test_a_partition_column_is_no_feature_even_if_stored(pattern, frame, tmp_path, read):
    store(frame.assign(year=2020), tmp_path, "year=2020/a.parquet")
    assert_array_equal(read(tmp_path / pattern), frame)
