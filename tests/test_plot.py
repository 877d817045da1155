import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

import cure
from cure import CURE, plot


@pytest.fixture
def ax():
    """Axes that must render, and that need no display."""
    figure = Figure(figsize=(4, 3), dpi=40)
    yield figure.add_subplot()
    figure.savefig(io.BytesIO(), format="png")


def blobs(rng, centers, n_rows=600, spread=1):
    centers = np.array(centers, float)
    return centers[np.arange(n_rows) % len(centers)] + rng.normal(0, spread, (n_rows, 1))


def layer(ax, name):
    (found,) = (drawn for drawn in ax.collections if drawn.get_gid() == name)
    return found


def places(ax, name="rows"):
    return np.asarray(layer(ax, name).get_offsets())


def ticks(ax):
    return [int(tick.get_text().replace(",", "")) for tick in ax.get_xticklabels()]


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


def test_given_axes_open_no_window(ax):
    before = pyplot.get_fignums()
    plot.dendrogram(cure.linkage([[0], [1]]), ax)
    assert pyplot.get_fignums() == before


@pytest.mark.parametrize("n_rows", [1, 2, 40])
def test_a_small_tree_is_drawn_whole(rng, ax, n_rows):
    Z = cure.linkage(rng.random((n_rows, 3)))
    assert plot.dendrogram(Z, ax) is ax
    assert sorted(ticks(ax)) == list(range(n_rows))
    assert sorted(link[1, 1] for link in ax.collections[0].get_segments()) == sorted(Z[:, 2])


def test_an_inversion_is_red_and_in_view(ax):
    plot.dendrogram([[0, 1, 1.0, 2], [2, 3, 0.8, 3]], ax)
    assert list(map(tuple, ax.collections[0].get_colors())) == [to_rgba("0.1"), to_rgba("tab:red")]
    assert ax.get_ylim()[1] >= 1


def test_stray_rows_do_not_crowd_out_the_clusters(rng, ax):
    strays = np.column_stack([100 * 3.0 ** np.arange(60), np.zeros(60)])
    X = np.vstack([rng.random((3000, 2)), rng.random((3000, 2)) + 20, strays])
    plot.dendrogram(cure.linkage(X), ax)
    assert len(ticks(ax)) == 40
    assert min(ticks(ax)) >= 30
    assert 20 < ax.get_ylim()[1] < 40
    assert "under 30 are left out" in ax.get_xlabel()


def test_a_chain_of_a_million_rows(ax):
    n = 1_000_000
    steps = np.arange(1, n)
    Z = np.column_stack([np.r_[0, n + steps[:-1] - 1], steps, steps, steps + 1])
    plot.dendrogram(Z, ax)
    assert ticks(ax) == [n - 39] + [1] * 39


def test_a_malformed_tree_is_refused(ax):
    with pytest.raises(ValueError, match="linkage matrix"):
        plot.dendrogram([[0, 5, 1, 2]], ax)
