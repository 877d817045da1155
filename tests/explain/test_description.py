from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cure import CURE, Table
from cure.cli.main import main


def summarize(X, *args, **options):
    return str(CURE(*args, **options).fit(X).describe(X)).splitlines()


def groups(rng, centers, sizes, spreads=1):
    rows = np.repeat(centers, sizes, axis=0)
    return rows + spreads * rng.normal(size=rows.shape)


def test_the_table_names_columns_and_what_sets_each_cluster_apart():
    rows = [[30, 20_000, 1], [30, 90_000, 1], [70.25, 20_000, 1]]
    frame = pd.DataFrame(np.repeat(rows, [1000, 600, 400], 0), columns=["age", "income", "cards"])
    assert summarize(frame, 3, scale="standard") == [
        "cluster   rows  share    age  income  cards  differs most from the rest",
        "      0  1,000  50.0%     30  20,000      1  low income, low age",
        "      1    600  30.0%     30  90,000      1  high income",
        "      2    400  20.0%  70.25  20,000      1  high age",
    ]


def test_a_difference_is_judged_against_the_columns_spread(rng):
    X = groups(rng, [[0, 0, 0], [1, 1, 100]], [300, 200], [0.01, 0.01, 5000])
    assert "column 2" not in summarize(X, 2, scale="standard")[2]


def test_wide_rows_show_only_the_columns_that_differ(rng):
    X = groups(rng, 50 * np.eye(384)[[7, 300]], [60, 40], 0.001) + rng.normal(size=(100, 384))
    _, first, second = summarize(X, 2)[:3]
    assert "high column 7 (" in first
    assert "high column 300 (" in second
    assert max(len(first), len(second)) <= 100


def test_thousands_of_clusters_take_a_screen():
    lines = summarize(np.arange(5000.0)[:, None], distance_threshold=0.5)
    assert len(lines) == 22
    assert lines[-1].split() == ["others", "4,980", "99.6%", "in", "4,980", "more"]


@pytest.mark.parametrize("n_features", [2, 10])
def test_names_cannot_drive_the_terminal_or_flood_it(rng, n_features):
    names = ["\x1b[2J\r\n\u202e\x9b", "x" * 5000, *map(str, range(n_features - 2))]
    X = groups(rng, np.eye(2, n_features) * [9000, *[100] * (n_features - 1)], [50, 40])
    lines = summarize(pd.DataFrame(X, columns=names), 2)
    assert len(lines) == 3
    assert all(line.isprintable() and len(line) < 160 for line in lines)
    assert r"\x1b[2J" in "".join(lines)


@pytest.mark.parametrize(
    ("odd_row", "options", "reason"),
    [
        (900, {"n_clusters": 2, "mark_outliers": True}, "outliers"),
        (np.nan, {"n_clusters": 2, "missing": "skip"}, "skipped for a missing cell"),
        (900, {"distance_threshold": 3, "min_cluster_size": 5}, "too isolated"),
    ],
)
def test_rows_without_a_cluster_are_counted(odd_row, options, reason):
    X = np.r_[np.linspace(0, 9, 50), np.linspace(50, 59, 49), odd_row][:, None]
    assert summarize(X, **options)[-1].split(maxsplit=3) == ["-1", "1", "1.0%", reason]
    assert len(summarize(X[:-1], **options)) == 3


@pytest.mark.parametrize("name", ["haversine", "minkowski", "outliers"])
def test_a_model_in_the_first_format(name):
    model = CURE.load(Path(__file__).parents[1] / f"model/saved/format-1-{name}.npz")
    lines = str(model.describe(model.representatives_)).splitlines()
    expected = ["cluster", *"01234", *["-1"] * (name == "outliers")]
    assert [line.split()[0] for line in lines] == expected


@pytest.mark.parametrize("container", ["frame", "reordered", "dask", "csv", "parquet", "weighted"])
def test_it_describes_the_rows_that_it_is_given(rng, tmp_path, monkeypatch, container):
    monkeypatch.setattr("cure.space.rows._PIECE_VALUES", 100)
    centers = [[0, 0], [90, 0], [0, 90]]
    old = pd.DataFrame(groups(rng, centers, [300, 200, 100]), columns=["x", "y"])
    model = CURE(3, missing="skip").fit(old)
    new = pd.DataFrame(groups(rng, centers, [100, 0, 400]) + 7, columns=["x", "y"])
    new.loc[::50, "x"] = np.nan
    new.assign(w=np.arange(500) % 3).to_csv(tmp_path / "new.csv", index=False)
    new.to_parquet(tmp_path / "new.parquet")
    X = {
        "frame": new,
        "reordered": new[["y", "x"]],
        "dask": dd.from_pandas(new, npartitions=3),
        "csv": tmp_path / "new.csv",
        "parquet": tmp_path / "new.parquet",
        "weighted": Table(tmp_path / "new.csv", weights="w"),
    }[container]
    description = model.describe(X)
    table = pd.DataFrame(description)
    assert list(table) == ["rows", "share", "x", "y"]
    assert_array_equal(table["rows"], [98, 0, 392])
    assert_allclose(table["share"], [0.196, 0, 0.784])
    assert_allclose(table[["x", "y"]], new.groupby(model.predict(new)).mean().reindex(range(3)))
    assert str(description).splitlines()[2].split() == ["1", "0", "0.0%"]


def test_rows_that_are_all_outliers(rng):
    X = groups(rng, [[0, 0], [90, 0]], 100)
    description = CURE(2, mark_outliers=True).fit(X).describe(X + 1000)
    assert np.isnan(description["column 0"]).all()
    assert str(description).splitlines()[-1].split() == ["-1", "200", "100.0%", "outliers"]


def test_a_feature_cannot_hide_the_counts():
    frame = pd.DataFrame({"rows": [5.0, 7.0], "share": [2.0, 4.0]})
    table = pd.DataFrame(CURE(1).fit(frame).describe(frame))
    assert table.to_dict("records") == [{"rows": 2, "share": 1, "rows_": 6, "share_": 3}]


def test_places_are_averaged_across_the_date_line():
    X = [[0, 178], [0, -176]]
    assert_allclose(CURE(1, metric="geographic").fit(X).describe(X)["column 1"], [-179])


@pytest.mark.parametrize("n_clusters", [2, 21])
def test_thinned_means_are_the_same_in_any_container(rng, tmp_path, monkeypatch, capfd, n_clusters):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("cure.sample.thinning._MOST_ROWS", 100)
    truth = np.append(np.arange(5000) % (n_clusters - 1), [n_clusters - 1] * 20)
    X = rng.normal(size=(len(truth), 2)) + 100 * truth[:, None]
    model = CURE(distance_threshold=20).fit(X)
    expected = pd.DataFrame(model.describe(X))
    means, exact = expected.to_numpy()[:, 2:], pd.DataFrame(X).groupby(model.labels_).mean()
    assert_allclose(means, exact, atol=0.4)
    assert_allclose(means[-1], X[-20:].mean(axis=0))

    monkeypatch.setattr("cure.space.rows._PIECE_VALUES", 500)
    monkeypatch.setattr("cure.io.table_file.BLOCK_VALUES", 700)
    np.save("rows.npy", X)
    for rows in (X, "rows.npy", dd.from_array(X, chunksize=1700).values):
        assert_array_equal(pd.DataFrame(model.describe(rows)), expected)
    assert main(["fit", "rows.npy", "--distance-threshold", "20"]) == 0
    assert str(model.describe(X)) in capfd.readouterr().err
