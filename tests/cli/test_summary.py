import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cure
from cure import CURE
from cure.cli.main import main


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capfd):
    """Give a function that runs the command, and returns the lines after its list of columns."""

    def run(command):
        assert main(command.split()) == 0
        return capfd.readouterr().err.splitlines()[1:]

    return run


@pytest.fixture
def summarize(run):
    def summarize(X, n_clusters="auto", **options):
        np.save("rows.npy", X)
        flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in options.items())
        return run(f"fit rows.npy -k {n_clusters} {flags}")

    return summarize


@pytest.fixture
def shops(rng):
    frame = pd.DataFrame(groups(rng, [[100, 0], [500, 9]], [60, 40]), columns=["spent", "visits"])
    frame.assign(confidence="high").to_csv("shops.csv", index=False)
    return frame


def groups(rng, centers, sizes):
    rows = np.repeat(centers, sizes, axis=0)
    return rows + rng.normal(size=rows.shape)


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
def test_a_column_with_nearly_all_the_spread(rng, summarize, spreads, options, is_noted):
    last = summarize(rng.normal(size=(200, len(spreads))) * spreads, 2, **options)[-1]
    assert ("column 1 (100.0%" in last and "--scale standard" in last) == is_noted


def test_an_automatic_k_comes_with_its_runners_up(rng, summarize):
    X = groups(rng, [[0, 0], [12, 0], [0, 60], [12, 60], [90, 30]], 100)
    best, *others = CURE().fit(X).suggested_n_clusters_
    assert others
    assert f"Found {best} clusters. Runners-up: {', '.join(map(str, others))}." in summarize(X)[-1]
    assert not any("-k" in line for line in summarize(X, 5) + summarize(X, distance_threshold=5))


def test_no_clusters(rng, summarize):
    X = rng.normal(size=(500, 2))
    last = summarize(X)[-1]
    assert last.startswith("No clusters were found.")
    assert "-k" in last
    assert len(summarize(X, 1)) == 2


def test_the_summary_of_a_fit_is_its_description(shops, run):
    assert run("fit shops.csv -k 2")[:3] == str(CURE(2).fit(shops).describe(shops)).splitlines()


def test_predict_describes_the_new_rows_and_gives_no_advice_on_fitting(shops, run, monkeypatch):
    monkeypatch.setattr("cure.io.table_file.BLOCK_VALUES", 16)
    run("fit shops.csv --model m.npz")
    new = shops.assign(spent=np.where(shops.spent < 300, 200, 1000))
    new.to_parquet("new.parquet")
    lines = run("predict m.npz new.parquet")
    assert [line.split()[3] for line in lines] == ["spent", "200", "1,000"]
    assert lines == str(CURE.load("m.npz").describe(new)).splitlines()


def test_stability_is_a_column_of_the_summary(rng, run):
    np.save("rows.npy", X := rng.random((300, 2)))
    header, *lines = run("fit rows.npy -k 3 --stability")
    assert header.split()[3] == "stability"
    shown = [float(line.split()[3]) for line in lines]
    assert_allclose(shown, cure.stability(CURE(3).fit(X), X), atol=0.005)


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
@pytest.mark.parametrize("keep", ["", "--keep confidence"])
def test_confidence_is_written_beside_the_label(shops, run, monkeypatch, output, keep):
    monkeypatch.setattr("cure.io.table_file.BLOCK_VALUES", 16)
    shops.loc[3, "spent"] = np.nan
    shops.assign(confidence="high").to_parquet("shops.parquet")
    model = CURE(3, missing="skip").fit(shops)
    for command in ("fit -k 3 --missing skip --model m.npz", "predict m.npz"):
        run(f"{command} shops.parquet --confidence {keep} -o {output}")
        written = pd.read_csv(output) if output == "out.csv" else pd.read_parquet(output)
        assert list(written) == ["confidence.1"] * bool(keep) + ["confidence", "label"]
        assert_allclose(written.confidence, model.predict_proba(shops).max(axis=1))
        assert_array_equal(written.label, model.labels_)


@pytest.mark.usefixtures("shops")
def test_confidence_does_not_fit_in_a_npy_file(capfd):
    assert main(["fit", "shops.csv", "--confidence", "-o", "out.npy"]) == 1
    assert "With --confidence, write .csv or .parquet" in capfd.readouterr().err
