import os
import re
import subprocess
import sys

import numpy as np
import pytest

from cure import CURE
from cure.sample import memory
from cure.settings import Parameters, check_parameters
from cure.support.execution import SERIAL

# Fit with only the address space that the check asks for. Print the estimate and the resident peak.
FIT = r"""
import ast, re, resource, sys
from pathlib import Path
import numpy as np
import cure
from cure.sample import draw, memory
from cure.support import machine

def read_status(name):
    return 1024 * int(re.search(name + r":\s*(\d+)", Path("/proc/self/status").read_text())[1])

def limit_memory(n_rows, n_features, settings, execution, is_loaded):
    global needed, start
    if start is None:
        row_bytes = memory.estimate_row_bytes(n_features, settings, is_loaded)
        needed, start = memory._FIXED_BYTES + n_rows * row_bytes, read_status("VmRSS")
        for_threads = memory.count_new_threads(execution, is_loaded) * machine._ADDRESSES_PER_THREAD
        limit = read_status("VmSize") + needed + for_threads
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))

path, is_file, options = ast.literal_eval(sys.argv[1])
start, draw.check_memory = None, limit_memory
cure.CURE(sample_size=None, n_jobs=2, **options).fit(path if is_file else np.load(path))
print(needed, read_status("VmHWM") - start)
"""

# Be refused for lack of memory, then fit the size that the refusal names.
FIT_AS_ADVISED = """
import re, resource, sys
import cure

def fit(sample_size):
    return cure.CURE(sample_size=sample_size, n_jobs=1).fit(sys.argv[1])

fit(500)  # Loads every library before the limit is set.
with open("/proc/self/statm") as pages:
    mapped = int(pages.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + (80 << 20), resource.RLIM_INFINITY))
try:
    fit(None)
except ValueError as error:
    limit = int(re.search(r"sample_size .*below (\\d+)", str(error))[1])
    print(fit(limit * 9 // 10).n_clusters_)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="a sanitizer adds its own memory")
@pytest.mark.parametrize(
    ("shape", "is_file", "options"),
    [
        ((150_000, 2), False, {"mark_outliers": True}),
        ((12_000, 384), True, {}),
        ((12_000, 384), False, {"scale": "standard"}),
        ((80_000, 2), False, {"shrink": 0.3, "n_clusters": 20}),
        ((300_000, 2), False, {"n_clusters": None, "distance_threshold": 0.02}),
    ],
    ids=str,
)
def test_the_estimate_bounds_the_peak_closely(rng, tmp_path, shape, is_file, options):
    n_rows, n_features = shape
    X = rng.normal(size=shape) + 8 * rng.normal(size=(20, n_features))[np.arange(n_rows) % 20]
    np.save(path := tmp_path / "a.npy", X.astype(np.float32))
    command = [sys.executable, "-c", FIT, repr((str(path), is_file, options))]
    needed, peak = map(int, subprocess.check_output(command).split())
    assert peak <= needed <= 2 * peak + memory._FIXED_BYTES


def test_a_million_embeddings_pass_with_12_gb(monkeypatch):
    monkeypatch.setattr(memory, "measure_free_memory", lambda _: 12 * 10**9)
    settings = check_parameters(Parameters(**CURE(sample_size=None).get_params()))
    memory.check_memory(1_000_000, 384, settings, SERIAL, is_loaded=True)
    with pytest.raises(ValueError, match="all 3,000,000 rows") as refusal:
        memory.check_memory(3_000_000, 384, settings, SERIAL, is_loaded=True)
    advised = int(re.search(r"below (\d+)", str(refusal.value))[1])
    assert advised > 1_000_000
    memory.check_memory(advised, 384, settings, SERIAL, is_loaded=False)


@pytest.mark.skipif(sys.platform != "linux", reason="Reads /proc and caps memory.")
@pytest.mark.parametrize(("n_rows", "n_features"), [(400_000, 2), (40_000, 100)])
def test_following_the_advice_of_a_refusal(rng, tmp_path, n_rows, n_features):
    X = rng.normal(size=(n_rows, n_features)) + 15 * rng.integers(2, size=(n_rows, 1))
    np.save(tmp_path / "rows.npy", X.astype(np.float32))
    command = [sys.executable, "-c", FIT_AS_ADVISED, "rows.npy"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True, timeout=300).strip() == "2"
