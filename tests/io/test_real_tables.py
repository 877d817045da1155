"""Missing cells, weights and identifiers, alike in every container."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import cure
from cure.io.opening import open_source
from cure.support.execution import SERIAL, Execution

Y = np.arange(600) % 3


@pytest.fixture(autouse=True)
def small_blocks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("cure.space.rows._PIECE_VALUES", 150)
    monkeypatch.setattr("cure.io.table_file.BLOCK_VALUES", 128)
    monkeypatch.setattr("cure.io.csv.reader.CHUNK_CHARACTERS", 2000)
    monkeypatch.setattr("cure.io.csv.reader._CHARACTERS_PER_COLUMN", 1)


@pytest.fixture
def frame(rng):
    return pd.DataFrame(rng.normal(size=(600, 2)) + 30 * np.eye(3, 2)[Y], columns=["x", "y"])


@pytest.fixture
def gappy(frame):
    """The first row, a whole block and the last row are among the incomplete ones."""
    frame.loc[::7, "y"] = frame.loc[200:400, "x"] = frame.loc[599, "x"] = np.nan
    return frame


@pytest.fixture
def weights(rng):
    return rng.lognormal(size=600) * (rng.random(600) < 0.8)


def saved(frame, name):
    if name.endswith(".npy"):
        np.save(name, frame.to_numpy())
    elif name.endswith(".csv"):
        frame.to_csv(name, index=False)
    else:
        frame.to_parquet(name, row_group_size=250)
    return name


FILES = ["a.npy", "a.csv", "a.parquet"]
CONTAINERS = {name: lambda frame, name=name: saved(frame, name) for name in FILES} | {
    "array": pd.DataFrame.to_numpy,
    "pandas": lambda frame: frame.astype("Float64"),
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "dask array": lambda frame: da.from_array(frame.to_numpy(), ((100, 0, 500), 2)),
    "dask frame": lambda frame: dd.from_pandas(frame, npartitions=5),
}
every_container = pytest.mark.parametrize("name", CONTAINERS)


def estimator(**parameters):
    return cure.CURE(3, **{"shrink": 0.3, "sample_size": 60} | parameters)


def assert_same_sample(found, expected):
    for found_part, expected_part in zip(found, expected, strict=True):
        assert_array_equal(found_part, expected_part, strict=True)


@every_container
@pytest.mark.parametrize("sample_size", [60, 0.5, None])
def test_skipping_equals_dropping_the_rows(name, sample_size, gappy):
    data, complete = CONTAINERS[name](gappy), gappy.dropna()
    model = estimator(missing="skip", sample_size=sample_size).fit(data)
    expected = estimator(sample_size=sample_size).fit(complete.to_numpy())
    assert_array_equal(model.sample_indices_, complete.index[expected.sample_indices_])
    labels = pd.Series(expected.labels_, complete.index).reindex(gappy.index, fill_value=-1)
    assert_array_equal(np.asarray(model.labels_), labels)
    assert_array_equal(np.asarray(model.predict(data)), labels)


@every_container
def test_the_default_error_names_the_column_and_the_option(name, frame):
    model = estimator().fit(frame)
    frame.loc[500, "y"] = np.nan
    data, column = CONTAINERS[name](frame), 1 if "array" in name or "npy" in name else "'y'"
    for call in (model.predict, model.fit_predict, estimator(sample_size=None).fit_predict):
        with pytest.raises(ValueError, match=f"column {column}.*missing='skip'"):
            np.asarray(call(data))


@every_container
def test_under_cosine_a_zero_vector_counts_as_missing(name, frame):
    frame.loc[[0, 500]] = 0.0
    data = CONTAINERS[name](frame)
    model = estimator(metric="cosine", missing="skip", sample_size=None).fit(data)
    assert len(model.sample_indices_) == 598
    for labels in (model.labels_, model.predict(data)):
        assert_array_equal(np.flatnonzero(np.asarray(labels) < 0), [0, 500])
    with pytest.raises(ValueError, match=r"Row 0 is a zero vector.*missing='skip'"):
        estimator(metric="cosine", sample_size=None).fit(data)


@every_container
def test_infinity_is_never_skipped(name, gappy):
    gappy.loc[500, "x"] = np.inf
    with pytest.raises(ValueError, match=r"(Row 500|Line 502).*inf"):
        estimator(missing="skip", sample_size=None).fit(CONTAINERS[name](gappy))


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_text_tells_missing_cells_from_dirty_ones(separator, frame):
    model = estimator(missing="skip").fit(frame)

    def predict(cell):
        with open("a.csv", "w") as file:
            file.write(f"x,y\n,\n30,0\n\n{cell},0\n0,30\n".replace(",", separator))
        return model.predict("a.csv").tolist()

    first, last = model.predict([[30, 0], [0, 30]])
    for cell in ("", " ", '""', "NA", "#N/A", "nan", "Null", " n/a ", "?"):
        assert predict(cell) == [-1, first, -1, last]
    for cell in ("1.2.3", "ten", "$5", "#DIV/0!", "True"):
        with pytest.raises(ValueError, match="Line 5, column 'x'"):
            predict(cell)


def test_a_column_may_be_empty_in_one_of_the_files(frame):
    frame.loc[:299, "x"] = np.nan
    expected = estimator(missing="skip").fit_predict(frame)
    for suffix in ("csv", "parquet"):
        table = cure.Table([saved(frame[:300], f"a.{suffix}"), saved(frame[300:], f"b.{suffix}")])
        assert_array_equal(estimator(missing="skip").fit_predict(table), expected)


@every_container
@pytest.mark.parametrize("size", [60, 600])
def test_the_weighted_sample_is_the_same_in_every_container(name, size, gappy, weights):
    def draw(data):
        return open_source(data, missing="skip", sample_weight=weights).sample(
            size, 3, Execution(2)
        )

    sample = draw(CONTAINERS[name](gappy))
    assert_same_sample(sample, draw(gappy.to_numpy()))
    is_usable = gappy.notna().all(axis=1).to_numpy() & (weights > 0)
    assert is_usable[sample.indices].all()
    assert (len(sample.rows), sample.is_whole) == (min(size, is_usable.sum()), size == 600)
    assert sample.total == pytest.approx(weights[is_usable].sum())


@pytest.mark.parametrize("name", FILES)
def test_a_column_of_a_file_gives_the_weights(name, frame, weights):
    table = cure.Table(saved(frame.assign(w=weights), name), weights=2 if "npy" in name else "w")
    model, expected = estimator().fit(table), estimator().fit(frame, sample_weight=weights)
    assert_array_equal(model.sample_indices_, expected.sample_indices_)
    assert_array_equal(model.cluster_centers_, expected.cluster_centers_)
    assert_array_equal(model.predict(table), expected.labels_)
    with pytest.raises(ValueError, match="not both"):
        model.fit(table, sample_weight=weights)


def test_weights_may_be_lazy_and_chunked_in_any_way(frame, weights):
    expected = open_source(frame, sample_weight=weights).sample(60, 0, SERIAL)
    lazy = dd.from_pandas(frame.assign(w=weights), npartitions=4)
    for shares in (lazy.w, da.from_array(weights, ((1, 0, 149, 450),)), da.from_array(weights, 70)):
        for data in (lazy[["x", "y"]], CONTAINERS["dask array"](frame), frame):
            sample = open_source(data, sample_weight=shares).sample(60, 0, SERIAL)
            assert_same_sample(sample, expected)


@every_container
@pytest.mark.parametrize(
    ("shares", "message"),
    [(np.ones(599), "weight"), (np.ones(601), "weight"), (np.zeros(600), "weight of zero")],
)
def test_weights_that_cannot_serve(name, shares, message, frame):
    with pytest.raises(ValueError, match=message):
        estimator().fit(CONTAINERS[name](frame), sample_weight=shares)


def test_a_missing_weight_keeps_its_row_out_of_the_sample_alone(frame):
    table = cure.Table(saved(frame.assign(w=[np.nan] + [1] * 599), "a.csv"), weights="w")
    with pytest.raises(ValueError, match=r"Line 2, column 'w'.*missing='skip'"):
        estimator().fit(table)
    model = estimator(missing="skip", sample_size=None).fit(table)
    assert (model.sample_indices_[0], model.labels_[0]) == (1, model.labels_[3])


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("name", ["id", "customer_id", "CustomerID", "userid", "Order No", "year"])
def test_an_identifier_stops_the_fit(name, suffix, frame, rng):
    ids = rng.permutation(9000)[:600]
    path = saved(frame.assign(**{name: np.sort(ids) if name == "year" else ids}), f"a.{suffix}")
    with pytest.raises(ValueError, match=rf"Column '{name}'.*--exclude.*--columns"):
        estimator().fit(path)
    assert estimator().fit(cure.Table(path, columns=["x", name])).n_features_in_ == 2
    model = estimator().fit(cure.Table(path, exclude=[name]))
    assert_array_equal(model.labels_, estimator().fit_predict(frame))
    # New rows may have the column or not.
    for data in (path, cure.Table(saved(frame, f"b.{suffix}"), exclude=[name], weights="w")):
        assert_array_equal(model.predict(data), model.labels_)


def test_each_file_may_count_its_own_rows(frame):
    for name, part in [("a.npy", frame[:300]), ("b.npy", frame[300:])]:
        saved(part.assign(row=range(300)), name)
    with pytest.raises(ValueError, match="Column 2 holds whole numbers that only rise"):
        estimator().fit("*.npy")


def test_other_whole_numbers_are_features(frame, rng):
    distinct = rng.permutation(9000)[:600]
    others = {"repaid": distinct, "width": distinct, "shop_id": Y, "age": np.sort(Y)}
    assert estimator().fit(saved(frame.assign(**others), "a.csv")).n_features_in_ == 6


@every_container
@pytest.mark.parametrize("blank", [np.empty(0), np.empty((0, 4))])
def test_a_task_may_give_any_result(name, blank, frame):
    def task(rows, execution):
        values = rows.read(slice(None))
        return values[:, 0] if blank.ndim == 1 else np.tile(values, 2)

    results = open_source(CONTAINERS[name](frame)).apply(task, blank, SERIAL)
    expected = frame.x if blank.ndim == 1 else np.tile(frame, 2)
    assert_array_equal(np.asarray(results), np.asarray(expected), strict=True)


def test_a_subclass_of_table_is_a_table(frame):
    class Survey(cure.Table):
        pass

    assert len(estimator().fit_predict(Survey(saved(frame, "a.csv")))) == 600
