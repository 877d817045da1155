"""The default fit's two passes, and the tree that they make."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

import cure
from cure import CURE, _core
from cure.datasets import make_paper_shapes
from cure.space.neighbors import list_neighbors


def weigh_edges(neighbors, lengths, one_sided):
    n_points, k = neighbors.shape
    ranks, lengths_between = np.zeros((2, n_points, n_points))
    np.put_along_axis(ranks, neighbors, np.arange(1, k + 1) ** -0.25, axis=1)
    np.put_along_axis(lengths_between, neighbors, lengths, axis=1)
    one_way = ranks * np.where(ranks.T, ranks.T, one_sided * k**-0.25) / (1 + lengths_between**2)
    weights = np.maximum(one_way, one_way.T)
    return weights * n_points / weights.sum()


@pytest.mark.parametrize("pools_sides", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_each_link_was_the_cheapest_of_all(seed, pools_sides):
    rng, n_points = np.random.default_rng(seed), 90
    X = rng.normal(size=(n_points, 2)) + 20 * rng.integers(1 + seed % 3, size=(n_points, 1))
    neighbors, gaps = list_neighbors(X, 5, 2)
    radii, parts = rng.uniform(1, 3, n_points), np.arange(n_points, dtype=np.int32)
    graph = _core.Graph(neighbors, np.sqrt(gaps), np.ones(n_points), 0 * parts, 0.3)
    ends, links = graph.link(parts, radii, pools_sides)

    weights = weigh_edges(neighbors, np.sqrt(gaps), 0.3)
    assert len(links) == n_points - connected_components(weights)[0]
    for (a, b), link in zip(ends, links, strict=True):
        members = np.eye(n_points)[parts][:, np.unique(parts)]
        cuts = members.T @ weights @ members
        on_border = members.T @ (weights * (radii + radii[:, None]) / 2) @ members
        volumes, inside = cuts.sum(axis=1), on_border.sum(axis=1)
        sides = np.maximum.outer(inside / volumes, inside / volumes)
        if pools_sides:
            sides = np.add.outer(inside, inside) / np.add.outer(volumes, volumes)
        np.fill_diagonal(cuts, 0)
        with np.errstate(all="ignore"):
            balance = np.outer(volumes, volumes) / np.sqrt(np.add.outer(volumes, volumes))
            costs = balance / (cuts * (sides * cuts / on_border) ** 2)
        pair = members[a].argmax(), members[b].argmax()
        assert_allclose([costs[pair], np.nanmin(costs)], link[0], rtol=1e-5)
        assert weights[a, b] == weights[parts == parts[a]][:, parts == parts[b]].max()
        parts = np.where(parts == parts[b], parts[a], parts)


def test_the_first_merges_are_those_of_the_merge_loop(rng):
    X = rng.random((600, 2))
    assert_array_equal(CURE().fit(X).linkage_[:150, :2], cure.linkage(X, shrink=0)[:150, :2])


DATA = {"shapes": make_paper_shapes(3000)[0], "digits": load_digits().data}
DATA["rounded"] = DATA["shapes"].round(1)


@pytest.mark.parametrize(
    "options", [{}, {"sample_size": 900}, {"prune_size": 1}, {"min_cluster_size": 20}], ids=str
)
@pytest.mark.parametrize("name", DATA)
def test_one_tree_serves_every_k(name, options):
    Z = CURE(**options).fit(DATA[name]).linkage_
    assert hierarchy.is_valid_linkage(Z)
    assert hierarchy.is_monotonic(Z)
    for k in (2, 5, 9):
        model, labels = CURE(k, **options).fit(DATA[name]), cure.cut(Z, k)
        assert_array_equal(model.linkage_, Z)
        assert adjusted_rand_score(labels, hierarchy.fcluster(Z, k, "maxclust")) == 1
        assert adjusted_rand_score(labels, model.labels_[model.sample_indices_]) > 0.8
    assert len(hierarchy.dendrogram(Z, no_plot=True)["leaves"]) == len(model.sample_indices_)


def test_with_a_given_shrink_the_tree_is_the_papers():
    X = DATA["rounded"]
    model = CURE(5, shrink=0.3, prune_size=0, min_cluster_size=1).fit(X)
    assert_array_equal(model.linkage_, cure.linkage(X))
    pruned = CURE(5, shrink=0.3, prune_size=1, min_cluster_size=100).fit(X)
    labels = cure.cut(pruned.linkage_, 5, min_cluster_size=100)
    assert adjusted_rand_score(labels[labels >= 0], pruned.labels_[labels >= 0]) == 1
