"""Time and memory, for rows that are no plain race."""

import pickle
import subprocess
import sys
import time


def time_once(function, X):
    start = time.perf_counter()
    function(X)
    return time.perf_counter() - start


def best_time(function, X):
    """The best of five runs, or of as many as start within a second."""
    time.sleep(0.2)  # Lets the other side's threads stop spinning.
    times = []
    while len(times) < 5 and sum(times) < 1:
        times.append(time_once(function, X))
    return min(times)


def measure_peak_bytes(call, X):
    """Return what a call on X adds to the peak memory of a new process. Linux only."""
    script = """
import pickle, re, sys
read = lambda field: int(re.search(field + r":\\s+(\\d+)", open("/proc/self/status").read())[1])
call, X = pickle.load(sys.stdin.buffer)
open("/proc/self/clear_refs", "w").write("5")  # Resets the peak.
before = read("VmRSS")
call(X)
print((read("VmHWM") - before) * 1024)
"""
    return int(
        subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps((call, X)))
    )
