import threading
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import cure
from cure import CURE
from cure.io.frames import open_rows
from cure.support.execution import Execution


def fit(X, **parameters):
    return CURE(**{"n_clusters": 3, "shrink": 0.3} | parameters).fit(X)


def predict(X):
    return fit(np.eye(3)).predict(X)


every_call = pytest.mark.parametrize("call", [cure.linkage, fit, predict])


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def unaligned(X):
    return np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape)


def named(X):
    return dict(zip("abc", X.T, strict=True))


DECIMALS = pd.ArrowDtype(pa.decimal128(9, 2))
DTYPES = ["i1", "u1", "i4", "i8", "u8", "f2", "f4", "longdouble", ">f8", ">f4", ">i4", "O"]
CONTAINERS = {dtype: lambda X, dtype=dtype: X.astype(dtype) for dtype in DTYPES} | {
    "list": lambda X: X.tolist(),
    "tuples": lambda X: tuple(map(tuple, X)),
    "list of arrays": list,
    "decimals": lambda X: [list(map(Decimal, row)) for row in X],
    "fortran": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": read_only,
    "unaligned": unaligned,
    "matrix": lambda X: X.view(np.matrix),
    "memoryview": memoryview,
    "nothing masked": lambda X: np.ma.masked_array(X, False),
    "pandas": pd.DataFrame,
    "pandas, odd index": lambda X: pd.DataFrame(X, index=np.arange(len(X))[::-1] % 7),
    "pandas, mixed": lambda X: pd.DataFrame(X).astype({0: "int8", 1: "float32", 2: object}),
    "pandas, nullable": lambda X: pd.DataFrame(X).astype({0: "Int64", 1: "Float32"}),
    "pandas, arrow": lambda X: pd.DataFrame(X).astype("float64[pyarrow]"),
    "pandas, decimals": lambda X: pd.DataFrame(X).astype("float64[pyarrow]").astype(DECIMALS),
    "arrow": lambda X: pa.Table.from_batches(pa.table(named(X)).to_batches(30)),
    "arrow, from pandas": lambda X: pa.table(pd.DataFrame(X, index=np.arange(len(X)) ** 2)),
    "arrow batch": lambda X: pa.record_batch(named(X.astype("i2"))),
    "polars": lambda X: pl.DataFrame(named(X)),
    "polars, mixed": lambda X: pl.DataFrame(named(X)).cast({"a": pl.UInt8, "b": pl.Decimal(9, 2)}),
}


@pytest.fixture
def X(rng):
    """Values that every type holds exactly."""
    return rng.integers(100, size=(200, 3)).astype(float)


def assert_same_results(data, X):
    assert_array_equal(cure.linkage(data), cure.linkage(X))
    for sample_size in (50, None):
        model, expected = fit(data, sample_size=sample_size), fit(X, sample_size=sample_size)
        assert_array_equal(model.representatives_, expected.representatives_, strict=True)
        assert_array_equal(model.labels_, expected.labels_)
        assert_array_equal(expected.predict(data), expected.labels_)


@pytest.mark.parametrize("name", CONTAINERS)
def test_the_container_changes_nothing_and_is_not_changed(X, name, monkeypatch):
    monkeypatch.setattr("cure.space.rows._PIECE_VALUES", 200)
    data = CONTAINERS[name](X.copy())
    assert_same_results(data, X)
    assert_array_equal(np.asarray(data).astype(float)[:, :3], X)


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame, pl.DataFrame, np.ndarray.tolist])
def test_booleans(X, wrap):
    assert_same_results(wrap(X > 50), (X > 50).astype(float))


def test_a_memmap(X, tmp_path):
    np.save(tmp_path / "rows.npy", X.astype("f4"))
    assert_same_results(np.load(tmp_path / "rows.npy", "r"), X)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "haversine"])
def test_a_model_shares_no_memory_with_its_input(rng, metric):
    X = rng.random((20, 2))
    original, model = X.copy(), fit(X, n_clusters=20, metric=metric, mark_outliers=True)
    assert_array_equal(X, original)
    centers, X[:] = model.cluster_centers_.copy(), 1
    assert_array_equal(model.predict(original), model.labels_)
    assert_array_equal(model.cluster_centers_, centers)


def with_object(value):
    X = np.eye(3).astype(object)
    X[1, 1] = value
    return X


def with_column(library, values, **options):
    return library.DataFrame(named(np.eye(3)) | {"b": library.Series(values, **options)})


REFUSALS = {
    "sparse matrix": (sparse.csr_matrix(np.eye(3)), TypeError, "Sparse.*TruncatedSVD"),
    "sparse array": (sparse.coo_array(np.eye(3)), TypeError, "Sparse.*TruncatedSVD"),
    "complex": (np.eye(3, dtype=complex), ValueError, "Complex"),
    "digits": (np.eye(3).astype(str), TypeError, "text"),
    "bytes": (np.eye(3).astype(bytes), TypeError, "text"),
    "digits in a list": ([[1, 2, 3], [4, "5", 6], [7, 8, 9]], TypeError, "text"),
    "dates": (np.eye(3, dtype=int).astype("M8[D]"), TypeError, "datetime64"),
    "records": (np.zeros((3, 3), "f8,f8"), TypeError, "values of type"),
    "text object": (with_object("1.5"), TypeError, "text '1.5'"),
    "complex object": (with_object(np.complex64(1)), TypeError, "complex"),
    "date object": (with_object(np.datetime64(1, "ns")), TypeError, "datetime64"),
    "other object": (with_object({}), TypeError, "dict"),
    "huge integer": (with_object(10**400), ValueError, "too large for float64"),
    "pandas text": (with_column(pd, list("123"), dtype="string"), TypeError, "Column 'b'"),
    "pandas objects": (with_column(pd, list("123"), dtype=object), TypeError, "text '1'"),
    "pandas category": (with_column(pd, [1, 2, 3], dtype="category"), TypeError, "Column 'b'"),
    "pandas complex": (with_column(pd, [1j, 2, 3]), TypeError, "Column 'b'"),
    "pandas dates": (with_column(pd, [1, 2, 3], dtype="M8[ns]"), TypeError, "Column 'b'"),
    "pandas big-endian": (pd.DataFrame(np.eye(3, dtype=">f8")), TypeError, "byte order"),
    "polars text": (with_column(pl, list("123")), TypeError, "Column 'b'"),
    "polars dates": (with_column(pl, [1, 2, 3], dtype=pl.Date), TypeError, "Column 'b'"),
    "polars lists": (with_column(pl, [["1"], ["2"], ["3"]]), TypeError, "Column 'b'"),
    "lazy polars": (pl.LazyFrame(np.eye(3)), TypeError, r"Call collect\(\)"),
    "arrow text": (pa.table({"b": ["1"]}), TypeError, "Column 'b'"),
    "condensed distances": (pdist(np.eye(5)), ValueError, "distance matrix(?!.*[Rr]eshape)"),
    "none": (None, ValueError, "0-D NoneType"),
    "generator": ((row for row in np.eye(3)), ValueError, "0-D generator"),
    "flat list": ([1, 2, 3], ValueError, "1-D list"),
    "pandas series": (pd.Series([1, 2, 3]), ValueError, "1-D Series"),
    "polars series": (pl.Series([1, 2, 3]), ValueError, "1-D Series"),
    "cube": (np.ones((3, 3, 3)), ValueError, "3-D"),
    "ragged": ([[1, 2, 3], [4, 5]], ValueError, "ragged"),
    "ragged and masked": ([np.ma.ones(3), np.ma.ones(2)], ValueError, "ragged"),
    "empty list": ([], ValueError, "no rows"),
    "no rows": (np.ones((0, 3)), ValueError, "no rows"),
    "pandas, no rows": (pd.DataFrame(np.ones((0, 3))), ValueError, "no rows"),
    "no columns": (np.ones((3, 0)), ValueError, "0 feature"),
    "polars, nothing": (pl.DataFrame(), ValueError, "0 feature"),
}


@every_call
@pytest.mark.parametrize("name", REFUSALS)
def test_refusals_name_the_cause(call, name):
    data, error, message = REFUSALS[name]
    with pytest.raises(error, match=message):
        call(data)


def test_a_frame_with_a_column_called_nnz_is_not_sparse(X):
    assert_same_results(pd.DataFrame(X, columns=["nnz", "npartitions", "iloc"]), X)


@pytest.mark.parametrize("wrap", [pd.DataFrame, pl.DataFrame, pa.table])
def test_any_frame_is_matched_by_name(X, wrap):
    model = fit(wrap(named(X)))
    assert list(model.feature_names_in_) == ["a", "b", "c"]
    shuffled = wrap({"note": ["text"] * len(X)} | dict(reversed(named(X).items())))
    assert_array_equal(model.predict(shuffled), model.labels_)


def test_names_of_mixed_types_are_matched_too(X):
    frame = pd.DataFrame(X, columns=["a", 2019, 2020])
    assert_array_equal(fit(frame).predict(frame[[2020, "a", 2019]]), fit(X).labels_)


@pytest.mark.parametrize("call", [cure.linkage, fit, lambda X: fit(X, sample_size=20)])
def test_a_square_distance_matrix_draws_a_warning(call, X, recwarn):
    distances = squareform(pdist(X))
    call(np.triu(distances))
    call(distances + 1)
    assert not recwarn
    with pytest.warns(UserWarning, match="distance matrix"):
        call(distances)


@pytest.mark.parametrize(
    "wrap", [np.asarray, pd.DataFrame, pl.DataFrame, lambda X: pa.table(named(X))]
)
def test_float32_is_not_widened_for_labelling(wrap, X):
    for stored, read in [("f4", "f4"), ("f8", "f8"), ("i4", "f8")]:
        rows = open_rows(wrap(X.astype(stored))).read_floats(slice(5, 9))
        assert_array_equal(rows, X[5:9].astype(read), strict=True)
        assert rows.flags.c_contiguous


MIDDLE = np.outer([0, 1, 0], [0, 1, 0])
MISSING = {
    "masked": np.ma.masked_array(np.eye(3), MIDDLE),
    "masked integers": np.ma.masked_array(np.eye(3, dtype=int), MIDDLE),
    "one masked row in a list": [[1, 0, 0], np.ma.masked_equal([0, 1, 0], 1), [0, 0, 1]],
    "None": with_object(None),
    "pandas integers": with_column(pd, [0, None, 0], dtype="Int64"),
    "pandas booleans": with_column(pd, [False, None, False], dtype="boolean"),
    "pandas objects": with_column(pd, [0, pd.NA, 0], dtype=object),
    "pandas arrow": with_column(pd, [0, None, 0], dtype="float64[pyarrow]"),
    "polars": with_column(pl, [0, None, 0]),
    "arrow": pa.table(named(np.eye(3)) | {"b": [0, None, 0]}),
}


@every_call
@pytest.mark.parametrize("name", MISSING)
def test_a_missing_value_is_named(call, name):
    before = repr(MISSING[name])
    column = "'b'" if hasattr(MISSING[name], "columns") else 1
    with pytest.raises(ValueError, match=f"Row 1 contains NaN .*, in column {column}") as error:
        call(MISSING[name])
    assert ("missing='skip'" in str(error.value)) == (call is not cure.linkage)
    assert repr(MISSING[name]) == before


def mapped(X, folder):
    np.save(folder / "rows.npy", X)
    return np.load(folder / "rows.npy", "r")


LARGE = {
    "float64": lambda X, _: X.astype("f8"),
    "float32": lambda X, _: X,
    "fortran": lambda X, _: np.asfortranarray(X, "f8"),
    "big-endian": lambda X, _: X.astype(">f8"),
    "masked": lambda X, _: np.ma.masked_array(X, False),
    "memmap": mapped,
    "pandas": lambda X, _: pd.DataFrame(X).add_prefix("x"),
    "pandas, mixed": lambda X, _: pd.DataFrame(X).astype({3: "Float64", 5: "f8"}),
}


def traced_peak(function, *args, **kwargs):
    tracemalloc.start()
    try:
        function(*args, **kwargs)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def peak_bytes(function, *args, **kwargs):
    """Leave out what two idle threads take.

    Free-threaded Python gives each thread a table with an entry for every code object in the
    process, so its size depends on the tests that ran before.
    """
    meeting = threading.Barrier(2)
    idle = traced_peak(Execution(2).map, meeting.wait, [60, 60])
    return traced_peak(function, *args, **kwargs) - idle


@pytest.fixture
def large(rng, monkeypatch):
    monkeypatch.setattr("cure.space.rows._PIECE_VALUES", 1 << 15)
    return rng.random((150_000, 32), np.float32)


@pytest.mark.parametrize("name", LARGE)
def test_sampled_input_is_never_copied_whole(large, name, tmp_path):
    """The bound is less than even a boolean for each value would take."""
    data = LARGE[name](large, tmp_path)
    assert peak_bytes(fit, data, sample_size=50, n_jobs=2, mark_outliers=True) < large.size


def test_neither_a_cosine_nor_matching_columns_copies_the_input(large, rng):
    frame = pd.DataFrame(large).add_prefix("x")
    model = fit(frame[:50], metric="cosine", n_jobs=2)
    assert peak_bytes(model.predict, frame[rng.permutation(frame.columns)]) < large.size


def test_a_polars_frame_is_converted_in_pieces(large, monkeypatch):
    """Polars allocates out of tracemalloc's sight."""
    heights, convert = [], pl.DataFrame.to_numpy

    def record(frame, **options):
        heights.append(frame.height)
        return convert(frame, **options)

    monkeypatch.setattr(pl.DataFrame, "to_numpy", record)
    fit(pl.DataFrame(large), sample_size=50)
    assert 0 < max(heights) <= 1024


def test_an_arrow_column_that_was_an_index_is_a_feature_once_selected(X):
    table = pa.table(pd.DataFrame(named(X)).set_index("a"))
    assert list(fit(table).feature_names_in_) == ["b", "c"]
    model = fit(table.select(["a", "b", "c"]))
    assert list(model.feature_names_in_) == ["a", "b", "c"]
    assert_array_equal(model.predict(table), fit(X).labels_)
