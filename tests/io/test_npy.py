import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cure


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f8", ">f8", "f4", "f2", "g", ">i4", "u1", "i8", "?"])
def test_any_real_type_and_order(dtype, order, X, tmp_path, read):
    stored = abs(X).clip(max=200).astype(dtype, order=order)
    np.save(tmp_path / "a.npy", stored)
    rows = read(tmp_path / "a.npy")
    assert rows.dtype == np.float64
    assert_array_equal(rows, stored.astype(np.float64))


def test_columns_by_position(X, tmp_path, read):
    np.save(tmp_path / "a.npy", np.column_stack([X, np.full(len(X), np.nan)]))
    assert_array_equal(read(tmp_path / "a.npy", columns=[1, 0]), X[:, ::-1])
    with pytest.raises(ValueError, match=r"no column 'x'.*positions 0 to 2"):
        read(tmp_path / "a.npy", columns=["x"])


@pytest.mark.usefixtures("small_blocks")
def test_a_bad_cell_is_named(X, tmp_path, read):
    X[33, 1] = -np.inf
    np.save(tmp_path / "a.npy", X)
    with pytest.raises(ValueError, match=r"a\.npy: Row 33, column 1: -inf"):
        read(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (np.array([[1, 2]], object), "Python objects"),
        (np.ones((2, 2), complex), "Complex"),
        (np.array([["1"]]), "text"),
        (np.ones(3), "2-D"),
        (np.ones((0, 2)), "no rows"),
    ],
)
def test_what_is_not_a_table_of_real_numbers(stored, message, tmp_path, read):
    np.save(tmp_path / "a.npy", stored)
    with pytest.raises(ValueError, match=rf"a\.npy: .*{message}"):
        read(tmp_path / "a.npy")


@pytest.mark.parametrize("n_bytes", [0, 20, 200])
def test_a_truncated_file_is_named(n_bytes, X, tmp_path, read):
    np.save(path := tmp_path / "a.npy", X)
    path.write_bytes(path.read_bytes()[:n_bytes])
    with pytest.raises(ValueError, match=r"a\.npy: "):
        read(path)


def test_only_other_formats_need_pyarrow(X, tmp_path, save):
    np.save(tmp_path / "a.npy", X)
    script = (
        "import sys; sys.modules['pyarrow'] = None; import cure\n"
        "for path in sys.argv[1:]: print(sum(map(len, cure.Table(path))))"
    )
    command = [sys.executable, "-c", script, tmp_path / "a.npy", save("1,2\n")]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert result.stdout.split() == ["40"]
    assert "pip install pyarrow" in result.stderr


def test_a_truncated_file_is_called_so(X, tmp_path, read):
    np.save(path := tmp_path / "a.npy", X)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ValueError, match="truncated"):
        read(path)


def test_a_held_error_leaves_the_file_free(X, tmp_path):
    X[-1] = np.nan
    np.save(path := tmp_path / "a.npy", X)
    with pytest.raises(ValueError, match="Row 39") as held:
        cure.CURE(2).fit(path)
    if sys.platform == "linux":
        assert str(path) not in Path("/proc/self/maps").read_text()
    path.unlink()  # Windows refuses while it is mapped.
    assert held.traceback
