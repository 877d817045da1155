import math
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

from cure import CURE, chernoff_sample_size, reservoir_sample
from cure.sample.chernoff import expected_count_for, sure_count_from
from cure.sample.reservoir import sample_indices

# The seeds are fixed, so these tests cannot flicker. A fair sampler fails one seed set in 1,000.
SIGNIFICANCE = 0.001


def numbered_rows(n_rows):
    return np.arange(n_rows, dtype=float)[:, None] * [1, -1]


@pytest.mark.parametrize(("n_rows", "size"), [(7, 1), (7, 3), (7, 6), (12, 2)])
def test_every_subset_is_equally_likely(n_rows, size):
    counts = Counter(tuple(sample_indices(n_rows, size, seed)) for seed in range(3000))
    assert len(counts) == math.comb(n_rows, size)
    assert stats.chisquare(list(counts.values())).pvalue > SIGNIFICANCE


@pytest.mark.parametrize("n_rows", [10**5, 10**12])
def test_long_skips_favour_no_part_of_the_data(n_rows):
    indices = np.concatenate([sample_indices(n_rows, 500, seed) for seed in range(100)])
    assert stats.kstest((indices + 0.5) / n_rows, "uniform").pvalue > SIGNIFICANCE
    assert stats.chisquare(np.bincount(indices % 10)).pvalue > SIGNIFICANCE


@pytest.mark.parametrize("size", [1, 2, 100, 999, 1000, 1001, 10**15])
def test_blocks_do_not_affect_the_sample(rng, size):
    X = numbered_rows(1000)
    indices = sample_indices(1000, size, 7)
    assert len(indices) == min(size, 1000)
    assert (np.diff(indices) > 0).all()
    splits = [1, 1000, [0, 0, 1, 100, 100, 999, 1000], np.sort(rng.integers(1000, size=30))]
    for split in splits:
        blocks = iter(np.array_split(X, split))
        assert_array_equal(reservoir_sample(blocks, size, random_state=7), X[indices], strict=True)


def test_the_estimator_draws_the_same_rows():
    X = numbered_rows(1000)
    model = CURE(sample_size=50, random_state=3).fit(X)
    assert_array_equal(reservoir_sample([X], 50, random_state=3), X[model.sample_indices_])


def test_blocks_may_be_of_any_kind_and_reuse_one_buffer():
    X = numbered_rows(1000)
    expected = reservoir_sample([X], 250)
    mixed = [X[:10].tolist(), pd.DataFrame(X[10:500]), X[500:].astype(">i2")]
    assert_array_equal(reservoir_sample(mixed, 250), expected)

    def refill(buffer):
        for block in np.split(X, 10):
            buffer[:] = block
            yield buffer

    assert_array_equal(reservoir_sample(refill(np.empty((100, 2))), 250), expected)


def test_a_long_stream_needs_memory_for_a_few_blocks():
    tracemalloc.start()
    reservoir_sample((np.ones((10_000, 2)) for _ in range(300)), 100)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * 160_000


@pytest.mark.parametrize(
    ("blocks", "size", "message"),
    [
        ([], 1, "no rows"),
        ([np.ones((0, 2))], 1, "no rows"),
        ([np.ones((5, 2))], 0, "size must be at least 1"),
        ([np.ones((5, 2)), np.ones((5, 1))], 3, "block at row 5 has 1 columns, not 2"),
        ([pd.DataFrame({"x": [1], "y": 2}), pd.DataFrame({"y": [2], "x": 1})], 3, "the columns"),
        (np.ones((5, 2)), 1, "2-D"),
    ],
)
def test_bad_streams(blocks, size, message):
    with pytest.raises(ValueError, match=message):
        reservoir_sample(blocks, size)


BOUNDS = [(100_000, 1000, 0.01, 0.001), (10**9, 10**6, 1e-4, 0.01), (5000, 500, 0.1, 0.2)]


@pytest.mark.parametrize(("n", "u", "f", "delta"), BOUNDS)
def test_the_chernoff_size_is_the_papers_and_keeps_its_bound(n, u, f, delta):
    size, log = chernoff_sample_size(n, u, fraction=f, delta=delta), math.log(1 / delta)
    assert size == math.ceil(f * n + n / u * log + n / u * math.sqrt(log**2 + 2 * f * u * log))
    assert stats.binom.cdf(f * u - 1, size, u / n) < delta


@pytest.mark.parametrize("first_row", [0, 9500])
def test_the_chernoff_bound_holds_in_simulation(first_row):
    def share_shortchanged(size):
        samples = np.array([sample_indices(10_000, size, seed) for seed in range(400)])
        counts = ((first_row <= samples) & (samples < first_row + 500)).sum(axis=1)
        return (counts < 10).mean()

    assert share_shortchanged(chernoff_sample_size(10_000, 500, fraction=0.02, delta=0.05)) < 0.05
    assert share_shortchanged(200) > 0.35  # The cluster's plain share is not enough.


def test_the_chernoff_size_never_exceeds_the_data():
    assert chernoff_sample_size(100, 3, fraction=1) == 100


@pytest.mark.parametrize("count", [0, 1, 10, 1e6])
def test_the_sure_count_inverts_the_expected_one(count):
    assert sure_count_from(expected_count_for(count)) == pytest.approx(count, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_samples", 0),
        ("min_cluster_size", 0),
        ("min_cluster_size", 101),
        ("fraction", -0.1),
        ("fraction", 1.1),
        ("delta", 0),
        ("delta", 1),
        ("delta", math.nan),
    ],
)
def test_bad_chernoff_arguments(name, value):
    arguments = {"n_samples": 100, "min_cluster_size": 10, "fraction": 0.5, name: value}
    with pytest.raises(ValueError, match=f"^{name} must be"):
        chernoff_sample_size(**arguments)
