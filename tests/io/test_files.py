import os
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

import cure
from cure import pipeline
from cure.io.opening import open_source
from cure.support.execution import SERIAL, Execution

FORMATS = ["npy", "parquet", "csv"]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr("cure.io.table_file.BLOCK_VALUES", 512)
    monkeypatch.setattr("cure.io.csv.reader.CHUNK_CHARACTERS", 4096)


@pytest.fixture
def X():
    X, y = cure.datasets.make_paper_shapes(3000)
    return X[np.argsort(y, kind="stable")]  # The first rows show only one cluster.


def save(X, path, columns=("x", "y")):
    frame = pd.DataFrame(X, columns=list(columns))
    if path.suffix == ".npy":
        np.save(path, X)
    elif path.suffix == ".parquet":
        frame.to_parquet(path, row_group_size=700)
    else:
        frame.to_csv(path, index=False)
    return path


def estimator(**parameters):
    return cure.CURE(**{"n_clusters": 5, "shrink": 0.3, "sample_size": 500} | parameters)


@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize("suffix", FORMATS)
def test_a_file_gives_the_labels_of_its_array(suffix, n_jobs, X, tmp_path):
    path, expected = save(X, tmp_path / f"a.{suffix}"), estimator().fit(X)
    model = estimator(n_jobs=n_jobs).fit(path)
    assert model.labels_.dtype == np.int32
    assert_array_equal(model.labels_, expected.labels_)
    assert_array_equal(model.representatives_, expected.representatives_)
    assert_array_equal(model.predict(str(path)), expected.labels_)
    assert list(getattr(model, "feature_names_in_", [])) == ([] if suffix == "npy" else ["x", "y"])


@pytest.mark.parametrize("size", [1, 200, 3000, 5000])
@pytest.mark.parametrize("suffixes", [["npy"] * 3, ["parquet"] * 3, ["parquet", "csv", "parquet"]])
def test_the_sample_of_a_glob_is_that_of_its_array(suffixes, size, X, tmp_path):
    for i, (suffix, part) in enumerate(zip(suffixes, np.split(X, [1, 1800]), strict=True)):
        save(part, tmp_path / f"{i}.{suffix}")
    sample = open_source(tmp_path / "*").sample(size, 7, Execution(2))
    for found, expected in zip(sample, open_source(X).sample(size, 7, SERIAL), strict=True):
        assert_array_equal(found, expected)


@pytest.mark.parametrize("n_threads", [1, 2, 7])
@pytest.mark.parametrize("size", [1, 3, 200, 3000])
@pytest.mark.parametrize("splits", [[], [0, 1, 1, 1500, 2999, 3000], range(30, 3000, 30)])
def test_threads_share_any_row_groups_when_sampling(splits, size, n_threads, X, tmp_path):
    groups = [pa.table({"x": part[:, 0], "y": part[:, 1]}) for part in np.split(X, list(splits))]
    with pq.ParquetWriter(tmp_path / "a.parquet", groups[0].schema) as writer:
        for group in groups:
            writer.write_table(group)
    sample = open_source(tmp_path / "a.parquet").sample(size, 7, Execution(n_threads))
    assert_array_equal(sample.rows, open_source(X).sample(size, 7, SERIAL).rows)


@pytest.mark.parametrize("options", [{"sample_size": 0.1}, {"sample_size": None}])
def test_parameters_that_need_the_number_of_rows(options, X, tmp_path):
    labels = estimator(**options).fit_predict(save(X, tmp_path / "a.csv"))
    assert_array_equal(labels, estimator(**options).fit_predict(X))


def test_by_default_text_is_read_twice(X, tmp_path, monkeypatch):
    passes, read_blocks = [], cure.io.files.read_blocks
    monkeypatch.setattr(
        "cure.io.files.read_blocks", lambda *a, **k: passes.append(a) or read_blocks(*a, **k)
    )
    estimator(sample_size="auto").fit(save(X, tmp_path / "a.csv"))
    assert len(passes) == 2


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_predict_matches_columns_by_name(suffix, X, tmp_path):
    model = estimator().fit(save(X, tmp_path / "a.csv"))
    wider = np.column_stack([np.arange(len(X)), X[:, ::-1]])
    path = save(wider, tmp_path / f"b.{suffix}", ["id", "y", "x"])
    assert_array_equal(model.predict(path), model.labels_)
    assert_array_equal(model.predict(cure.Table(path, columns=["y", "x"])), model.labels_)
    assert_array_equal(model.predict(save(X, tmp_path / "c.npy")), model.labels_)
    with pytest.raises(ValueError, match=r"b\..*\['x'\] are missing"):
        model.predict(cure.Table(path, columns=["id", "y"]))
    with pytest.raises(ValueError, match=r"d\..*\['y'\] are missing"):
        model.predict(save(X, tmp_path / f"d.{suffix}", ["x", "z"]))


@pytest.mark.parametrize("sample_size", [10, None])
@pytest.mark.parametrize("suffix", FORMATS)
def test_the_first_bad_cell_is_named_whether_sampled_or_not(
    suffix, sample_size, X, tmp_path, assert_threads_ended
):
    X[[2001, 2900], 1] = np.inf
    place = "Line 2003" if suffix == "csv" else "Row 2001"
    with pytest.raises(ValueError, match=rf"a\.{suffix}: {place}, column .*inf"):
        estimator(sample_size=sample_size, n_jobs=2).fit(save(X, tmp_path / f"a.{suffix}"))
    assert_threads_ended()


def test_a_row_that_the_metric_refuses_is_named(X, tmp_path):
    X[2001] = 0
    with pytest.raises(ValueError, match=r"a\.npy: Row 2001 is a zero vector"):
        estimator(metric="cosine").fit(save(X, tmp_path / "a.npy"))


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_change_between_the_passes_is_an_error(suffix, X, tmp_path):
    model, path = estimator().fit(X)._model, save(X, tmp_path / f"a.{suffix}")
    source = open_source(path)
    source.sample(10, 0, SERIAL)
    os.utime(save(X[::-1], path), (1, 1))
    with pytest.raises(ValueError, match="changed while"):
        pipeline.label(model, source, SERIAL)


def test_a_change_during_the_last_pass_is_an_error(X, tmp_path):
    path = save(X, tmp_path / "a.csv")
    blocks = open_source(path).stream(estimator().fit(X)._model.predictor.label, SERIAL)
    next(blocks)
    os.utime(path, (1, 1))
    with pytest.raises(ValueError, match="changed while"):
        list(blocks)


@pytest.mark.parametrize("text", ["x\n1234567\n", "x\n1\n2\n3\n4\n"])
def test_a_change_that_keeps_size_and_time_shows_in_the_count(text, tmp_path):
    (path := tmp_path / "a.csv").write_bytes(b"x\n123\n456\n")
    os.utime(path, (1, 1))
    source = open_source(path)
    assert source.take_census(SERIAL).n_rows == 2
    path.write_bytes(text.encode())
    os.utime(path, (1, 1))
    with pytest.raises(ValueError, match="changed while"):
        list(source.scan(lambda block: None))


def test_an_interrupt_ends_the_threads(X, tmp_path, monkeypatch, assert_threads_ended):
    def interrupt(*args):
        raise KeyboardInterrupt

    model = estimator(n_jobs=3).fit(X)
    monkeypatch.setattr("cure.model.predictor.Predictor.label", interrupt)
    with pytest.raises(KeyboardInterrupt) as kept:  # Its traceback keeps the generators alive.
        model.predict(save(X, tmp_path / "a.csv"))
    assert kept.traceback
    assert_threads_ended()


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_file_is_never_held_whole(suffix, rng, tmp_path):
    X = rng.integers(0, 99, (20_000, 16), np.int8)
    path, model = save(X, tmp_path / f"a.{suffix}", "abcdefghijklmnop"), estimator().fit(X)._model
    source = open_source(path)
    tracemalloc.start()
    try:
        source.sample(100, 0, SERIAL)
        n_rows = sum(map(len, source.stream(model.predictor.label, SERIAL)))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert n_rows == len(X)
    assert peak < X.size * 8 / 3


def test_each_pass_shows_one_progress_bar(X, tmp_path, capsys):
    estimator(verbose=True).fit(save(X, tmp_path / "a.csv"))
    bars = capsys.readouterr().err.split("\n")
    assert [sum(step in bar for bar in bars) for step in ("sampling", "labelling")] == [1, 1]
