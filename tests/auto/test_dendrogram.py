"""The default fit's `linkage_`, which must agree with its labels and suit SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.cluster import hierarchy
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score

import cure
from cure import CURE
from cure.datasets import make_paper_shapes

SHAPES = make_paper_shapes(3000)[0]
DATA = {
    "shapes": SHAPES,
    "repeats": SHAPES.round(1),
    "digits": load_digits().data,
    "overlapping": make_blobs(1000, 100, centers=3.5 * np.eye(5, 100), random_state=0)[0],
}
OPTIONS = [{}, {"sample_size": 900}, {"prune_size": 1}, {"min_cluster_size": 20}]


def assert_tree_fits(model):
    Z, labels = model.linkage_, model.labels_[model.sample_indices_]
    assert hierarchy.is_valid_linkage(Z)
    assert hierarchy.is_monotonic(Z)
    is_kept = labels >= 0
    assert_array_equal(cure.cut(Z, model.n_clusters_)[is_kept], labels[is_kept])
    by_height = hierarchy.fcluster(Z, model.n_clusters_, "maxclust")
    assert adjusted_rand_score(by_height[is_kept], labels[is_kept]) == 1


def count_drawn_leaves(model):
    return len(hierarchy.dendrogram(model.linkage_, no_plot=True)["leaves"])


@pytest.mark.parametrize("options", [*OPTIONS, {"n_partitions": 3}, {"scale": "standard"}], ids=str)
@pytest.mark.parametrize("name", DATA)
def test_the_cut_is_the_labels(name, options):
    for k in "auto", 2, 9:
        model = CURE(k, **options).fit(DATA[name])
        assert model.labels_.min() == 0
        assert_tree_fits(model)
    assert count_drawn_leaves(model) == len(model.sample_indices_)


@pytest.mark.parametrize(
    "metric", ["manhattan", "chebyshev", "minkowski", "cosine", "geographic", "haversine"]
)
def test_in_every_metric(metric):
    X = 1.5 * SHAPES[:1500] / abs(SHAPES).max()
    assert_tree_fits(CURE(6, metric=metric, p=3 if metric == "minkowski" else 2).fit(X))


@pytest.mark.parametrize("name", DATA)
def test_but_for_marked_outliers(name):
    X = np.vstack([DATA[name], 50 * DATA[name][:3] + 500])
    model = CURE(5, mark_outliers=True, min_cluster_size=20).fit(X)
    assert model.labels_.min() == -1
    assert_tree_fits(model)


def test_with_weights_only_the_numbers_may_differ(rng):
    """The tree counts rows, and clusters are numbered by weight."""
    model = CURE(7).fit(SHAPES, sample_weight=rng.lognormal(size=len(SHAPES)))
    assert adjusted_rand_score(cure.cut(model.linkage_, 7), model.labels_) == 1


def test_with_partitions_by_place():
    assert_tree_fits(CURE(12).fit(make_paper_shapes(12_000)[0]))


def test_clusters_of_equal_size_get_the_same_numbers():
    X, _ = make_blobs(600, centers=20 * np.eye(12), random_state=0)
    assert_tree_fits(CURE(12).fit(X))


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("name", ["shapes", "repeats", "digits"])
def test_one_tree_serves_every_k(name, options):
    Z = CURE(**options).fit(DATA[name]).linkage_
    for k in 2, 5, 9:
        model, labels = CURE(k, **options).fit(DATA[name]), cure.cut(Z, k)
        assert adjusted_rand_score(labels, hierarchy.fcluster(Z, k, "maxclust")) == 1
        assert adjusted_rand_score(labels, model.labels_[model.sample_indices_]) > 0.8


@pytest.mark.parametrize(
    ("X", "options"),
    [
        pytest.param(np.vstack([SHAPES[:80], np.zeros((2000, 2))]), {}, id="one row many times"),
        pytest.param(np.ones((2000, 3)), {}, id="nothing else"),
        pytest.param(SHAPES, {"distance_threshold": 0.08}, id="a threshold"),
        pytest.param(SHAPES, {"distance_threshold": 1e-9}, id="a threshold that joins nothing"),
        pytest.param(1.01 ** np.arange(3000)[:, None], {}, id="ever wider gaps"),
        pytest.param(np.eye(400), {}, id="equal distances"),
    ],
)
def test_scipy_can_draw_what_would_be_a_chain(X, options):
    assert count_drawn_leaves(CURE(**options).fit(X)) == len(X)


def test_with_a_given_shrink_the_tree_is_the_papers():
    X = DATA["repeats"]
    model = CURE(5, shrink=0.3, prune_size=0, min_cluster_size=1).fit(X)
    assert_array_equal(model.linkage_, cure.linkage(X))
    pruned = CURE(5, shrink=0.3, prune_size=1, min_cluster_size=100).fit(X)
    labels = cure.cut(pruned.linkage_, 5, min_cluster_size=100)
    assert adjusted_rand_score(labels[labels >= 0], pruned.labels_[labels >= 0]) == 1
