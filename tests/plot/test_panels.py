import io
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal

import cure
from cure import CURE, plot

X = cure.datasets.make_paper_shapes(3000)[0]


@pytest.fixture(autouse=True)
def without_windows():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def model():
    return CURE(5, shrink=0.3, sample_size=900, prune_size=1, min_cluster_size=150).fit(X)


def places(ax, name="rows"):
    (found,) = (drawn for drawn in ax.collections if drawn.get_gid() == name)
    return np.asarray(found.get_offsets())


def test_each_panel_shows_its_step(model, tmp_path):
    np.save(tmp_path / "rows.npy", X)
    figure = plot.steps(model, tmp_path / "rows.npy")
    figure.savefig(io.BytesIO(), format="png", dpi=20)
    sample, partial, first, second, shrinking, labels = figure.axes
    rows, phases = X[model.sample_indices_], model.outlier_phase_
    assert_array_equal(places(sample), rows)
    assert "300 partial clusters" in partial.get_title("left")
    assert_array_equal(places(first, "removed"), rows[phases == 1])
    assert_array_equal(places(second, "removed"), rows[phases == 2])
    assert_array_equal(places(second), rows[phases == 0])
    members = [rows[(phases == 0) & (model.predict(rows) == label)] for label in range(5)]
    scattered, shrunk = map(np.vstack, zip(*map(cure.representatives, members), strict=True))
    assert_array_equal(places(shrinking, "scattered"), scattered)
    assert_allclose(places(shrinking, "representatives"), shrunk)
    assert {*map(tuple, shrunk)} <= {*map(tuple, model.representatives_)}
    assert_array_equal(places(labels), X)


@pytest.mark.parametrize(
    ("rows", "parameters"),
    [
        (X[:1], {}),
        (X[:200, :1], {"n_clusters": 2}),
        (np.c_[X, X * X][:200], {"metric": "cosine", "mark_outliers": True}),
        (X[:200].round(1), {"distance_threshold": 0.15, "min_cluster_size": 5}),
        (np.r_[[[np.nan, 0]], X[:200]], {"missing": "skip", "metric": "geographic"}),
    ],
)
def test_any_kind_of_fit(rows, parameters):
    model = CURE(**parameters).fit(rows)
    assert len(places(plot.steps(model, rows).axes[0])) == len(model.sample_indices_)


@pytest.mark.parametrize("rows", [X[:100], X[::-1]])
def test_other_data_is_refused(model, rows):
    with pytest.raises(ValueError, match="data that the model was fitted on"):
        plot.steps(model, rows)


def test_an_old_model_is_refused():
    old = CURE.load(Path(__file__).parents[1] / "model/saved/format-2-threshold.npz")
    with pytest.raises(ValueError, match="no outlier phases"):
        plot.steps(old, X)
