import gc
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cure
from cure import CURE, _core
from cure.datasets import make_paper_shapes
from cure.support.execution import Execution

X = make_paper_shapes(20_000)[0]
PATIENCE = 120  # Seconds before a hang counts as a failure.

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Reads /proc and caps memory.")
without_sanitizer = pytest.mark.skipif(
    "asan" in os.environ.get("LD_PRELOAD", ""), reason="AddressSanitizer has its own allocator."
)


def fit(seed=0):
    return CURE(5, sample_size=600, n_partitions=2, n_jobs=2, random_state=seed).fit(X)


def run_python(script, **variables):
    command = [sys.executable, "-P", "-c", script]
    env = os.environ | variables
    return subprocess.check_output(command, env=env, text=True, timeout=PATIENCE).splitlines()


@pytest.mark.parametrize(("n_jobs", "n_threads"), [(None, 1), (3, 3), (-1, 8), (-2, 7), (-99, 1)])
def test_n_jobs_reads_as_in_scikit_learn(n_jobs, n_threads, monkeypatch):
    monkeypatch.setattr("cure.support.execution.count_usable_cores", lambda: 8)
    assert Execution.from_options(n_jobs, False).n_threads == n_threads


def test_tasks_run_side_by_side_and_results_keep_their_order(assert_threads_ended):
    meeting = threading.Barrier(3, timeout=PATIENCE)

    def square(item):
        meeting.wait()
        return item**2

    assert Execution(3).map(square, range(6)) == [0, 1, 4, 9, 16, 25]
    assert_threads_ended()


def test_a_long_list_of_tasks_is_queued_a_part_at_a_time():
    started = []
    with Execution(2).results(started.append, range(10_000)) as results:
        next(results)
    assert len(started) <= 64
    assert Execution(2).map(abs, range(500)) == list(range(500))


def test_a_failure_stops_the_other_tasks_inside_the_core(assert_threads_ended):
    has_started, stopped = threading.Event(), []

    def task(item):
        if item == 0:
            has_started.wait(PATIENCE)
            raise KeyError("first")
        has_started.set()
        try:
            while True:
                _core.group_rows(X)
        except CancelledError:
            stopped.append(item)

    with pytest.raises(KeyError, match="first"):
        Execution(2).map(task, [0, 1])
    assert stopped == [1]
    assert_threads_ended()


def test_a_thread_that_cannot_start_is_a_memory_error(monkeypatch):
    def refuse(*_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr("_thread.start_new_thread", refuse)
    with pytest.raises(MemoryError, match="n_jobs"):
        Execution(2).map(abs, [0, 1])


def test_an_interrupt_at_any_step_of_the_threading_comes_out_as_one():
    script = """
import itertools, sys
from cure.support.execution import Execution

for moment in itertools.count():
    steps, raised = itertools.count(), []

    def trace(frame, event, _):
        if event in ("call", "line") and next(steps) == moment:
            raised.append(True)
            raise KeyboardInterrupt
        return trace

    sys.settrace(trace)
    try:
        Execution(2).map(abs, [1, 2, 3])
    except KeyboardInterrupt:
        assert Execution(2).map(abs, [-1, -2]) == [1, 2]
        continue
    sys.settrace(None)
    break
print(moment > 50, raised)
"""
    assert run_python(script) == ["True []"]


def test_threads_left_open_do_not_hold_up_the_exit():
    script = """
from cure.support.execution import Execution
block = Execution(2).results(abs, [-1, -2, -3])
print(next(block.__enter__()))
"""
    assert run_python(script) == ["1"]


@pytest.fixture(scope="module")
def long_calls():
    """Calls that would run on and on, were Ctrl-C ignored."""
    rows = np.random.default_rng(0).random((40_000, 64))
    slow = {"metric": "minkowski", "p": 2.7, "shrink": 0.3}
    model = CURE(150, **slow).fit(rows[:150])
    endless = np.broadcast_to(rows[0], (10**8, 64))
    return {
        "linkage": lambda n_jobs: cure.linkage(rows, n_jobs=n_jobs, **slow),
        "fit": lambda n_jobs: CURE(sample_size=None, n_jobs=n_jobs, **slow).fit(rows),
        "tuning": lambda n_jobs: CURE(
            sample_size=None, metric="minkowski", p=2.7, n_jobs=n_jobs
        ).fit(rows),
        "partitions": lambda n_jobs: CURE(
            sample_size=None, n_partitions=2, n_jobs=n_jobs, **slow
        ).fit(rows),
        "predict": lambda n_jobs: model.set_params(n_jobs=n_jobs).predict(endless),
    }


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="Sends a POSIX signal.")
@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("name", ["linkage", "fit", "tuning", "partitions", "predict"])
def test_ctrl_c_ends_a_call_with_its_threads(long_calls, name, n_jobs, assert_threads_ended):
    expected = fit().labels_
    # A shell starts background jobs with SIGINT ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.collect()  # Python drops an interrupt that lands in a finaliser of other tests' garbage.
    this_thread, presses = threading.get_ident(), []

    def press():
        presses.append(signal.SIGINT)
        signal.pthread_kill(this_thread, signal.SIGINT)

    timers = [threading.Timer(delay, press) for delay in (0.3, PATIENCE)]
    try:
        for timer in timers:
            timer.start()
        with pytest.raises(KeyboardInterrupt):
            long_calls[name](n_jobs)
    finally:
        for timer in timers:
            timer.cancel()
            timer.join()
        signal.signal(signal.SIGINT, handler)
    assert len(presses) == 1
    assert_threads_ended()
    assert_array_equal(fit().labels_, expected)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="Needs fork.")
def test_fit_fork_and_fit_again():
    script = """
import os, cure
X = cure.datasets.make_paper_shapes(20_000)[0]
model = cure.CURE(5, sample_size=600, n_partitions=2, n_jobs=2)
labels = model.fit_predict(X)
if not os.fork():
    os._exit(int((model.predict(X) != labels).any() or (model.fit_predict(X) != labels).any()))
print(os.wait()[1], (model.fit_predict(X) == labels).all())
"""
    assert run_python(script) == ["0 True"]


def test_concurrent_fits():
    expected = [fit(seed).labels_ for seed in range(6)]
    with ThreadPoolExecutor(6) as pool:
        assert_array_equal([model.labels_ for model in pool.map(fit, range(6))], expected)


def test_concurrent_predictions_on_one_fresh_model(tmp_path):
    fitted = fit().set_params(mark_outliers=True).fit(X)
    fitted.save(tmp_path / "model.npz")
    model, starts = CURE.load(tmp_path / "model.npz"), range(0, len(X), 500)
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda start: model.predict(X[start:]), starts)
        for start, labels in zip(starts, results, strict=True):
            assert_array_equal(labels, fitted.labels_[start:])


MEMORY_TOOLS = """
import gc, resource, numpy as np, cure

def mapped_bytes():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[0]) * resource.getpagesize()

def outcome(call, spare_bytes):
    unlimited = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (mapped_bytes() + spare_bytes, unlimited[1]))
    try:
        call()
        return "done"
    except MemoryError:
        return "MemoryError"
    except ValueError as error:
        return str(error)
    finally:
        resource.setrlimit(resource.RLIMIT_AS, unlimited)
"""


@on_linux
@without_sanitizer
def test_a_failed_allocation_is_a_memory_error():
    script = """
import cure.sample.draw
cure.sample.draw.check_memory = lambda *_, **__: None  # It would refuse before any allocation.
X = cure.datasets.make_paper_shapes(30_000)[0]
model = cure.CURE(5, shrink=0.3, sample_size=None, prune_size=1, min_cluster_size=9, n_jobs=1)
for call in (lambda: cure.linkage(X, n_jobs=1), lambda: model.fit_predict(X)):
    expected = call()
    print(*sorted({outcome(call, int(2 ** (step / 3))) for step in [*range(54, 72), 90]}))
    print(np.array_equal(call(), expected))
print(outcome(lambda: model.predict(np.broadcast_to(X[0], (10**9, 2))), 1 << 26))
"""
    # Otherwise glibc keeps freed blocks, and later calls get them in spite of the cap.
    lines = run_python(MEMORY_TOOLS + script, MALLOC_MMAP_THRESHOLD_="65536")
    assert lines == ["MemoryError done", "True"] * 2 + ["MemoryError"]


@on_linux
@without_sanitizer
def test_sizes_past_the_limits_are_refused_before_any_allocation():
    script = """
huge, small = np.broadcast_to(np.float32(1), (3 * 10**9, 2)), np.eye(3)
CURE = cure.CURE
for call in (
    lambda: cure.linkage(huge),
    lambda: CURE(sample_size=None).fit(huge),
    lambda: CURE(sample_size=0.5).fit(huge),
    lambda: CURE(None, distance_threshold=1).fit(huge),
    lambda: CURE(min_cluster_size=2).fit(huge),
    lambda: cure.linkage(small, n_representatives=10**9),
    lambda: CURE(n_representatives=10**9).fit(small),
    lambda: cure.linkage(small, n_representatives=100_000),
):
    print(outcome(call, 1 << 26))
"""
    *too_many_rows, in_linkage, in_fit, at_the_limit = run_python(MEMORY_TOOLS + script)
    assert len(too_many_rows) == 5
    assert all("at most 1,000,000,000 rows" in message for message in too_many_rows)
    assert in_linkage == in_fit == "n_representatives must be from 1 to 100,000, not 1000000000."
    assert at_the_limit == "done"


@on_linux
@without_sanitizer
def test_nothing_leaks_over_a_thousand_fits():
    script = """
import os, sys, time
X = cure.datasets.make_paper_shapes(150)[0]
bad = np.vstack([X, [[np.nan, 0]]])
variants = [{}, {"n_partitions": 2}, {"mark_outliers": True}, {"metric": "cosine"}]

def use(n_fits):
    for i in range(n_fits):
        options = {"shrink": 0.3, "prune_size": 1} if i % 50 else {}
        model = cure.CURE(3, n_jobs=2, **options, **variants[i % 4]).fit(X)
        assert "NaN" in outcome(lambda: model.predict(bad), 1 << 32)
    del model
    time.sleep(0.5)  # Idle threads take a moment to go.
    gc.collect()
    with open("/proc/self/statm") as file:
        resident = int(file.read().split()[1]) * resource.getpagesize()
    handles = len(os.listdir("/proc/self/fd")) + len(sys._current_frames()) + sys.getrefcount(X)
    return np.array([resident, sys.getallocatedblocks(), handles])

before = use(200)
print(*use(1000) - before)
"""
    resident_bytes, objects, handles = map(int, run_python(MEMORY_TOOLS + script)[0].split())
    assert resident_bytes < 1_000_000
    assert objects < 1000
    assert handles == 0
