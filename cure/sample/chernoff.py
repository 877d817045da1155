"""How large a sample must be to show a cluster, by the paper's Chernoff bound."""

import math

from cure.support.validation import check_fraction, check_integer, check_number

DELTA = 0.001  # The accepted chance that a sample holds too few of a cluster's rows.


def chernoff_sample_size(
    n_samples: int, min_cluster_size: int, *, fraction: float, delta: float = DELTA
) -> int:
    """Return how many rows to sample so that every cluster has enough (the paper's Theorem 1).

    Parameters
    ----------
    n_samples : int
        Rows in the data. The result is never more.
    min_cluster_size : int
        Rows in the smallest cluster that matters.
    fraction : float
        The fraction of that cluster's rows that the sample should hold.
    delta : float, default 0.001
        The accepted chance that it holds fewer.
    """
    n_samples = check_integer("n_samples", n_samples, 1)
    size = check_integer("min_cluster_size", min_cluster_size, 1, n_samples)
    wanted = check_number("fraction", fraction, 0, 1) * size
    expected = expected_count_for(wanted, check_fraction("delta", delta))
    return min(n_samples, math.ceil(expected * n_samples / size))


def expected_count_for(count: float, delta: float = DELTA) -> float:
    """Return the mean that a cluster's rows in the sample need, to reach `count` all but surely."""
    log_odds = -math.log(delta)
    return count + log_odds + math.sqrt(log_odds**2 + 2 * count * log_odds)


def sure_count_from(expected: float) -> float:
    """Invert `expected_count_for`."""
    return expected - math.sqrt(-2 * math.log(DELTA) * expected)
