import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal
from sklearn.compose import ColumnTransformer

import cure
from cure.io.opening import open_source
from cure.support.execution import SERIAL

LISTS = pa.list_(pa.float32())


@pytest.fixture(autouse=True)
def small_blocks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("cure.space.rows._PIECE_VALUES", 100)
    monkeypatch.setattr("cure.io.table_file.BLOCK_VALUES", 100)


@pytest.fixture
def X(rng):
    return (rng.normal(size=(120, 3)) + 30 * np.eye(3)[np.arange(120) % 3]).astype("f4")


def store(**columns):
    pq.write_table(pa.table(columns), "a.parquet", row_group_size=50)
    return "a.parquet"


def lazy(frame):
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_pandas(frame, npartitions=3)


def tensors(vectors):
    return pa.ExtensionArray.from_storage(
        pa.fixed_shape_tensor(pa.float32(), [3]), pa.array(vectors, pa.list_(pa.float32(), 3))
    )


OF_ANY_LENGTH = {
    "parquet": lambda vectors: store(v=pa.array(vectors, LISTS), name=["7"] * len(vectors)),
    "pandas": lambda vectors: pd.DataFrame({"v": vectors}),
    "pandas series": pd.Series,
    "pandas values": lambda vectors: pd.Series(vectors).to_numpy(),
    "pandas, arrow": lambda vectors: pd.Series(
        pa.array(vectors, LISTS), dtype=pd.ArrowDtype(LISTS)
    ),
    "polars": lambda vectors: pl.from_arrow(pa.table({"v": pa.array(vectors, LISTS)})),
    "arrow": lambda vectors: pa.table({"v": pa.chunked_array([vectors[:70], vectors[70:]], LISTS)}),
    "arrow array": lambda vectors: pa.array(vectors, pa.large_list(pa.float32())),
    "arrow views": lambda vectors: pa.array(
        [v if v is None else v.tolist() for v in vectors], pa.list_view(pa.float32())
    ),
    "dask": lambda vectors: lazy(pd.DataFrame({"v": vectors})),
    "dask series": lambda vectors: dd.read_parquet(store(v=pa.array(vectors, LISTS))).v,
}
CONTAINERS = OF_ANY_LENGTH | {
    "arrow tensors": lambda vectors: pa.table({"v": tensors(vectors)}),
    "polars arrays": lambda vectors: pl.Series(pa.array(vectors, pa.list_(pa.float32(), 3))),
}


def fit(data, **parameters):
    return cure.CURE(3, **{"shrink": 0.3, "sample_size": 30} | parameters).fit(data)


@pytest.mark.parametrize("name", [*CONTAINERS, "parquet tensors"])
def test_a_column_of_vectors_is_its_numbers(name, X):
    data = CONTAINERS.get(name, lambda vectors: store(v=tensors(vectors)))(list(X))
    model, expected = fit(data), fit(X)
    assert_array_equal(model.representatives_, expected.representatives_)
    for labels in (model.labels_, model.predict(data), model.predict(X), expected.predict(data)):
        assert_array_equal(np.asarray(labels), expected.labels_)
    dtypes = open_source(data).scan(lambda block: block.read_floats(slice(1)).dtype, SERIAL)
    assert set(dtypes) == {np.dtype("f4")}


@pytest.mark.parametrize("name", CONTAINERS)
@pytest.mark.parametrize("row", [0, 100])
def test_a_null_vector_is_missing(name, row, X):
    data = CONTAINERS[name]([*X[:row], None, *X[row + 1 :]])
    with pytest.raises(ValueError, match=rf"Row {row}\b.*missing='skip'"):
        fit(data, sample_size=None)
    X[row] = np.nan
    labels = fit(data, missing="skip").labels_
    assert_array_equal(np.asarray(labels), fit(X, missing="skip").labels_)


@pytest.mark.parametrize("name", OF_ANY_LENGTH)
@pytest.mark.parametrize("missing", ["error", "skip"])
def test_a_ragged_vector_names_its_row(name, missing, X):
    data = CONTAINERS[name]([*X[:80], *X[80:, :2]])
    message = "(Row 80|index 80,) has a vector of length 2, but the first has length 3"
    with pytest.raises(ValueError, match=message):
        fit(data, sample_size=None, missing=missing)
    with pytest.raises(ValueError, match=message):
        np.asarray(fit(X, missing=missing).predict(data))


def test_beside_other_numbers_it_must_be_chosen(X):
    path = store(price=X[:, 0], v=list(X))
    frame = pd.read_parquet(path)
    for data in (path, frame, pl.read_parquet(path), pq.read_table(path), lazy(frame)):
        with pytest.raises(ValueError, match=r"'v' holds vectors.*columns"):
            fit(data)
        for columns, rows in [(["v"], X), (["v", "price"], np.c_[X, X[:, 0]])]:
            model = fit(cure.Table(path, columns=columns))
            assert list(model.feature_names_in_) == ["v[0]", "v[1]", "v[2]", *columns[1:]]
            assert_array_equal(model.cluster_centers_, fit(rows).cluster_centers_)
            assert_array_equal(np.asarray(model.predict(data)), model.labels_)


def test_linkage_takes_them_too(X):
    assert_array_equal(cure.linkage(pd.Series(X.tolist())), cure.linkage(X))


def test_vectors_of_text_are_refused():
    with pytest.raises(TypeError, match="text"):
        cure.linkage(pd.Series([["1", "2"], ["3", "4"]]))


def test_a_null_that_a_join_leaves_in_polars_is_missing(X):
    vectors = pl.DataFrame({"key": np.arange(120), "v": X})
    joined = pl.DataFrame({"key": np.arange(121)}).join(vectors, on="key", how="left").sort("key")
    assert_array_equal(np.flatnonzero(fit(joined["v"], missing="skip").labels_ < 0), [120])


def test_a_tensor_is_read_in_the_order_of_its_axes(rng, read):
    stored = rng.normal(size=(5, 2, 3, 4))
    kind = pa.fixed_shape_tensor(pa.float64(), [2, 3, 4], permutation=[2, 0, 1])
    column = pa.ExtensionArray.from_storage(
        kind, pa.FixedSizeListArray.from_arrays(stored.ravel(), 24)
    )
    expected = stored.transpose(0, 3, 1, 2).reshape(5, -1)
    assert_array_equal(read(store(v=column)), expected)
    assert_array_equal(open_source(column).sample(5, 0, SERIAL).rows, expected)


def test_a_column_transformer_can_name_its_output(X):
    steps = ColumnTransformer([("c", cure.CURE(2), ["v"])]).set_output(transform="pandas")
    assert list(steps.fit_transform(pd.DataFrame({"v": list(X)}))) == ["c__cure0", "c__cure1"]
