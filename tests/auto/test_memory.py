"""A sample that will not fit in memory is refused, and the size that the refusal names does fit."""

import subprocess
import sys

import numpy as np
import pytest

SCRIPT = """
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


@pytest.mark.skipif(sys.platform != "linux", reason="Reads /proc and caps memory.")
@pytest.mark.parametrize(("n_rows", "n_features"), [(400_000, 2), (40_000, 100)])
def test_following_the_advice_of_a_refusal(rng, tmp_path, n_rows, n_features):
    X = rng.normal(size=(n_rows, n_features)) + 15 * rng.integers(2, size=(n_rows, 1))
    np.save(tmp_path / "rows.npy", X.astype(np.float32))
    command = [sys.executable, "-c", SCRIPT, "rows.npy"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True, timeout=300).strip() == "2"
