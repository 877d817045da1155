"""Racing a call against a rival in one run, and printing the ratios as a table."""

import time
from pathlib import Path

import pytest
from labelled_sets import read_real_sets

TABLE = pytest.StashKey[list]()
MISSED = pytest.StashKey[list]()
ROUNDS = 5
RIVAL_SECONDS = 10  # A rival gets no more rounds once it has used this much.
PAUSE_SECONDS = 0.2  # Lets OpenMP and BLAS threads stop spinning before the other side starts.


def pytest_addoption(parser):
    parser.addoption("--real-data", type=Path, help="a folder of NAME.npz, each with X and y")
    parser.addoption("--large-data", type=Path, help="the same, with the large sets")
    parser.addoption("--scale", type=float, default=1, help="of the rows made in test_large.py")


def read_sets(config, option):
    """Return {name: (X, y)} for the sets of at least 1,000 rows."""
    if not (folder := config.getoption(option)):
        pytest.skip(f"Needs {option}=FOLDER.")
    return {name: (X, y) for name, X, (y,) in read_real_sets(folder) if len(X) >= 1000}


@pytest.fixture(scope="session")
def real_sets(pytestconfig):
    return read_sets(pytestconfig, "--real-data")


@pytest.fixture(scope="session")
def large_sets(pytestconfig):
    return read_sets(pytestconfig, "--large-data")


@pytest.fixture(scope="session")
def scaled(pytestconfig):
    return lambda n_rows: round(n_rows * pytestconfig.getoption("--scale"))


@pytest.fixture
def report(request):
    """Give a function that adds a row to the table."""
    return lambda *cells: request.config.stash.setdefault(TABLE, []).append(cells)


@pytest.fixture
def compare(request, report):
    """Give a function that reports two times. A missed "must" fails once all rows are reported."""
    missed = request.node.stash[MISSED] = []

    def add(work, seconds, beside, rival_seconds, must=None, aim=None):
        ratio = rival_seconds / seconds
        shown = f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.3g}x"
        goals = [f"{goal:.3g}x" if goal else "" for goal in (must, aim)]
        report(work, f"{seconds:.3g} s", beside, f"{rival_seconds:.3g} s", shown, *goals)
        if must and ratio < must:
            missed.append(f"{work}: {shown} as fast as {beside}")

    return add


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    yield
    if missed := item.stash.get(MISSED, None):
        pytest.fail("\n".join(missed), pytrace=False)


@pytest.fixture
def race(benchmark, compare):
    """Give a function that runs both sides in turn and compares their best times."""

    def run(work, ours, beside, rival, must, aim=None):
        rival_times = []

        def run_rival():
            if sum(rival_times) < RIVAL_SECONDS:
                time.sleep(PAUSE_SECONDS)
                start = time.perf_counter()
                rival()
                rival_times.append(time.perf_counter() - start)
                time.sleep(PAUSE_SECONDS)

        benchmark.pedantic(ours, setup=run_rival, rounds=ROUNDS)
        seconds, rival_seconds = benchmark.stats["min"], min(rival_times)
        benchmark.extra_info["times as fast"] = rival_seconds / seconds
        compare(work, seconds, beside, rival_seconds, must, aim)

    return run


def pytest_terminal_summary(terminalreporter, config):
    if rows := config.stash.get(TABLE, None):
        header = ("work", "cure", "beside", "its time", "as fast", "must", "aim")
        terminalreporter.write_line("")
        for cells in (header, ["---"] * len(header), *rows):
            terminalreporter.write_line(f"| {' | '.join(cells)} |")
