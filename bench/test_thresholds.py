"""Thresholds beside DBSCAN with `min_samples=1`, which gives the same clusters."""

import math
import timeit

import numpy as np
import pytest
from sklearn.cluster import DBSCAN

import cure


def in_a_square(n_rows, rows_within=20):
    """Return even rows, and the distance that holds about so many around each."""
    rows = np.random.default_rng(0).random((n_rows, 2))
    return rows, math.sqrt(rows_within / (math.pi * n_rows))


def race_dbscan(race, work, X, threshold, metric, must, aim):
    ours = cure.CURE(distance_threshold=threshold, metric=metric)
    rival = DBSCAN(threshold, min_samples=1, metric=metric, n_jobs=-1)
    race(work, lambda: ours.fit(X), "DBSCAN", lambda: rival.fit(X), must, aim)
    assert len(set(zip(ours.labels_, rival.labels_, strict=True))) == ours.n_clusters_
    assert rival.labels_.max() + 1 == ours.n_clusters_


def test_in_the_plane(race):
    X, threshold = in_a_square(1_000_000)
    race_dbscan(race, "threshold, 1,000,000 x 2", X, threshold, "euclidean", must=10, aim=30)


def test_text_embeddings(race, real_sets):
    X, _ = real_sets["text_stackoverflow"]
    race_dbscan(race, "cosine threshold, 4,000 x 384 text", X, 0.3, "cosine", must=1, aim=2)


@pytest.mark.parametrize("rows_within", [20, 20_000])
def test_growth(report, rows_within):
    def seconds(n_rows):
        X, threshold = in_a_square(n_rows, rows_within)
        model = cure.CURE(distance_threshold=threshold)
        return min(timeit.repeat(lambda: model.fit(X), number=1, repeat=5))

    small, large = seconds(100_000), seconds(1_000_000)
    work = f"threshold, 1,000,000 x 2, {rows_within:,} rows within it"
    ratio = f"{large / small:.3g} times as long"
    report(work, f"{large:.3g} s", "a tenth of the rows", f"{small:.3g} s", ratio, "at most 15", "")
    assert large <= 15 * small
