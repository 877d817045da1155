from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import leaves_list

import cure
from cure import CURE, plot


def ticks(ax):
    return [int(tick.get_text().replace(",", "")) for tick in ax.get_xticklabels()]


def numbers(ax):
    return [text for text in ax.texts if text.get_bbox_patch()]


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


def unequal_blobs(rng, sizes):
    y = rng.permutation(np.repeat(range(len(sizes)), sizes))
    return rng.normal(size=(len(y), 2)) + 30 * np.column_stack([y % 5, y // 5])


@pytest.mark.parametrize("shrink", ["auto", 0.3])
@pytest.mark.parametrize("sizes", [[300, 200, 100], [10, 10], [40] * 25])
def test_a_model_has_the_colours_of_its_scatter_plot(rng, ax, sizes, shrink):
    X = unequal_blobs(rng, sizes)
    model = CURE(len(sizes), shrink=shrink).fit(X)
    assert plot.dendrogram(model, ax) is ax
    scatter = plot.clusters(model, X, Figure().add_subplot(), columns=[1])
    (rows,) = (drawn for drawn in scatter.collections if drawn.get_gid() == "rows")
    expected = {
        (str(i), tuple(c)) for i, c in zip(model.labels_, rows.get_facecolors(), strict=True)
    }
    assert {(t.get_text(), t.get_bbox_patch().get_edgecolor()) for t in numbers(ax)} == expected
    assert len(numbers(ax)) == len(sizes)


@pytest.mark.parametrize(
    "options", [{}, {"n_clusters": 4, "shrink": 0.3}, {"distance_threshold": 9}]
)
def test_the_dashed_line_crosses_a_stem_for_each_cluster(rng, ax, options):
    model = CURE(**options).fit(unequal_blobs(rng, [300, 200, 100, 100]))
    plot.dendrogram(model, ax)
    (cut,) = (line.get_ydata()[0] for line in ax.lines if line.get_gid() == "cut")
    assert 1 + sum(link[1, 1] > cut for link in ax.collections[0].get_segments()) == 4


def test_a_small_cluster_is_no_side_branch(rng, ax):
    model = CURE(2, shrink=0.3, min_cluster_size=1, prune_size=0)
    plot.dendrogram(model.fit(unequal_blobs(rng, [4000, 8])), ax)
    assert sorted(text.get_text() for text in numbers(ax)) == ["0", "1"]


@pytest.mark.parametrize("n_rows", [1, 2, 300])
def test_one_cluster_has_no_cut(rng, ax, n_rows):
    plot.dendrogram(CURE(1).fit(rng.normal(size=(n_rows, 2))), ax)
    assert ax.get_title("left").startswith("1 cluster in")
    assert "cut" not in [line.get_gid() for line in ax.lines]


def test_names_are_plain_text_in_the_order_of_the_tree(rng, ax):
    Z, names = cure.linkage(rng.random((70, 2))), [rf"$\no{i}$" for i in range(70)]
    plot.dendrogram(Z, ax, labels=pd.Series(names, index=range(100, 170)))
    assert [t.get_text() for t in ax.get_xticklabels()] == [names[i] for i in leaves_list(Z)]


def test_names_of_the_data_follow_the_sample(rng, ax):
    X = unequal_blobs(rng, [500, 500])
    plot.dendrogram(CURE(2, sample_size=200).fit(X), ax, labels=np.where(X[:, 0] > 15, "b", "a"))
    names = [tick.get_text()[0] for tick in ax.get_xticklabels()]
    assert len(list(groupby(names))) == 2


def test_too_few_names_are_refused(rng, ax):
    with pytest.raises(ValueError, match="a name for each row"):
        plot.dendrogram(cure.linkage(rng.random((5, 2))), ax, labels="abc")


def test_an_unfitted_model_is_refused(ax):
    with pytest.raises(TypeError, match="fitted CURE"):
        plot.dendrogram(CURE(), ax)


def test_a_model_saved_without_its_tree_is_refused(ax):
    model = CURE.load(Path(__file__).parents[1] / "model/saved/format-1-minkowski.npz")
    with pytest.raises(ValueError, match="with no tree"):
        plot.dendrogram(model, ax)


def test_many_small_groups_do_not_crowd_out_a_cluster(rng, ax):
    X = unequal_blobs(rng, [500, 400, 300] + [2] * 100)
    plot.dendrogram(CURE(distance_threshold=9, min_cluster_size=10).fit(X), ax)
    assert sorted(text.get_text() for text in numbers(ax)) == ["0", "1", "2"]


def test_branches_of_outliers_above_the_cut_hide_no_cluster(rng, ax):
    X = np.vstack([unequal_blobs(rng, [100, 100, 100]), rng.normal(900, 1, (60, 2))])
    plot.dendrogram(CURE(3, shrink=0.3, prune_size=0, min_cluster_size=80).fit(X), ax)
    assert sorted(text.get_text() for text in numbers(ax)) == ["0", "1", "2"]
