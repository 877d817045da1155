import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import cure
from cure import CURE
from cure.io import files
from cure.sample.reservoir import sample_indices

N_ROWS, SAMPLE_SIZE = 20_000, 100
SAMPLED = sample_indices(N_ROWS, SAMPLE_SIZE, 0)
UNSAMPLED = np.setdiff1d(np.arange(N_ROWS), SAMPLED)
BAD_VALUES = [
    ("euclidean", np.nan, "contains NaN"),
    ("chebyshev", np.nan, "contains NaN"),
    ("manhattan", np.inf, "contains infinity"),
    ("euclidean", np.ma.masked, "contains NaN or a masked value"),
    ("cosine", 0, "is a zero vector"),
    ("haversine", 45, "has latitude 45"),
]


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr("cure.space.rows._PIECE_VALUES", 1000)


def sampled(n_clusters, **parameters):
    return CURE(n_clusters, sample_size=SAMPLE_SIZE, **parameters)


@pytest.mark.parametrize("n_jobs", [1, 4])
@pytest.mark.parametrize(("metric", "value", "fault"), BAD_VALUES)
@pytest.mark.parametrize(
    "bad_rows",
    [
        [UNSAMPLED[0]],
        [UNSAMPLED[-1]],
        [SAMPLED[50]],
        [UNSAMPLED[3000], SAMPLED[50]],
        UNSAMPLED[7000:],
    ],
    ids=["first", "last", "sampled", "before a sampled one", "many"],
)
def test_the_first_bad_row_is_named(rng, bad_rows, metric, value, fault, n_jobs):
    X = np.ma.masked_array(rng.random((N_ROWS, 2)))
    model = sampled(2, shrink=0.3, metric=metric, n_jobs=n_jobs).fit(X)
    X[bad_rows] = value
    for call in (model.fit, model.predict, lambda X: cure.linkage(X, metric=metric)):
        with pytest.raises(ValueError, match=f"^Row {bad_rows[0]} {fault}"):
            call(X)


@pytest.mark.parametrize("n_clusters", [2, 4])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_rare_rows_that_the_sample_missed_are_found(n_clusters, metric):
    X, rare = np.ones((N_ROWS, 2)), UNSAMPLED[[5, 9000, -1]]
    X[rare, 0] = [2, 3, 4]
    X[UNSAMPLED[6]] = X[rare[0]]
    model = sampled(n_clusters, metric=metric).fit(X)
    assert set(model.labels_) == set(range(n_clusters))
    assert len(model.sample_indices_) == SAMPLE_SIZE
    assert (np.diff(model.sample_indices_) > 0).all()
    assert_array_equal(np.setdiff1d(model.sample_indices_, SAMPLED), rare[: n_clusters - 1])


def test_a_sample_of_k_rows_becomes_k_distinct_ones():
    X = np.zeros((N_ROWS, 1))
    X[-4:, 0] = [1, 2, 3, 4]
    assert_array_equal(X[CURE(5, sample_size=5).fit(X).sample_indices_, 0], range(5))


def test_a_bad_row_is_named_during_the_search_for_rare_ones():
    X = np.ones((N_ROWS, 2))
    X[UNSAMPLED[9000]] = np.nan
    with pytest.raises(ValueError, match=f"Row {UNSAMPLED[9000]} contains NaN"):
        sampled(2).fit(X)


@pytest.mark.parametrize("sample_size", [SAMPLE_SIZE, None, "auto"])
def test_too_few_distinct_rows_gives_both_numbers(sample_size):
    X = np.zeros((N_ROWS, 2))
    X[::2], X[UNSAMPLED[[5, -1]], 0] = -0.0, [1, 2]
    with pytest.raises(ValueError, match="n_clusters=4 is more than the 3 distinct rows"):
        CURE(4, sample_size=sample_size).fit(X)


def test_rows_in_one_direction_are_one_to_cosine():
    with pytest.raises(ValueError, match="n_clusters=3 is more than the 2 distinct rows"):
        CURE(3, metric="cosine").fit([[1, 2], [2, 4], [4, 8], [0, 3]])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_clusters": 11}, "n_clusters=11 is more than n_samples=10"),
        ({"n_clusters": 6, "sample_size": 5}, "n_clusters=6 is more than sample_size=5"),
        ({"sample_size": 11}, "sample_size=11 is more than the 10 rows"),
        ({"n_partitions": 11}, "n_partitions=11 is more than the 10 distinct rows"),
    ],
)
def test_a_size_that_cannot_be_met_is_an_error(parameters, message):
    with pytest.raises(ValueError, match=message):
        CURE(**parameters).fit(np.eye(10))


@pytest.mark.parametrize("n_clusters", [1, 2])
def test_a_minimum_beyond_the_data_is_an_error_though_the_sample_meets_it(n_clusters):
    X, largest = np.arange(N_ROWS)[:, None] % 2, N_ROWS // n_clusters
    assert sampled(n_clusters, min_cluster_size=largest).fit(X).min_cluster_size_ == largest
    with pytest.raises(ValueError, match=f"large enough for min_cluster_size={largest + 1}"):
        sampled(n_clusters, min_cluster_size=largest + 1).fit(X)


def test_min_cluster_size_raises_only_an_automatic_sample_size(rng):
    X = rng.integers(10, size=(200_000, 2)).astype(float)
    X[-200:] += 1000
    model = CURE(2, shrink=0.3, prune_size=0, min_cluster_size=200).fit(X)
    assert len(model.sample_indices_) >= cure.chernoff_sample_size(len(X), 200, fraction=0.05)
    assert_array_equal(model.labels_, X[:, 0] >= 1000)
    assert len(model.set_params(sample_size=500).fit(X).sample_indices_) == 500


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({"n_clusters": 2, "sample_size": None}, "all 200,000"),
        ({"n_clusters": None, "distance_threshold": 1}, "all 200,000"),
        ({"n_clusters": 2, "sample_size": 150_000}, "150,000"),
        ({"n_clusters": 2, "sample_size": 0.5}, "100,000"),
    ],
)
def test_all_rows_are_not_loaded_if_they_would_not_fit(options, rows, rng, tmp_path, monkeypatch):
    np.save(path := tmp_path / "a.npy", X := rng.random((200_000, 2)))
    monkeypatch.setattr("cure.sample.memory.measure_free_memory", lambda _: 2 * X.nbytes)
    assert len(CURE(**options | {"sample_size": 100}).fit(path).labels_) == len(X)
    monkeypatch.delattr("cure.sample.source.Source.sample")
    for data in (path, np.load(path, "r"), da.from_array(X)):
        with pytest.raises(ValueError, match=rf"Clustering {rows} rows .* memory.* sample_size"):
            CURE(**options).fit(data)


def plain_rows(rng, draw="uniform", n_features=2):
    return getattr(rng, draw)(size=(120_000, n_features)) + 20 * (np.arange(120_000) % 3)[:, None]


def with_a_small_cluster(rng):
    return np.vstack([plain_rows(rng), rng.normal((0, 80), 0.3, (50, 2))])


@pytest.mark.parametrize(("draw", "n_features"), [("uniform", 2), ("normal", 8), ("normal", 2)])
def test_the_sample_of_plain_data_stops_at_10_000_rows(rng, draw, n_features):
    model = CURE().fit(plain_rows(rng, draw, n_features))
    assert len(model.sample_indices_) == 10_000
    assert np.bincount(model.labels_).tolist() == [40_000] * 3


def test_the_sample_grows_for_a_small_cluster(rng):
    model = CURE().fit(with_a_small_cluster(rng))
    assert len(model.sample_indices_) == 100_000
    assert np.bincount(model.labels_).tolist() == [40_000] * 3 + [50]


@pytest.mark.parametrize("n_clusters", ["auto", 400])
def test_the_sample_grows_for_many_clusters(rng, n_clusters):
    centers = 30 * np.indices((20, 20)).reshape(2, -1).T
    model = CURE(n_clusters).fit(centers.repeat(150, axis=0) + rng.normal(size=(60_000, 2)))
    assert len(model.sample_indices_) == 60_000
    assert np.bincount(model.labels_).tolist() == [150] * 400


@pytest.mark.parametrize("make_rows", [plain_rows, with_a_small_cluster])
def test_every_container_gives_the_same_sample(rng, tmp_path, make_rows):
    expected = CURE().fit(X := make_rows(rng))
    np.save(tmp_path / "a.npy", X)
    pd.DataFrame(X, columns=["x", "y"]).to_csv(tmp_path / "a.csv", index=False)
    for data in (tmp_path / "a.npy", tmp_path / "a.csv", da.from_array(X, chunks=(25_000, 2))):
        model = CURE().fit(data)
        assert_array_equal(model.sample_indices_, expected.sample_indices_)
        assert_array_equal(model.labels_, expected.labels_)


@pytest.mark.parametrize("make_rows", [plain_rows, with_a_small_cluster])
def test_a_file_is_read_twice_whether_or_not_the_sample_grows(
    rng, tmp_path, monkeypatch, make_rows
):
    X = make_rows(rng)
    pd.DataFrame(X, columns=["x", "y"]).to_csv(path := tmp_path / "a.csv", index=False)
    passes, read_blocks = [], files.read_blocks
    monkeypatch.setattr(
        files, "read_blocks", lambda *a, **k: passes.append(a) or read_blocks(*a, **k)
    )
    assert len(CURE().fit_predict(path)) == len(X)
    assert len(passes) == 2


@pytest.mark.parametrize(("n_features", "size"), [(2, 3200), (4, 1600), (40, 1000)])
def test_wide_rows_get_a_smaller_sample(rng, monkeypatch, n_features, size):
    monkeypatch.setattr("cure.sample.draw._MOST_SAMPLE_VALUES", 6400)
    assert len(CURE(2).fit(rng.random((4000, n_features))).sample_indices_) == size
