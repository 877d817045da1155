"""How long Ctrl-C takes to end a call, threads included.

The call runs in another process, as it would under a terminal. A signal sent from a thread of the
same process would wait for the GIL, and so hide the very stalls that this looks for.
"""

import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest

import cure

TARGET_SECONDS = 0.3
MOMENTS = [0.01, 0.05, 0.15, 0.4, 1, 2.5]  # Seconds into the call.


def rows(n_rows, n_features):
    return np.random.default_rng(0).random((n_rows, n_features))


def linking(X, **parameters):
    return partial(cure.linkage, X, **parameters)


def fitting(X, **parameters):
    return partial(cure.CURE(10, **parameters).fit, X)


def predicting(X, **parameters):
    return partial(cure.CURE(100, shrink=0.3, **parameters).fit(X[:1000]).predict, X)


def asking(question, X):
    return partial(question, cure.CURE(10).fit(X), X)


CALLS = {
    "linkage 3,000,000 x 2": lambda: linking(rows(3_000_000, 2)),
    "linkage 3,000,000 x 2, repeats": lambda: linking(rows(3_000_000, 2).round(3)),
    "linkage 20,000 x 1,000": lambda: linking(rows(20_000, 1000)),
    "linkage 20,000 x 100, p=2.5": lambda: linking(rows(20_000, 100), metric="minkowski", p=2.5),
    "linkage 50,000 x 2, c=5,000": lambda: linking(rows(50_000, 2), n_representatives=5000),
    "fit 20,000,000 x 2": lambda: fitting(rows(20_000_000, 2)),
    "fit 1,000,000 x 2, all rows": lambda: fitting(rows(1_000_000, 2), sample_size=None),
    "fit 1,000,000 x 2, partitions": lambda: fitting(
        rows(1_000_000, 2), sample_size=None, shrink=0.3, n_partitions=8
    ),
    "threshold 3,000,000 x 2": lambda: partial(
        cure.CURE(distance_threshold=1e-3).fit, rows(3_000_000, 2)
    ),
    "fit 20,000 x 1,000": lambda: fitting(rows(20_000, 1000)),
    "fit 200,000 x 384, a grown sample": lambda: fitting(rows(200_000, 384)),
    "fit 300,000 x 50, all rows": lambda: fitting(rows(300_000, 50), sample_size=None),
    "fit 1,000,000 x 3, all rows, no k": lambda: partial(
        cure.CURE(sample_size=None).fit, rows(1_000_000, 3)
    ),
    "fit 30,000 x 200, manhattan": lambda: fitting(rows(30_000, 200), metric="manhattan"),
    "fit 200,000 x 20, phase 1 and marking": lambda: fitting(
        rows(200_000, 20), prune_size=1, mark_outliers=True
    ),
    "stability 100,000 x 20": lambda: asking(cure.stability, rows(100_000, 20)),
    "predict_proba 1,000,000 x 20": lambda: asking(cure.CURE.predict_proba, rows(1_000_000, 20)),
    "describe 10,000,000 x 3": lambda: asking(cure.CURE.describe, rows(10_000_000, 3)),
    "predict 20,000,000 x 3": lambda: predicting(rows(20_000_000, 3)),
    "predict 100,000 x 500, one thread": lambda: predicting(rows(100_000, 500), n_jobs=1),
    "predict 100,000 x 500, cosine": lambda: predicting(rows(100_000, 500), metric="cosine"),
}


def serve(name):
    """For each line of input, repeat the call until it is interrupted."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    call = CALLS[name]()
    for _ in sys.stdin:
        signal.alarm(60)  # Ends this process, and so fails the test, if Ctrl-C is lost.
        try:
            print("started", flush=True)
            while True:
                call()
        except KeyboardInterrupt:
            pass
        print("stopped", flush=True)


@pytest.mark.skipif(sys.platform == "win32", reason="Sends a POSIX signal.")
@pytest.mark.benchmark(group="Ctrl-C")
@pytest.mark.parametrize("name", CALLS)
def test_ctrl_c_latency(benchmark, name):
    moments, pipes = iter(MOMENTS), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, __file__, name], text=True, **pipes) as child:

        def start():
            print(file=child.stdin, flush=True)
            assert child.stdout.readline() == "started\n"
            time.sleep(next(moments))

        def interrupt():
            child.send_signal(signal.SIGINT)
            assert child.stdout.readline() == "stopped\n"

        try:
            benchmark.pedantic(interrupt, setup=start, rounds=len(MOMENTS))
        finally:
            child.kill()
    assert benchmark.stats["max"] < TARGET_SECONDS


if __name__ == "__main__":
    serve(sys.argv[1])
