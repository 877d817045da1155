"""The default fit's graph and its links, against dense matrices."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import connected_components

from cure import _core
from cure.space.partitioned import list_near_neighbors, sort_for_tree
from cure.support.execution import Execution

N_EDGES, HALF_LENGTH, LONGEST, ONE_SIDED = 5, 0.5, 1.5, 0.3


def weigh_in_the_core(X, masses, p=2):
    level = _core.Neighborhoods(list_near_neighbors(X, N_EDGES + 2, p), N_EDGES)
    mean_lengths = np.empty(len(X))
    for nodes in range(7), range(7, len(X)):
        level.weigh(nodes, mean_lengths, p, 1, masses, HALF_LENGTH, LONGEST, ONE_SIDED)
    return level, mean_lengths


def weigh_densely(distances, masses):
    ranks = distances.argsort(axis=1).argsort(axis=1)  # Each node is its own rank 0.
    is_listed = (ranks > 0) & (ranks <= N_EDGES)
    by_rank = np.where(is_listed, ranks.clip(1) ** -0.25, ONE_SIDED * N_EDGES**-0.25)
    weights = by_rank * by_rank.T * np.outer(masses, masses) / (1 + (distances / HALF_LENGTH) ** 2)
    return weights * (is_listed | is_listed.T) * (distances <= LONGEST)


class DenseGraph:
    """Entry [0] of each array sums weights, and entry [1] weights times radii."""

    def __init__(self, nodes):
        self.nodes, self.edges = nodes.T.copy(), np.zeros((2, len(nodes), len(nodes)))
        self.holders = np.arange(len(nodes))  # Each node's cluster, named by its lowest node.

    def add_level(self, weights, mean_degree):
        weights = weights * mean_degree * len(weights) / weights.sum()
        radii = self.nodes[1] / self.nodes[0]
        added = np.array([weights, weights * np.add.outer(radii, radii) / 2])
        self.edges += added
        self.nodes += added.sum(axis=2)

    def merge(self, a, b):
        kept, gone = sorted([a, b])
        for sums in self.nodes, self.edges, self.edges.swapaxes(1, 2):
            sums[:, kept] += sums[:, gone]
            sums[:, gone] = 0
        self.edges[:, kept, kept] = 0
        self.holders[self.holders == gone] = kept

    def coarsen(self):
        roots, parents = np.unique(self.holders, return_inverse=True)
        self.nodes, self.edges = self.nodes[:, roots], self.edges[:, roots][:, :, roots]
        self.holders = np.arange(len(roots))
        return roots, parents.astype(np.int32)

    def measure(self):
        """Return the costs and strengths of all pairs, and the conductances. NaN: no border."""
        (volumes, radii), (cuts, border_radii) = self.nodes, self.edges
        with np.errstate(divide="ignore", invalid="ignore"):
            both = np.add.outer(volumes, volumes)
            closeness = np.add.outer(radii, radii) / both / (border_radii / cuts)
            strengths = (cuts / volumes + cuts / volumes[:, None]) * closeness
            outward, outward_radii = self.edges.sum(axis=2)
            conductances = outward / volumes * (radii / volumes) / (outward_radii / outward)
            return np.sqrt(both) / strengths, strengths, conductances


def draw_level(rng, n_nodes, brute_force):
    X, masses = rng.normal(size=(n_nodes, 2)), rng.uniform(0.5, 2, n_nodes)
    X[:, 0] += 20 * rng.integers(2, size=n_nodes)
    distances = np.sqrt(brute_force(2).gaps(X, X))
    return weigh_in_the_core(X, masses)[0], weigh_densely(distances, masses)


def draw_graph(rng, n_nodes, brute_force):
    level, weights = draw_level(rng, n_nodes, brute_force)
    nodes = rng.uniform(0.1, 1, (n_nodes, 2))
    dense = DenseGraph(nodes)
    dense.add_level(weights, 1)
    return _core.Graph(level, nodes, 1), dense


def run_tasks(task, ranges):
    return [task(nodes) for nodes in reversed(ranges)]


def replay(dense, links):
    """Assert what each link reports. Return its cost over the least of each side, and of all."""
    excesses = []
    for link in links:
        a, b = dense.holders[link["ends"]]
        costs, strengths, conductances = dense.measure()
        assert_allclose(link["strength"], strengths[a, b], rtol=1e-5)
        assert_allclose(link["conductances"], conductances[[a, b]], rtol=1e-5)
        excesses.append(costs[a, b] / [np.nanmin(costs[a]), np.nanmin(costs)])
        dense.merge(a, b)
    return np.array(excesses)


@pytest.mark.parametrize("p", [1, 2, 3, math.inf])
def test_an_edge_weighs_by_ranks_masses_and_length(rng, brute_force, p):
    X, masses, oracle = rng.normal(size=(80, 3)), rng.uniform(0.5, 2, 80), brute_force(p)
    level, mean_lengths = weigh_in_the_core(X, masses, p)
    neighbors, lengths = (each[:, 1:] for each in oracle.neighbors(X, X, N_EDGES + 1))
    weights = weigh_densely(oracle.distances(oracle.gaps(X, X)), masses)
    is_mutual = (neighbors[neighbors] == np.arange(80)[:, None, None]).any(axis=2)
    expected = np.take_along_axis(weights, neighbors, axis=1) * np.where(is_mutual, 1, -1)
    assert set(np.sign(expected).flat) == {-1, 0, 1}
    assert_allclose(level.weights, expected, rtol=1e-6)
    assert_allclose(mean_lengths, lengths.mean(axis=1))


@pytest.mark.parametrize("p", [1, 2, 3, math.inf])
@pytest.mark.parametrize("n_features", [2, 5])
def test_partial_clusters_are_as_near_as_their_closest_representatives(
    rng, brute_force, n_features, p
):
    starts = np.append(0, rng.integers(1, 6, 40).cumsum()).astype(np.int32)
    representatives = rng.normal(size=(starts[-1], n_features))
    lists = list_near_neighbors(representatives[starts[:-1]], 8, p)
    listed = np.sort(lists.neighbors)
    for nodes in range(15), range(15, 40):
        _core.measure_lists(lists, representatives, starts, p, nodes)
    gaps = brute_force(p).gaps(representatives, representatives)
    gaps = np.minimum.reduceat(np.minimum.reduceat(gaps, starts[:-1]), starts[:-1], axis=1)
    assert_array_equal(np.sort(lists.neighbors), listed)
    assert_allclose(lists.gaps, np.take_along_axis(gaps, lists.neighbors, axis=1), rtol=1e-14)
    assert (np.diff(lists.gaps) >= 0).all()


@pytest.mark.parametrize("seed", range(6))
def test_each_link_was_the_cheapest_of_all_at_every_level(seed, brute_force):
    rng = np.random.default_rng(seed)
    graph, dense = draw_graph(rng, 120, brute_force)
    for n_clusters in 50, 25:
        assert_allclose(graph.nodes, dense.nodes.T, rtol=1e-5)
        assert_allclose(replay(dense, graph.link(range(len(graph.nodes)), n_clusters)), 1, 1e-5)
        roots, parents = dense.coarsen()
        assert len(roots) == n_clusters
        level, weights = draw_level(rng, n_clusters, brute_force)
        ranges = [range(11), range(11, n_clusters)]
        graph = _core.Graph(level, graph.clusters[roots], 0.2, graph, parents, run_tasks, ranges)
        dense.add_level(weights, 0.2)
    assert_allclose(replay(dense, graph.link(range(25), 1)), 1, 1e-5)


def test_linking_ends_at_the_connected_components(rng, brute_force):
    graph, dense = draw_graph(rng, 90, brute_force)
    n_components, components = connected_components(dense.edges[0])
    assert len(graph.link(range(90), 1)) == 90 - n_components < 89
    assert_array_equal(_core.number_chains(graph.parents[None]), components)


@pytest.mark.parametrize("seed", range(3))
def test_a_partition_links_its_own_nodes_whatever_the_others_have_done(seed, brute_force):
    graph, dense = draw_graph(np.random.default_rng(seed), 120, brute_force)
    twin, _ = draw_graph(np.random.default_rng(seed), 120, brute_force)
    assert len(twin.link(range(80, 120), 10))
    links = graph.link(range(80), 10)
    assert_array_equal(twin.link(range(80), 10), links)
    assert links["ends"].max() < 80
    assert_allclose(replay(dense, links)[:, 0], 1, rtol=1e-5)


def test_a_border_cuts_the_edges_between_clusters(rng, brute_force):
    level, weights = draw_level(rng, 100, brute_force)
    labels, places = rng.integers(4, size=100, dtype=np.int32), rng.normal(size=100)
    is_inner, extents = labels == labels[:, None], abs(places - places[:, None])
    cuts, steps = sum(
        level.measure_borders(labels, 4, places, r) for r in (range(30), range(30, 100))
    )
    assert_allclose(cuts, np.bincount(labels, (weights * ~is_inner).sum(axis=1)), rtol=1e-5)
    assert_allclose(steps, np.bincount(labels, (weights * extents * is_inner).sum(axis=1)), 1e-5)


def test_smoothing_returns_mislabelled_nodes_if_their_cluster_can_spare_them(rng):
    y, sizes = np.arange(200, dtype=np.int32) // 100, np.ones(200, np.int32)
    level, _ = weigh_in_the_core(rng.random((200, 2)) + 9 * y[:, None], np.ones(200))
    labels = np.where(np.arange(200) % 40 == 0, 1 - y, y)
    assert_array_equal(level.smooth(labels, sizes, np.full(2, 50.0), 5), y)
    assert_array_equal(level.smooth(labels, sizes, np.zeros(2), 5), labels)


@pytest.mark.parametrize("seed", range(3))
def test_links_in_batches_are_true_and_the_same_for_any_number_of_shares(seed, brute_force):
    found = []
    for n_shares in 1, 3:
        graph, dense = draw_graph(np.random.default_rng(seed), 120, brute_force)
        found.append(graph.link(range(120), 40, 6, run_tasks, n_shares))
        excesses = replay(dense, found[-1])
    assert_array_equal(*found)
    assert len(excesses) == 80
    assert np.median(excesses[:, 0]) == 1


@pytest.mark.parametrize("n_threads", [1, 2, 3, 8])
@pytest.mark.parametrize("n_rows", [32_769, 40_001])  # The first leaves one point in a subtree.
def test_threads_sort_points_as_one_tree_does(rng, n_threads, n_rows):
    X = rng.normal(size=(n_rows, 3)).round(1)
    assert_array_equal(sort_for_tree(X, Execution(n_threads)), _core.KdTree(X, 2).order())
