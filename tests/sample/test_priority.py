import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from cure.io.opening import open_source
from cure.sample.draw import to_sample_rows, to_source_rows
from cure.support.execution import SERIAL


def draw(weights, size, seed=0):
    rows = np.arange(len(weights), dtype=float)[:, None]
    return open_source(rows, sample_weight=weights).sample(size, seed, SERIAL)


def test_rows_that_fit_keep_their_weights():
    sample = draw([2, 0, 0.5, 7], 3)
    assert_array_equal(sample.indices, [0, 2, 3])
    assert_array_equal(sample.weights, [2, 0.5, 7])
    assert (sample.total, sample.is_whole, sample.n_source_rows) == (9.5, True, 4)
    assert to_sample_rows(5, sample) == to_source_rows(5, sample) == 5


def test_each_group_gets_its_share_of_the_weight_though_a_few_rows_are_very_heavy(rng):
    groups = np.arange(4000) % 4
    weights = rng.lognormal(size=4000) * (1 + groups)
    weights[[0, 4, 5]] = [3000, 9000, 500]
    shares = []
    for seed in range(200):
        sample = draw(weights, 200, seed)
        assert len(sample.rows) == 200
        assert_array_equal(sample.rows[:, 0], sample.indices)
        shares.append(np.bincount(groups[sample.indices], sample.weights) / sample.weights.sum())
    expected = np.bincount(groups, weights) / weights.sum()
    assert np.mean(shares, axis=0) == pytest.approx(expected, rel=0.03)


def test_the_sample_all_but_surely_holds_what_is_promised_of_a_cluster(rng):
    weights = rng.lognormal(sigma=2, size=5000)
    cluster_size = int(weights[:1000].sum())
    for seed in range(50):
        sample = draw(weights, 300, seed)
        promised = to_sample_rows(cluster_size, sample)
        assert 10 < promised <= sample.weights[sample.indices < 1000].sum()
        assert to_source_rows(promised, sample) == pytest.approx(cluster_size, rel=0.05)


@pytest.mark.parametrize("factor", [2.0**-1000, 2.0**1000])
def test_the_unit_of_weight_does_not_matter(factor, rng):
    weights = rng.lognormal(size=1000)
    sample, scaled = draw(weights, 50), draw(weights * factor, 50)
    assert_array_equal(scaled.indices, sample.indices)
    assert_array_equal(scaled.weights, sample.weights)


@pytest.mark.parametrize("n_values", [1, 64, 10_000])
def test_the_total_is_exact_wherever_blocks_end(n_values, rng, monkeypatch):
    monkeypatch.setattr("cure.space.rows._PIECE_VALUES", n_values)
    weights = rng.lognormal(sigma=10, size=500)
    assert draw(weights, 10).total == math.fsum(weights)


@pytest.mark.parametrize(
    ("weights", "error", "message"),
    [
        ([1, -1], ValueError, "Row 1 has the weight -1"),
        ([1, np.nan], ValueError, "Row 1 has the weight nan"),
        ([np.inf, 1], ValueError, "Row 0 has the weight inf"),
        ([1e308, 1e308], ValueError, "too large for float64"),
        ([[1], [1]], ValueError, r"shape \(2,\)"),
        (["1", "2"], TypeError, "real numbers"),
    ],
)
def test_bad_weights(weights, error, message):
    with pytest.raises(error, match=message):
        draw(weights, 1)
