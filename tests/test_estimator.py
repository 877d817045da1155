import pickle
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import cure
from cure import CURE, _core
from cure.datasets import make_paper_shapes

EXACT = {"sample_size": None, "prune_size": 0, "min_cluster_size": 1}
METRICS = [
    {"metric": "euclidean"},
    {"metric": "manhattan"},
    {"metric": "chebyshev"},
    {"metric": "minkowski", "p": 3},
    {"metric": "cosine"},
    {"metric": "haversine"},
]
VARIANTS = [
    {},
    {"shrink": 0.3, "prune_size": 1, "min_cluster_size": 0.05},
    {"shrink": 1, "scatter_from": "representatives"},
    {"n_partitions": 3},
    {"mark_outliers": True},
    {"n_clusters": "auto"},
    {"n_clusters": "auto", "shrink": 0.3},
    {"scale": "standard", "prune_size": 1, "min_cluster_size": 0.02},
    {"n_clusters": None, "distance_threshold": 0.1},
    *METRICS[1:],
]


@pytest.fixture(scope="module")
def shapes():
    """Enough rows for threads and for labelling's grid, and in range for every metric."""
    return make_paper_shapes(20_000)[0] / 2


@pytest.fixture
def blobs(rng):
    y = rng.permutation(np.repeat([0, 1, 2], [150, 100, 50]))
    return 30 * np.eye(3)[y] + rng.normal(size=(300, 3)), y


def sampled(**parameters):
    return CURE(**{"n_clusters": 5, "sample_size": 600} | parameters)


def assert_same_fit(model, expected):
    assert vars(model).keys() == vars(expected).keys()
    assert_array_equal(model.linkage_, expected.linkage_, strict=True)
    for name in vars(expected):
        if name.endswith("_"):
            assert_array_equal(getattr(model, name), getattr(expected, name), name, strict=True)


def run_python(script):
    return subprocess.check_output([sys.executable, "-P", "-c", script], text=True).strip()


@parametrize_with_checks([CURE(), CURE(2, scale="standard"), CURE(2, shrink=0.3, missing="skip")])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_attributes(blobs):
    X, y = blobs
    model = CURE(3, shrink=0.25, **EXACT).fit(X)
    assert_array_equal(model.labels_, y.astype(np.int32), strict=True)
    assert (model.n_clusters_, model.n_features_in_) == (3, 3)
    assert (model.shrink_, model.prune_size_, model.min_cluster_size_) == (0.25, 0, 1)
    assert_array_equal(model.sample_indices_, np.arange(300, dtype=np.int64), strict=True)
    assert_allclose(model.cluster_centers_, [X[y == label].mean(axis=0) for label in range(3)])
    assert_array_equal(model.predict(model.representatives_), model.representative_labels_)


def test_the_defaults_find_clear_blobs(blobs):
    X, y = blobs
    assert_array_equal(CURE(3).fit_predict(X), y)


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_threads_and_blocks_do_not_change_the_result(shapes, variant, monkeypatch):
    expected = sampled(n_jobs=1, **variant).fit(shapes)
    monkeypatch.setattr("cure.support.execution._VALUES_PER_THREAD", 64)
    assert_same_fit(sampled(n_jobs=3, **variant).fit(shapes), expected)
    monkeypatch.setattr("cure.space.rows._PIECE_VALUES", 999)
    assert_same_fit(sampled(n_jobs=None, **variant).fit(shapes), expected)


@pytest.mark.parametrize("variant", [{}, {"metric": "manhattan", "mark_outliers": True}], ids=str)
def test_the_instruction_set_does_not_change_the_result(shapes, variant, vector_path):
    model = sampled(**variant).fit(shapes)
    _core.use_vector_path("portable")
    assert_same_fit(model, sampled(**variant).fit(shapes))


def test_the_sample_depends_only_on_the_seed_and_the_sizes(shapes, rng):
    indices = sampled(shrink=0.3).fit(shapes).sample_indices_
    other = CURE(2, shrink=1, sample_size=600, metric="cosine", n_partitions=2)
    assert_array_equal(other.fit(rng.random((len(shapes), 4))).sample_indices_, indices)
    assert set(sampled(shrink=0.3, random_state=1).fit(shapes).sample_indices_) != set(indices)


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_predict_equals_labels_and_every_label_is_used(shapes, variant):
    model = sampled(**variant).fit(shapes)
    assert_array_equal(model.predict(shapes), model.labels_, strict=True)
    in_small_blocks = [model.predict(block) for block in np.array_split(shapes, 20)]
    assert_array_equal(np.concatenate(in_small_blocks), model.labels_)
    assert model.n_clusters in (None, "auto", model.n_clusters_)
    first = -1 if model.mark_outliers else 0
    assert_array_equal(np.unique(model.labels_), np.arange(first, model.n_clusters_))


@pytest.mark.parametrize("mark_outliers", [False, True])
@pytest.mark.parametrize("n_rows", [1, 2, 3, 7, 12])
def test_tiny_data_gives_every_k(rng, n_rows, mark_outliers):
    X = rng.random((n_rows, 2))
    for k in range(1, n_rows + 1):
        labels = CURE(k, mark_outliers=mark_outliers).fit_predict(X)
        assert set(labels) - {-1} == set(range(k))


@pytest.mark.parametrize("shrink", [0, 0.3, 1])
@pytest.mark.parametrize("metric", METRICS, ids=str)
def test_without_sampling_or_outliers_the_labels_are_a_cut(shapes, metric, shrink):
    with_ties = np.round(shapes[:400], 1) + 0.05
    for X in (shapes[:400], with_ties):
        Z = cure.linkage(X, shrink=shrink, **metric)
        for k in (1, 2, 7, 40):
            labels = CURE(k, shrink=shrink, **metric, **EXACT).fit_predict(X)
            assert_array_equal(labels, cure.cut(Z, k))


def test_in_a_pipeline(blobs):
    X, y = blobs
    steps = make_pipeline(StandardScaler(), CURE(3)).set_output(transform="pandas")
    assert_array_equal(steps.fit_predict(X * [1, 1e3, 1e6]), y)
    assert_array_equal(steps.predict(X * [1, 1e3, 1e6]), y)


def test_a_clone_has_the_parameters_and_no_fit(blobs):
    model = CURE(3, shrink=0.2, metric="minkowski", p=3).fit(blobs[0])
    assert clone(model).get_params() == model.get_params()
    assert repr(clone(model)) == "CURE(metric='minkowski', n_clusters=3, p=3, shrink=0.2)"
    with pytest.raises(NotFittedError):
        clone(model).predict(blobs[0])


def test_grid_search_in_other_processes(blobs):
    search = GridSearchCV(
        CURE(shrink=0.3, **EXACT),
        {"n_clusters": [2, 3, 9]},
        scoring="adjusted_rand_score",
        cv=2,
        n_jobs=2,
        error_score="raise",
    )
    with joblib.parallel_config("loky", idle_worker_timeout=1):
        search.fit(*blobs)
    assert (search.best_params_, search.best_score_) == ({"n_clusters": 3}, 1)
    assert adjusted_rand_score(search.predict(blobs[0]), blobs[1]) == 1


@pytest.mark.parametrize("metric", METRICS, ids=str)
def test_pickle_and_joblib(shapes, metric, tmp_path):
    model = sampled(shrink=0.3, mark_outliers=True, **metric).fit(shapes)
    joblib.dump(model, path := tmp_path / "model.joblib")
    for copy in (pickle.loads(pickle.dumps(model)), joblib.load(path), joblib.load(path, "r")):
        assert_same_fit(copy, model)
        assert_array_equal(copy.predict(shapes), model.labels_)


def test_editing_an_attribute_does_not_change_the_model(blobs, tmp_path):
    X, y = blobs
    model = CURE(3).fit(X)
    for name in ("representatives_", "representative_labels_", "cluster_centers_"):
        getattr(model, name)[:] = 0
    model.set_params(metric="cosine").save(tmp_path / "model.npz")
    assert_array_equal(model.predict(X), y)
    assert_array_equal(CURE.load(tmp_path / "model.npz").predict(X), y)


def test_a_failed_fit_leaves_the_earlier_one(blobs):
    X, y = blobs
    model = CURE(3, sample_size=100).fit(X)
    bad = X[:, :2].copy()
    bad[np.setdiff1d(np.arange(300), model.sample_indices_)[0]] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        model.fit(bad)
    assert_same_fit(model, CURE(3, sample_size=100).fit(X))
    assert_array_equal(model.predict(X), y)


@pytest.mark.parametrize("frame_of", [pd.DataFrame, pl.DataFrame], ids=["pandas", "polars"])
def test_columns_are_matched_by_name(blobs, frame_of):
    X, y = blobs
    a, b, c = X.T
    model = CURE(3).fit(frame_of({"a": a, "b": b, "c": c}))
    assert_array_equal(model.feature_names_in_, np.array(["a", "b", "c"], object), strict=True)
    assert_array_equal(model.predict(frame_of({"c": c, "id": ["x"] * 300, "a": a, "b": b})), y)
    assert_array_equal(model.predict(X), y)
    with pytest.raises(ValueError, match=r"\['b'\] are missing"):
        model.predict(frame_of({"a": a, "B": b, "c": c}))
    assert not hasattr(model.fit(X), "feature_names_in_")


def test_names_that_cannot_be_matched(blobs):
    X, y = blobs
    model = CURE(3).fit(pd.DataFrame(X, columns=list("aab")))
    assert_array_equal(model.predict(pd.DataFrame(X, columns=list("aab"))), y)
    assert_array_equal(model.predict(pd.DataFrame(X)), y)
    with pytest.raises(ValueError, match="'a' is repeated"):
        model.predict(pd.DataFrame(X, columns=list("baa")))


def test_a_numbered_column_does_not_stop_matching(blobs):
    X, y = blobs
    frame = pd.DataFrame(X, columns=list("abc"))
    model = CURE(3).fit(frame)
    with pytest.raises(ValueError, match=r"\['c'\] are missing"):
        model.predict(frame.set_axis(["b", "a", 0], axis=1))
    assert_array_equal(model.predict(pd.concat([pd.Series(y), frame.iloc[:, ::-1]], axis=1)), y)


def test_importing_cure_loads_numpy_alone():
    script = """
import sys, numpy
before = set(sys.modules)
import cure
cure.cut(cure.linkage([[0], [1]]), 2)
packages = {name.partition(".")[0] for name in set(sys.modules) - before}
print(*sorted(name for name in packages - sys.stdlib_module_names if "cython" not in name))
"""
    assert set(run_python(script).split()) - {"numpy"} == {"cure"}


def test_every_public_name_loads():
    for name in cure.__all__:
        assert name in dir(cure)
        assert getattr(cure, name).__doc__
    with pytest.raises(AttributeError, match="no attribute 'cluster'"):
        _ = cure.cluster


def test_verbose_shows_bars_and_changes_nothing(shapes, capsys):
    quiet = sampled(shrink=0.3, prune_size=1, min_cluster_size=100, n_partitions=2).fit(shapes)
    assert capsys.readouterr() == ("", "")
    assert_same_fit(clone(quiet).set_params(verbose=True).fit(shapes), quiet)
    out, err = capsys.readouterr()
    assert not out
    assert "labelling: 100%" in err
    assert err.count("\n") >= 2
    assert_array_equal(cure.linkage(shapes[:500], verbose=True), cure.linkage(shapes[:500]))
    assert "merging: 100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("package", "call", "requirement"),
    [
        ("tqdm", "cure.linkage([[0], [1]], verbose=True)", "tqdm"),
        ("matplotlib", "cure.plot", "matplotlib"),
        ("dask", "import cure.io.dask", '"dask[array,dataframe]"'),
    ],
)
def test_a_missing_extra_names_its_install_command(package, call, requirement):
    script = f"""
import sys
sys.modules[{package!r}] = None
import cure
try:
    {call}
except ImportError as error:
    print(error)
"""
    message = run_python(script)
    assert message.endswith(f"needs {package}. Install it with: pip install {requirement}")
