from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cure import CURE
from cure.cli.summary import Tally
from cure.model.storage import load_model


def summarize(X, *args, **options):
    model = CURE(*args, **options).fit(X)
    tally = Tally(model._model)
    for block in np.array_split(model.labels_, 2):
        assert tally.count(block) is block
    return str(tally).splitlines()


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
    assert len(lines) == 4
    assert all(line.isprintable() and len(line) < 160 for line in lines)
    assert r"\x1b[2J" in lines[-1]


@pytest.mark.parametrize(
    ("spreads", "options", "is_noted"),
    [
        ([1, 1000, 1], {}, True),
        ([1e200, 1e203, 0], {}, True),
        ([1, 1000, 1], {"scale": "standard"}, False),
        ([1, 2, 1], {}, False),
        ([0, 1000, 0], {}, False),
        ([0.1, 20], {"metric": "geographic"}, False),
    ],
)
def test_a_column_with_nearly_all_the_spread(rng, spreads, options, is_noted):
    last = summarize(rng.normal(size=(200, len(spreads))) * spreads, 2, **options)[-1]
    assert ("column 1 (100.0%" in last and "--scale standard" in last) == is_noted


def test_an_automatic_k_comes_with_its_runners_up(rng):
    X = groups(rng, [[0, 0], [12, 0], [0, 60], [12, 60], [90, 30]], 100)
    best, *others = CURE().fit(X).suggested_n_clusters_
    assert others
    assert f"Found {best} clusters. Runners-up: {', '.join(map(str, others))}." in summarize(X)[-1]
    assert not any("-k" in line for line in summarize(X, 5) + summarize(X, distance_threshold=5))


def test_no_clusters(rng):
    X = rng.normal(size=(500, 2))
    last = summarize(X)[-1]
    assert last.startswith("No clusters were found.")
    assert "-k" in last
    assert len(summarize(X, 1)) == 2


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
    model = load_model(Path(__file__).parents[1] / f"model/saved/format-1-{name}.npz")
    assert len(str(Tally(model)).splitlines()) == 1 + model.n_clusters
