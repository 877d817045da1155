import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from cure import CURE, datasets, plot


def blobs(rng, centers, n_rows=600, spread=1):
    centers = np.array(centers, float)
    return centers[np.arange(n_rows) % len(centers)] + rng.normal(0, spread, (n_rows, 1))


def layer(ax, name):
    (found,) = (drawn for drawn in ax.collections if name in (drawn.get_gid(), drawn.get_label()))
    return found


def places(ax, name="rows"):
    return np.asarray(layer(ax, name).get_offsets())


def test_rows_are_drawn_in_one_colour_a_cluster(rng, ax):
    X = blobs(rng, [[0, 0], [30, 0], [0, 30]])
    model = CURE(3, shrink=0.3).fit(X)
    assert plot.clusters(model, X, ax) is ax
    np.testing.assert_array_equal(places(ax), X)
    colors = layer(ax, "rows").get_facecolors()
    assert len(np.unique(colors, axis=0)) == 3
    assert len(np.unique(np.column_stack([colors, model.labels_]), axis=0)) == 3
    assert {*map(tuple, places(ax, "representatives"))} == {*map(tuple, model.representatives_)}
    assert [text.get_text() for text in ax.texts] == ["0", "1", "2"]
    np.testing.assert_array_equal(model.predict([t.get_position() for t in ax.texts]), [0, 1, 2])


def test_outliers_are_drawn_apart(rng, ax):
    X = blobs(rng, [[0, 0], [30, 0]])
    model = CURE(2, shrink=0.3, mark_outliers=True).fit(X)
    X = np.vstack([X, [[500, 500]]])
    plot.clusters(model, X, ax)
    np.testing.assert_array_equal(places(ax, "outliers"), X[model.predict(X) < 0])
    assert [500, 500] in places(ax, "outliers").tolist()
    assert "outliers" in [text.get_text() for text in ax.get_legend().get_texts()]


def test_nothing_but_outliers(rng, ax):
    X = blobs(rng, [[0, 0], [30, 0]])
    plot.clusters(CURE(2, shrink=0.3, mark_outliers=True).fit(X), X + 1000, ax)
    assert (len(places(ax)), len(places(ax, "outliers"))) == (0, 600)


def test_large_sorted_data_is_thinned_evenly(rng, ax):
    X = rng.normal(size=(200_000, 2))
    X[150_000:] += 50
    plot.clusters(CURE(2, shrink=0.3, sample_size=500).fit(X), X, ax)
    assert len(places(ax)) == 30_000
    assert (places(ax)[:, 0] > 25).mean() == pytest.approx(0.25, abs=0.01)
    assert ax.get_title("left") == "2 clusters, 30,000 of 200,000 rows"


def test_a_bad_row_keeps_its_number_after_thinning(rng, ax):
    X = rng.normal(size=(100_000, 2))
    model = CURE(2, shrink=0.3).fit(X[:100])
    X[90_000:] = np.nan
    with pytest.raises(ValueError, match=r"Row 900\d\d contains NaN"):
        plot.clusters(model, X, ax)


def test_one_column_runs_along_x(rng, ax):
    X = blobs(rng, [[0], [30]])
    plot.clusters(CURE(2, shrink=0.3).fit(X), X, ax)
    np.testing.assert_array_equal(places(ax)[:, :1], X)
    assert len(ax.get_yticks()) == 0


@pytest.mark.parametrize("factor", [1, 1e200, 1e-200])
def test_a_plane_in_many_dimensions_keeps_its_distances(rng, ax, factor):
    flat = rng.normal(size=(200, 2))
    X = (flat @ np.linalg.qr(rng.normal(size=(9, 2))).Q.T + 5) * factor
    plot.clusters(CURE(2, shrink=0.3).fit(X), X, ax)
    drawn = places(ax) / factor
    np.testing.assert_allclose(np.hypot(*(drawn - drawn[0]).T), np.hypot(*(flat - flat[0]).T))


@pytest.mark.parametrize("n_features", [1, 2, 3])
def test_one_row(ax, n_features):
    X = np.ones((1, n_features))
    plot.clusters(CURE(1).fit(X), X, ax)
    assert ax.get_title("left") == "1 cluster, 1 row"


def test_cosine_rows_lie_on_the_circle_with_their_representatives(rng, ax):
    X = blobs(rng, [[30, 0], [0, 30]]) * rng.uniform(1, 1000, (600, 1))
    plot.clusters(CURE(2, shrink=0.3, metric="cosine").fit(X), X, ax)
    for name in ("rows", "representatives"):
        np.testing.assert_allclose(np.hypot(*places(ax, name).T), 1)


def test_a_map_does_not_cut_a_cluster_on_the_date_line(rng, ax):
    degrees = blobs(rng, [[-17, 180], [-40, 160]])
    X = np.radians((degrees + 180) % 360 - 180)
    plot.clusters(CURE(2, shrink=0.3, metric="haversine").fit(X), X, ax)
    np.testing.assert_allclose(places(ax), degrees[:, ::-1])
    assert np.ptp(places(ax, "representatives")[:, 0]) < 30


@pytest.mark.parametrize("side", [10, 32])
def test_neighbouring_clusters_differ_in_colour(rng, ax, side):
    centers = np.indices((side, side)).reshape(2, -1).T
    X = blobs(rng, centers, 5 * len(centers), spread=0.01)
    model = CURE(side**2, shrink=0.3, prune_size=0, min_cluster_size=1).fit(X)
    plot.clusters(model, X, ax)
    colors = layer(ax, "rows").get_facecolors()[: side**2].reshape(side, side, 4)
    assert np.diff(colors, axis=0).any(axis=2).all()
    assert np.diff(colors, axis=1).any(axis=2).all()
    assert len(ax.texts) <= 100
    assert len(places(ax, "representatives")) <= 3000


def test_column_names_are_plain_text_and_matched_by_name(rng, ax):
    frame = pd.DataFrame(blobs(rng, [[0, 0], [30, 9]]), columns=["$a_$", r"$\price$"])
    plot.clusters(CURE(2, shrink=0.3).fit(frame), frame.iloc[:, ::-1], ax)
    assert [ax.get_xlabel(), ax.get_ylabel()] == list(frame.columns)
    np.testing.assert_array_equal(places(ax), frame)


def test_an_unfitted_model_is_refused(ax):
    with pytest.raises(TypeError, match="fitted CURE"):
        plot.clusters(CURE(), [[0, 0]], ax)


def test_a_loaded_model_draws_a_file_without_scikit_learn(rng, tmp_path):
    X = blobs(rng, [[0, 0], [30, 0]])
    np.save(tmp_path / "rows.npy", X)
    CURE(2, shrink=0.3).fit(X).save(tmp_path / "model.npz")
    script = """
import sys, matplotlib
matplotlib.use("agg")
from cure import plot
from cure.model import storage
print(plot.clusters(storage.load_model("model.npz"), "rows.npy").get_title("left"))
print("sklearn" in sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.splitlines() == ["2 clusters, 600 rows", "False"]


def test_the_legend_gives_each_cluster_its_colour(rng, ax):
    X = blobs(rng, [[0, 0], [0, 0], [0, 0], [30, 0]])
    plot.clusters(CURE(2, shrink=0.3).fit(X), X, ax)
    legend, colors = ax.get_legend(), layer(ax, "rows").get_facecolors()
    assert [text.get_text() for text in legend.get_texts()[:2]] == ["cluster 0", "cluster 1"]
    keys = [key.get_facecolor()[0] for key in legend.legend_handles[:2]]
    np.testing.assert_array_equal(keys, colors[2:4])


@pytest.mark.parametrize("columns", [["c", "a"], (2, 0), [-1, "a"], np.array([2, 0])])
def test_columns_are_chosen_by_name_or_position(rng, ax, columns):
    frame = pd.DataFrame(rng.normal(size=(2000, 3)) * [1, 2, 5**0.5], columns=list("abc"))
    plot.clusters(CURE(2, shrink=0.3).fit(frame), frame, ax, columns=columns)
    np.testing.assert_array_equal(places(ax), frame[["c", "a"]])
    assert [ax.get_xlabel(), ax.get_ylabel()] == ["c", "a"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [(["x", 0], "No column 'x'"), ([0, 3], "under 3"), ([0, 1, 2], "one or two"), ([], "not 0")],
)
def test_a_wrong_choice_of_columns_is_refused(rng, ax, columns, message):
    X = rng.normal(size=(50, 3))
    with pytest.raises(ValueError, match=message):
        plot.clusters(CURE(2, shrink=0.3).fit(X), X, ax, columns=columns)


def test_a_scaled_model_projects_the_scaled_columns(ax):
    X = load_wine().data
    plot.clusters(CURE(3, scale="standard").fit(X), X, ax)
    pca = PCA(2)
    np.testing.assert_allclose(abs(places(ax)), abs(pca.fit_transform(scale(X))), rtol=0.01)
    assert ax.get_xlabel() == f"principal component 1 ({pca.explained_variance_ratio_[0]:.0%})"


def test_skipped_rows_are_left_out(rng, ax):
    X = blobs(rng, [[0, 0, 0], [30, 0, 0]])
    X[:100, 1] = np.nan
    model = CURE(2, missing="skip").fit(X)
    plot.clusters(model, X, ax)
    assert len(places(ax)) == 500
    assert "outliers" not in ax.get_legend_handles_labels()[1]
    assert "500 of 600 rows" in ax.get_title("left")
    with pytest.raises(ValueError, match="every row has a missing cell"):
        plot.clusters(model, X[:100], ax)


@pytest.mark.parametrize(
    "longitudes", [[170, -170], [-120, -70], [240, 290], [-170, -90, 0, 100, 170], [-170, -100]]
)
def test_longitudes_read_within_180_degrees(rng, ax, longitudes):
    X = blobs(rng, [[10 * i, longitude] for i, longitude in enumerate(longitudes)])
    plot.clusters(CURE(2, shrink=0.3, metric="geographic").fit(X), X, ax)
    read = ax.xaxis.get_major_formatter()
    shown = [float(read(x).replace("\N{MINUS SIGN}", "-")) for x in places(ax)[:, 0]]
    np.testing.assert_allclose(shown, (X[:, 1] + 180) % 360 - 180, atol=1e-6)


def test_a_threshold_shows_small_groups_as_outliers_and_no_representatives(rng, ax):
    X = np.vstack([blobs(rng, [[0, 0], [30, 0]]), [[90, 90], [90, 91]]])
    plot.clusters(CURE(distance_threshold=5, min_cluster_size=3).fit(X), X, ax)
    np.testing.assert_array_equal(places(ax, "outliers"), X[-2:])
    assert "representatives" not in ax.get_legend_handles_labels()[1]


def test_added_rows_have_their_own_marker(rng, ax):
    X = blobs(rng, [[0, 0], [30, 0]])
    model = CURE(2, shrink=0.3).fit(X)._model
    predictor = replace(model.predictor, labeler=replace(model.predictor.labeler, n_added=3))
    plot.clusters(replace(model, predictor=predictor), X, ax)
    added, own = places(ax, "added rows"), places(ax, "representatives")
    assert {*map(tuple, added)} == {*map(tuple, model.representatives[:3])}
    assert {*map(tuple, own)} == {*map(tuple, model.representatives[3:])}
    assert "added rows" in [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_papers_representatives_are_told_from_the_added_rows(ax):
    X, _ = datasets.make_rings(1000)
    plot.clusters(CURE(3, shrink=0.3, prune_size=0, min_cluster_size=20).fit(X), X, ax)
    assert len(places(ax, "representatives")) == 30
    assert {*map(tuple, places(ax, "added rows"))} <= {*map(tuple, X)}
