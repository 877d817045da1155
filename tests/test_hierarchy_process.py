"""`linkage` within its process: Ctrl-C, memory limits, leaks, fork and threads."""

import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

import cure
from cure.space.points import MAX_ROWS

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc, RLIMIT_AS or fork")

PRELUDE = """
import _thread, os, signal, threading
import numpy as np
import cure

rng = np.random.default_rng(0)
X = rng.normal(size=(500, 40))
Z = cure.linkage(X, n_jobs=2)

def cap_memory(spare_bytes):
    import resource
    resource.setrlimit(resource.RLIMIT_AS, (mapped_bytes() + spare_bytes, resource.RLIM_INFINITY))

def mapped_bytes():
    with open("/proc/self/statm") as pages:
        return int(pages.read().split()[0]) * os.sysconf("SC_PAGE_SIZE")

def print_error(rows, **options):
    try:
        cure.linkage(rows, **options)
    except BaseException as error:
        print(repr(error))
"""


@pytest.fixture
def output_of(tmp_path):
    """Give a function that runs code in a new process, which must then still cluster right."""

    def run(code):
        script = f"{PRELUDE}{textwrap.dedent(code)}\nassert (cure.linkage(X, n_jobs=1) == Z).all()"
        command = [sys.executable, "-c", script]
        return subprocess.check_output(command, cwd=tmp_path, text=True, timeout=120).strip()

    return run


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    "hours_of_work",
    ["rng.normal(size=(60_000, 64))", "np.arange(200_000.0)[:, None] ** 1.5"],
    ids=["searching", "merging"],
)
def test_ctrl_c_ends_the_call_and_its_threads(output_of, n_jobs, hours_of_work):
    error = output_of(f"""
        import sys, time
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
        rows, timer = {hours_of_work}, threading.Timer(0.5, _thread.interrupt_main)
        timer.start()
        print_error(
            rows, n_representatives=9999, shrink=0, metric="minkowski", p=3, n_jobs={n_jobs}
        )
        timer.join()
        time.sleep(0.5)  # Idle threads take a moment to go; busy ones would take hours.
        assert len(sys._current_frames()) == 1
        """)
    assert error == "KeyboardInterrupt()"


@linux_only
def test_running_out_of_memory_is_a_memory_error(output_of):
    code = "rows = rng.random((1_000_000, 2)); cap_memory(80 << 20); print_error(rows, n_jobs=1)"
    assert output_of(code).startswith("MemoryError('Not enough memory to cluster")


@linux_only
def test_too_many_rows_are_refused_before_they_take_memory(output_of):
    code = f"cap_memory(50 << 20); print_error(np.broadcast_to(np.int8(1), ({MAX_ROWS + 1}, 2)))"
    assert output_of(code).startswith(f"ValueError('One tree holds at most {MAX_ROWS:,} rows")


@linux_only
def test_a_thousand_calls_leak_no_memory(output_of):
    growth = output_of("""
        for call in range(1100):
            if call == 100:
                before = mapped_bytes()
            cure.cut(cure.linkage(X[:, :2]), 3)
        print(mapped_bytes() - before)
        """)
    assert int(growth) < 1 << 20


@linux_only
def test_a_forked_child_can_use_threads(output_of):
    status = output_of("""
        if not (child := os.fork()):
            os._exit(0 if (cure.linkage(X, n_jobs=2) == Z).all() else 1)
        print(os.waitpid(child, 0)[1])
        """)
    assert status == "0"


def test_concurrent_calls_are_right(rng):
    inputs = rng.normal(size=(8, 500, 40))
    with ThreadPoolExecutor(4) as pool:
        trees = list(pool.map(lambda X: cure.linkage(X, n_jobs=2), inputs))
    assert_array_equal(trees, [cure.linkage(X, n_jobs=1) for X in inputs])
