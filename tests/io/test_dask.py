import pickle
import sys
import threading

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask import bag
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from scipy import sparse

import cure
from cure import CURE

N_ROWS, SAMPLE_SIZE = 6000, 300


def fit(X, **parameters):
    return CURE(**{"n_clusters": 3, "shrink": 0.3, "sample_size": SAMPLE_SIZE} | parameters).fit(X)


def with_unknown_rows(X):
    """Add rows and filter them out again, which leaves the first chunk empty."""
    padded = da.from_array(np.vstack([np.zeros((1000, 3)), X]), chunks=(1000, 2))
    return padded[da.arange(len(padded), chunks=1000) >= 1000]


def as_frame(X):
    frame = pd.DataFrame(X, columns=["x", "y", "z"], index=10 * np.arange(len(X)))
    return dd.from_pandas(frame, npartitions=6)


ARRAYS = {
    "one chunk": lambda X: da.from_array(X, chunks=-1),
    "by rows": lambda X: da.from_array(X, chunks=(700, -1)),
    "by columns too": lambda X: da.from_array(X, chunks=(700, 2)),
    "empty chunks": lambda X: da.from_array(X, chunks=((0, 1, 0, len(X) - 1, 0), (1, 0, 2))),
    "unknown rows": with_unknown_rows,
    "unknown columns": lambda X: da.from_array(X, chunks=(700, 2))[:, da.ones(3, dtype=bool)],
    "masked": lambda X: da.ma.masked_invalid(da.from_array(X, chunks=(700, 2))),
}
FRAMES = {
    "frame": as_frame,
    "filtered frame": lambda X: as_frame(np.vstack([X, np.full_like(X, 99)])).query("z != 99"),
    "nullable frame": lambda X: as_frame(X).astype("Float64"),
}
CONTAINERS = ARRAYS | FRAMES


@pytest.fixture
def X(rng):
    """Sorted by cluster, so that a sample from some chunks alone would miss one."""
    return 20 * np.eye(3).repeat([3000, 2000, 1000], axis=0) + rng.normal(size=(N_ROWS, 3))


def refuse_to_compute(*args, **kwargs):
    raise AssertionError("Something was computed.")


@pytest.mark.parametrize("name", CONTAINERS)
def test_the_fit_equals_the_local_one(X, name):
    data = CONTAINERS[name](X)
    model, local = fit(data, mark_outliers=True), fit(X, mark_outliers=True)
    assert_array_equal(model.sample_indices_, local.sample_indices_)
    assert_array_equal(model.representatives_, local.representatives_)
    for labels in (model.labels_, local.predict(data)):
        assert labels.dtype == np.int32
        assert_array_equal(np.asarray(labels.compute()), local.labels_, strict=True)


@pytest.mark.parametrize("sample_size", [None, 0.1])
def test_sizes_that_need_a_count(X, sample_size):
    model = fit(with_unknown_rows(X), sample_size=sample_size)
    assert_array_equal(model.sample_indices_, fit(X, sample_size=sample_size).sample_indices_)


@pytest.mark.parametrize("name", ["by columns too", "unknown rows", "filtered frame"])
def test_predict_computes_nothing(X, name):
    model, data = fit(X), CONTAINERS[name](X)
    with dask.config.set(scheduler=refuse_to_compute):
        assert dask.is_dask_collection(model.predict(data))


@pytest.mark.parametrize("name", ["by columns too", "unknown rows"])
def test_labels_select_rows_of_their_array(X, name):
    data = ARRAYS[name](X)
    chunks = str(data.chunks)
    labels = fit(data).labels_
    assert str(data.chunks) == chunks
    assert str(labels.chunks[0]) == str(data.chunks[0])
    assert_array_equal(data[labels == 2].compute(), X[5000:])


def test_labels_of_a_frame_have_its_index(X):
    frame = as_frame(X)
    model = fit(frame)
    assert list(model.feature_names_in_) == ["x", "y", "z"]
    assert model.labels_.divisions == frame.divisions
    expected = frame.compute().assign(label=fit(X).labels_)
    pd.testing.assert_series_equal(model.labels_.compute(), expected.label)
    pd.testing.assert_frame_equal(frame.assign(label=model.labels_).compute(), expected)
    pd.testing.assert_series_equal(model.labels_.tail(), expected.label.tail())


def test_partitions_that_dask_regroups(X, tmp_path):
    """Reading few of a Parquet file's columns lets the optimiser fuse partitions."""
    as_frame(X).assign(**{f"extra{i}": i for i in range(9)}).to_parquet(tmp_path)
    whole = dd.read_parquet(tmp_path)
    features = whole[["x", "y", "z"]]
    model, local = fit(features), fit(X)
    assert_array_equal(model.representatives_, local.representatives_)
    for labels in (model.labels_, model.predict(whole)):
        assert_array_equal(labels.compute(), local.labels_)
        assert_array_equal(features.assign(label=labels).compute().label, local.labels_)
        assert_array_equal(whole.assign(label=labels).compute().label, local.labels_)


def test_columns_are_matched_by_name(X):
    frame = as_frame(X)
    model = fit(frame)
    shuffled = frame.assign(note="text")[["z", "note", "x", "y"]]
    assert_array_equal(model.predict(shuffled).compute(), model.labels_.compute())
    with pytest.raises(ValueError, match=r"\['y'\] are missing"):
        model.predict(frame[["x", "z"]])
    with pytest.raises(ValueError, match="X has 2 features"):
        model.predict(da.zeros((5, 2)))


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("by columns too", "Row 4321"),
        ("masked", "Row 4321"),
        ("unknown rows", "Row 321 of chunk 5"),
        ("frame", "Row 321 of its partition, with index 43210,"),
    ],
)
def test_a_bad_row_raises_when_it_is_computed(X, name, place):
    model = fit(X)
    X[4321, 2] = np.nan
    labels = model.predict(CONTAINERS[name](X))
    with pytest.raises(ValueError, match=f"{place} contains NaN .*, in column (2|'z')"):
        labels.compute()


def test_a_fit_remembers_where_unknown_chunks_start(X):
    row = np.setdiff1d(np.arange(4000, 5000), fit(X).sample_indices_)[0]
    X[row] = np.inf
    labels = fit(with_unknown_rows(X)).labels_
    with pytest.raises(ValueError, match=f"Row {row} contains infinity"):
        labels.compute()


def test_a_mask_hides_an_ordinary_value(X):
    masked = da.ma.masked_equal(da.from_array(X, chunks=(700, 1)), X[4321, 1])
    with pytest.raises(ValueError, match="Row 4321 contains NaN or a masked value, in column 1"):
        fit(masked, sample_size=None)


@pytest.mark.parametrize("name", CONTAINERS)
def test_a_bad_sample_names_the_first_bad_row_of_all(X, name):
    X[[2345, *range(3000, N_ROWS)], 0] = np.nan
    with pytest.raises(ValueError, match="Row 2345 contains NaN"):
        fit(CONTAINERS[name](X))


@pytest.mark.parametrize("name", ["empty chunks", "unknown rows", "frame"])
def test_rare_rows_are_found(name):
    X = np.zeros((N_ROWS, 3))
    X[2500], X[-1] = 1, 2
    model, local = fit(CONTAINERS[name](X)), fit(X)
    assert_array_equal(model.sample_indices_, local.sample_indices_)
    assert_array_equal(model.labels_.compute(), local.labels_)


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        (da.ones((4, 2)).map_blocks(sparse.csr_matrix), TypeError, "Sparse"),
        (da.from_array(np.full((4, 2), "1.5")), TypeError, "text"),
        (da.from_array(np.full((4, 2), "1.5", object), chunks=2), TypeError, "text '1.5'"),
        (da.ones((4, 2), dtype=complex), ValueError, "Complex"),
        (da.ones(4), ValueError, "1-D"),
        (da.ones((4, 2, 2)), ValueError, "3-D"),
        (da.ones((0, 2)), ValueError, "no rows"),
        (da.ones((4, 0)), ValueError, "0 feature"),
        (as_frame(np.ones((6, 3))).query("x > 1"), ValueError, "no rows"),
        (as_frame(np.ones((6, 3)))[[]], ValueError, "0 feature"),
        (as_frame(np.ones((6, 3))).assign(city="Oslo"), TypeError, "Column 'city'"),
        (as_frame(np.ones((6, 3))).x, ValueError, "1-D Series"),
        (bag.from_sequence([[1, 2]]), TypeError, "got a Bag"),
        (dask.delayed(np.ones)((4, 2)), TypeError, "got a Delayed"),
    ],
)
def test_refusals(data, error, message):
    with pytest.raises(error, match=message):
        CURE(1).fit(data)


@pytest.mark.parametrize("name", ["masked", "frame"])
def test_linkage_does_not_load_a_collection_unasked(X, name):
    with pytest.raises(TypeError, match="call compute first"):
        cure.linkage(CONTAINERS[name](X))


@pytest.mark.parametrize("name", ["by rows", "frame"])
def test_lazy_labels_outlive_a_refit(X, name):
    data = CONTAINERS[name](X)
    model = fit(data)
    first = model.labels_
    second = model.set_params(n_clusters=1).fit(data).labels_
    first, second = dask.compute(first, second)
    assert_array_equal(first, fit(X).labels_)
    assert not second.any()


def test_a_pickle_leaves_the_data_behind(X):
    model = fit(da.from_array(X))
    copy = pickle.loads(pickle.dumps(model))
    assert len(pickle.dumps(model)) < X.nbytes / 10 + model.linkage_.nbytes
    assert not hasattr(copy, "labels_")
    assert_array_equal(copy.predict(X), model.labels_.compute())


@pytest.mark.parametrize("wrap", [lambda array: array, dd.from_dask_array], ids=["array", "frame"])
def test_workers_receive_the_model_alone(X, wrap):
    model = fit(X, sample_size=None)
    model.note = threading.Lock()  # This estimator cannot be pickled.
    data = wrap(da.ones((5000, 3), chunks=(1000, 3)))
    graph = pickle.dumps(dict(model.predict(data).__dask_graph__()))
    assert b"cure.estimator" not in graph
    assert len(graph) < model.sample_indices_.nbytes / 2


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    # Even without a dashboard the scheduler serves HTTP, by default on a fixed port.
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, processes=True, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize("name", ["by columns too", "unknown rows", "filtered frame"])
def test_on_a_cluster_only_the_sample_reaches_the_client(X, client, name):
    received = []

    def record(*args, **kwargs):
        results = client.get(*args, **kwargs)
        received.extend(dask.core.flatten(results))
        return results

    with dask.config.set(scheduler=record):
        model = fit(CONTAINERS[name](X))
        rows = [result for result in received if not isinstance(result, int)]
        assert_array_equal(np.concatenate(rows), X[model.sample_indices_])
        assert_array_equal(model.labels_.compute(), fit(X).labels_)
    assert list(client.run(lambda: "sklearn" in sys.modules).values()) == [False, False]


def test_on_a_cluster_a_bad_row_is_named(X, client):
    model = fit(X)
    X[4321:, 0] = np.nan
    with dask.config.set(scheduler=client):
        with pytest.raises(ValueError, match="Row 4321 contains NaN"):
            fit(ARRAYS["by rows"](X))
        with pytest.raises(ValueError, match="Row 4321 contains NaN"):
            model.predict(ARRAYS["by rows"](X))[:4900].compute()


def test_a_column_that_holds_the_index_of_pandas_is_no_feature(X):
    frame = as_frame(X).assign(__index_level_0__=7)
    assert_array_equal(fit(frame).labels_.compute(), fit(X).labels_)
