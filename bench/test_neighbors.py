"""Neighbour lists from partitions beside exact ones."""

import sys
from functools import partial

import numpy as np
import pytest
from inputs import blobs, embeddings
from measuring import best_time, measure_peak_bytes

from cure.space.neighbors import list_neighbors
from cure.space.partitioned import list_near_neighbors
from cure.support.execution import Execution

LENGTH = 16


def near_lists(X, n_threads=2):
    return list_near_neighbors(X, LENGTH, 2, Execution(n_threads))


def rows_in(n_rows, n_features):
    return blobs(n_rows, 2) if n_features == 2 else embeddings(n_rows, n_features)


@pytest.mark.parametrize("n_features", [50, 384])
def test_beside_exact_lists(race, report, n_features):
    X = rows_in(100_000, n_features)
    work, exact = (
        f"lists, 100,000 x {n_features}",
        partial(list_neighbors, X, LENGTH, 2, Execution(2)),
    )
    race(work, partial(near_lists, X), "exact lists", exact, must=3)
    found = np.mean(near_lists(X).gaps <= exact().gaps[:, -1:])
    report(f"{work}, true neighbours found", f"{found:.0%}", "", "", "", "", "")


@pytest.mark.parametrize("n_features", [2, 50, 384])
def test_growth(report, n_features):
    X = rows_in(1_000_000, n_features)
    small, large = best_time(near_lists, X[:100_000]), best_time(near_lists, X)
    work, ratio = f"lists, 1,000,000 x {n_features}", f"{large / small:.3g} times as long"
    report(
        work, f"{large:.3g} s", "a tenth of the rows", f"{small:.3g} s", ratio, "at most 15", "12"
    )
    assert large <= 15 * small


@pytest.mark.parametrize("n_features", [2, 50, 384])
def test_two_threads(race, n_features):
    call = partial(near_lists, rows_in(200_000, n_features))
    work = f"lists, 200,000 x {n_features}, two threads"
    race(work, partial(call, 2), "one thread", partial(call, 1), must=1.5, aim=1.9)


@pytest.mark.skipif(sys.platform != "linux", reason="Reads the peak from /proc.")
def test_memory(report):
    call = partial(list_near_neighbors, length=LENGTH, p=2, execution=Execution(2))
    per_row = measure_peak_bytes(call, rows_in(300_000, 384)) / 300_000
    report("memory of lists, 300,000 x 384", f"{per_row:.0f} bytes a row", "", "", "", "400", "")
    assert per_row <= 400
