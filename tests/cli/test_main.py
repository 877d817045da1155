import os
import re
import signal
import subprocess
import sys
from dataclasses import fields
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import cure
from cure.cli.flags import build_parser, read_parameters
from cure.cli.main import main
from cure.settings import Parameters

FIT = "fit points.csv -k 5 --shrink 0.3 --sample-size 500"
PNG = b"\x89PNG"

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and signals")


@pytest.fixture(autouse=True)
def points(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(cure.datasets.make_paper_shapes(2000)[0], columns=["x", "y"])
    frame.assign(name="a").to_csv("points.csv", index=False)
    return frame


@pytest.fixture
def expected(points):
    return cure.CURE(5, shrink=0.3, sample_size=500).fit_predict(points)


@pytest.fixture
def run(capfd):
    """Give a function that runs the command, and returns its status and its two streams."""

    def run(command, *more):
        try:
            status = main([*command.split(), *more])
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def fails(run):
    """Give a function that checks for one line of complaint, and that no file has changed."""

    def snapshot():
        return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}

    def fails(command, message):
        before = snapshot()
        status, out, err = run(command)
        assert status != 0
        assert (out, err.count("\n")) == ("", 1)
        assert re.search(message, err), err
        assert snapshot() == before

    return fails


def start(command, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-m", "cure", *command.split()], **pipes | options)


def test_labels_go_to_standard_output_and_the_rest_to_standard_error(run, expected):
    status, out, err = run(FIT)
    assert (status, out) == (0, "label\n" + "".join(f"{label}\n" for label in expected))
    columns, _, *clusters = err.splitlines()
    assert columns == "Columns: 'x', 'y' (left out: 'name')"
    assert [int(line.split()[1].replace(",", "")) for line in clusters] == [*np.bincount(expected)]


@pytest.mark.parametrize(
    ("name", "read"), [("a.csv", pd.read_csv), ("a.parquet", pd.read_parquet), ("a.npy", np.load)]
)
def test_the_extension_sets_the_format(name, read, run, expected):
    assert run(f"{FIT} -o {name}")[:2] == (0, "")
    assert_array_equal(np.ravel(read(name)), expected)


def test_predict_repeats_the_fit_on_columns_in_another_order(run, points, expected):
    points[["y", "x"]].assign(z=1.5).to_parquet("more.parquet")
    assert run(f"{FIT} --model m.npz --plot a.png")[0] == 0
    assert run("predict m.npz more.parquet points.csv -o a.npy --plot a.svg")[0] == 0
    assert_array_equal(np.load("a.npy"), np.tile(expected, 2))
    assert_array_equal(cure.CURE.load("m.npz").predict(points), expected)
    assert Path("a.png").read_bytes().startswith(PNG)
    assert b"<svg" in Path("a.svg").read_bytes()


def test_options_for_reading(run):
    Path("a.csv").write_text("0;1;2\n1.000;5;a\n1.001;5;b\n7;5;c\n")
    command = "fit a.csv -k 2 --sample-size none --header --decimal , --columns 0"
    assert run(command)[1].split() == ["label", "0", "0", "1"]


@pytest.mark.filterwarnings("ignore:Glyph")
def test_names_stay_text(run):
    Path("a.csv").write_text('"a, b",\x1b[31m$\\red{$,z\n1,2,3\n5,6,7\n')
    status, _, err = run("fit a.csv --plot a.png --columns", '"a, b", \x1b[31m$\\red{$')
    assert (status, err.splitlines()[0]) == (0, r"Columns: 'a, b', '\x1b[31m$\\red{$'")


def parse(flags):
    return vars(read_parameters(build_parser().parse_args(["fit", "a.csv", *flags.split()])))


def test_the_flags_are_the_estimators_parameters(run):
    assert parse("") == cure.CURE().get_params()
    status, out, _ = run("fit --help")
    assert status == 0
    assert all(f"--{field.name.replace('_', '-')}" in out for field in fields(Parameters))


@pytest.mark.parametrize(
    ("flags", "changes"),
    [
        (
            "-k 3 --mark-outliers --n-jobs -2",
            {"n_clusters": 3, "mark_outliers": True, "n_jobs": -2},
        ),
        ("--distance-threshold 0.5", {"distance_threshold": 0.5}),
        ("--metric minkowski --p inf", {"metric": "minkowski", "p": np.inf}),
        ("--sample-size None --min-cluster-size 1", {"sample_size": None, "min_cluster_size": 1}),
        ("--sample-size 1.0", {"sample_size": 1.0}),
    ],
)
def test_values_keep_their_types(flags, changes):
    assert repr(parse(flags)) == repr(vars(Parameters(**changes)))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "required"),
        ("fit points.csv --bogus", "--bogus"),
        ("fit missing.csv", "No such file: missing.csv"),
        ("fit points.csv -k five", "n_clusters must be 'auto' or a number"),
        ("fit points.csv -k 3 --distance-threshold 1", "not both"),
        ("fit points.csv --columns x,z", "no column 'z'"),
        ("fit points.csv --exclude z", "no column 'z'"),
        ("fit points.csv --weights z", "no column 'z'"),
        ("fit points.csv --keep z", "no column 'z'"),
        ("fit points.csv --columns name", "Line 2, column 'name': 'a'"),
        ("predict points.csv points.csv", "not a CURE model"),
        ("predict missing.npz points.csv", "missing.npz"),
        ("demo --rows 0", "at least 1"),
    ],
)
def test_a_failure_is_one_line(command, message, fails):
    fails(command, message)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{FIT} -o points.csv", "over the input"),
        (f"{FIT} --model ./points.csv", "over the input"),
        ("fit *.csv -o points.csv", "over the input"),
        ("predict model.npy points.csv -o model.npy", "over the input"),
        (f"{FIT} -o a.npy --model a.npy", "same file"),
        (f"{FIT} --plot a.png --model A.PNG", "same file"),
        (f"{FIT} -o a.npy --keep name", "labels alone"),
        (f"{FIT} -o a.xlsx", "format of a.xlsx"),
        (f"{FIT} --plot a.csv", "format of a.csv"),
        (f"{FIT} --model missing/m.npz", "folder does not exist"),
        (f"{FIT} --plot .", "not a regular file"),
    ],
)
def test_outputs_are_checked_before_any_reading(command, message, fails, monkeypatch):
    Path("model.npy").write_text("earlier")
    monkeypatch.setattr(cure.Table, "open", lambda *args: pytest.fail("It began to read."))
    fails(command, message)


@posix_only
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_to_the_input_is_the_input(link, fails):
    link("points.csv", "link.csv")
    fails(f"{FIT} -o link.csv", "over the input")


def test_standard_output_may_not_be_the_input(fails, monkeypatch):
    with open("points.csv", "a") as file, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", file)
        fails(FIT, "standard output to the input")


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.npy"])
def test_a_late_bad_row_leaves_earlier_outputs_whole(name, fails, points, monkeypatch):
    monkeypatch.setattr("cure.io.table_file.BLOCK_VALUES", 512)
    np.save("late.npy", np.vstack([points, [[0, np.nan]]]))
    Path(name).write_text("earlier")
    fails(f"fit late.npy --sample-size 20 -o {name} --model m.npz", "Row 2000, column 1: nan")


@pytest.mark.parametrize("failure", [OSError("No space left"), KeyboardInterrupt(), MemoryError()])
def test_a_failure_of_the_last_output_withdraws_the_others(failure, fails, monkeypatch):
    def fail(*args, **options):
        raise failure

    monkeypatch.setattr(np, "savez_compressed", fail)
    Path("a.csv").write_text("earlier")
    fails(f"{FIT} -o a.csv --model m.npz", "No space left|Interrupted|Out of memory")


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_being_terminated_leaves_no_partial_file(name, fails, monkeypatch):
    number = getattr(signal, name)
    monkeypatch.setattr("cure.cli.labeling.count_labels", lambda *_: signal.raise_signal(number))
    previous = signal.signal(number, signal.SIG_DFL)  # The tests may run under nohup.
    fails(f"{FIT} -o a.csv", "Interrupted")
    signal.signal(number, previous)


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_the_process_cleans_up_and_dies_of_the_signal(name):
    script = (
        "import signal; from cure.cli import main;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        f"main.save = lambda file: signal.raise_signal(signal.{name}); main.main()"
    )
    done = subprocess.run([sys.executable, "-c", script, *FIT.split(), "-o", "a.csv"], check=False)
    assert done.returncode == -getattr(signal, name)
    assert os.listdir() == ["points.csv"]


def test_columns_with_no_names_go_by_their_positions(run, points):
    points.assign(a="text", b="more")[["a", "b", "x", "y"]].to_csv("t", header=False, index=False)
    assert re.search(r"share +column 2 +column 3", run("fit t -k 2")[2])


@pytest.mark.parametrize("n_saved", [0, 1, 2])
def test_no_output_is_replaced_until_all_are_on_the_disk(n_saved, fails, monkeypatch):
    outcomes = [None] * n_saved + [OSError("No space left")]
    monkeypatch.setattr(os, "fsync", Mock(side_effect=outcomes))
    for name in ("a.csv", "a.png", "m.npz"):
        Path(name).write_text("earlier")
    fails(f"{FIT} -o a.csv --plot a.png --model m.npz", "No space left")


def test_a_warning_is_one_line(run, points):
    np.save("distances.npy", abs(points.x.to_numpy()[:30, None] - points.x.to_numpy()[:30]))
    status, _, err = run("fit distances.npy -k 2")
    assert status == 0
    assert err.startswith("cure: X looks like a distance matrix")


@pytest.mark.parametrize(
    ("module", "flags", "package"),
    [
        ("matplotlib.figure", "--plot a.png", "matplotlib"),
        ("pyarrow.parquet", "-o a.parquet", "pyarrow"),
    ],
)
def test_a_missing_extra_names_its_install_command(module, flags, package, fails, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    fails(f"{FIT} {flags}", f"pip install {package}")


@pytest.mark.parametrize(
    ("has_tqdm", "flags", "shows"),
    [(True, "", True), (False, "", False), (True, "--no-verbose", False)],
)
def test_progress_on_a_terminal(has_tqdm, flags, shows, run, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    if not has_tqdm:
        monkeypatch.setitem(sys.modules, "tqdm", None)
    status, _, err = run(f"{FIT} -o a.csv {flags}")
    assert (status, "labelling" in err) == (0, shows)


def test_a_closed_pipe_is_quiet_and_the_model_is_still_saved():
    with start(f"{FIT} --model m.npz") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert cure.CURE.load("m.npz").n_clusters_ == 5


def test_slow_imports_are_avoided(points):
    points.to_parquet("points.parquet")
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    with start("fit points.csv points.parquet -o a.parquet", env=environment) as process:
        imported = set(re.findall(r"\| +(\w+)", process.communicate()[1].decode()))
    assert process.returncode == 0
    assert imported & {"pyarrow", "sklearn", "pandas", "matplotlib"} == {"pyarrow"}


def test_the_demo_scores_and_draws(run):
    status, out, _ = run("demo --rows 20000")
    assert status == 0
    assert "20,000 points" in out
    assert float(re.search(r"Rand index.*: ([\d.]+)", out)[1]) >= 0.99
    assert Path("demo.png").read_bytes().startswith(PNG)


def test_the_demo_runs_without_matplotlib(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    status, out, err = run("demo --rows 2000")
    assert (status, "Rand index" in out, "install matplotlib" in err) == (0, True, True)
