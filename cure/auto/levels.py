"""The default fit's merges: the paper's partial clustering, repeated until one cluster is left.

Each level lists its nodes' neighbours, adds those edges to the graph so far, and links the nodes
down to 1/q of their number. The partial clusters, described by representatives, are the next nodes.
"""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from cure import _core
from cure.auto import constants
from cure.auto.graph import Level, PointGraph, split_for_threads, split_nodes
from cure.settings import Rules, Settings
from cure.space.partitioned import find_varying, list_near_neighbors, sort_for_tree
from cure.space.points import Points
from cure.space.searches import NeighborLists
from cure.support.execution import Execution
from cure.support.types import Floats, Indices, Labels
from cure.tree.labels import cluster_sizes
from cure.tree.merging import Clusters

# Partitions by place keep the work in the cache, and let threads share it.
_NODES_PER_PARTITION = 4096
_MOST_PARTITIONS = 64
_MOST_COLUMNS_TO_PARTITION = 4  # With more, most neighbours would lie in other partitions.
# Without partitions, threads share the searches of a batch of clusters.
_FEWEST_EDGES_FOR_BATCHES = 1 << 19
_NODES_PER_BATCH_MEMBER = 32


class Links(NamedTuple):
    volumes: Floats  # For each point, in the first level's graph. The rest is for each merge.
    ends: Labels  # A point of each cluster.
    strengths: Floats  # How strongly the two were joined,
    conductances: Floats  # and each of them to all others. csrc/cure.h defines both.


def order_by_place(points: Points, settings: Settings, execution: Execution) -> Labels | None:
    """Return the points in a k-d tree's order, whose runs are partitions, if that will help."""
    is_large = len(points) >= 2 * _NODES_PER_PARTITION
    if settings.n_partitions > 1 or (is_large and _can_partition_by_place(points)):
        return sort_for_tree(points.coordinates, execution)
    return None


def link_levels(first: PointGraph, settings: Settings) -> Links:
    """Link all points into one tree. They must be in the order from `order_by_place`, if any."""
    points, execution = first.points, first.execution
    most_partitions = _MOST_PARTITIONS if _can_partition_by_place(points) else 1
    clusters = Clusters.of_points(first.coordinates, points.weights)
    point_of_node = np.arange(len(points), dtype=np.int32)
    nodes = np.column_stack([first.own_volumes, first.own_volumes * first.radii])
    graph = _build(first.edges, nodes, 1, None, None, execution)
    first.edges.weights[...] *= graph.scale  # Borders are measured in the same units.
    volumes, made = graph.nodes[:, 0].copy(), []
    fewest_partitions, reduction = settings.n_partitions, settings.partition_reduction
    rules = replace(settings.rules, shrink=0) if first.has_few_dimensions else None
    while True:
        n_partitions = min(len(clusters) // _NODES_PER_PARTITION, most_partitions)
        partitions = split_nodes(len(clusters), max(n_partitions, fewest_partitions))
        link = partial(_link, graph, point_of_node, reduction, execution)
        links = execution.map(link, partitions)
        made += links
        n_links = sum(len(ends) for ends, _, _ in links)
        if n_links == len(clusters) - 1:
            return Links(volumes, *map(np.concatenate, zip(*made, strict=True)))
        if n_links < len(clusters) / 4:  # Too many cheapest pairs cross partitions.
            most_partitions = 1
        # A q near 1 turns the first pass off, but the later levels must make headway.
        fewest_partitions, reduction = 1, max(reduction, 2)

        roots = np.flatnonzero(graph.parents == np.arange(len(clusters), dtype=np.int32))
        parents = _core.number_chains(graph.parents[None])  # Overwrites `graph.parents`.
        clusters = _describe(clusters, parents, partitions, rules, execution)
        masses = np.sqrt(np.sqrt(clusters.sizes / clusters.sizes.mean()))
        level = Level(_list_clusters(clusters, first), masses, first.p, execution)
        mean_degree = constants.COARSE_WEIGHT * len(clusters) / len(points)
        nodes, point_of_node = graph.clusters.take(roots, axis=0), point_of_node[roots]
        graph = _build(level.edges, nodes, mean_degree, graph, parents, execution)


class Groups(NamedTuple):
    of_point: Labels
    members: Labels  # One point of each group.
    graph: PointGraph  # Of their means,
    links: Links  # and the links between those.


def link_afresh(
    first: PointGraph, links: Links, undone: Indices, settings: Settings
) -> tuple[Links, Groups]:
    """Undo the merges between some groups, and link those again as if each were one point.

    Among thousands of tight groups, such as near-copies, inner edges make up nearly all volume.
    The cost is then blind to how central a group is, and one cluster would swallow the others.
    """
    points = first.points
    is_kept = np.ones(len(links.ends), bool)
    is_kept[undone] = False
    merges = _core.join(links.ends[is_kept], np.ones(len(points)))
    groups = _core.label_leaves(merges, len(points))
    means = _core.cluster_means(first.coordinates, points.weights, groups)
    coarse = replace(points, coordinates=means, weights=np.ones(len(means), np.int32), per_weight=1)
    graph = PointGraph(coarse, math.inf, first.execution)
    fresh = link_levels(graph, replace(settings, n_partitions=1))
    members = np.unique(groups, return_index=True)[1].astype(np.int32)
    scale = np.median(links.strengths[undone]) / np.median(fresh.strengths)
    whole = Links(
        links.volumes,
        np.concatenate([links.ends[is_kept], members[fresh.ends]]),
        np.concatenate([links.strengths[is_kept], scale * fresh.strengths]),
        np.concatenate([links.conductances[is_kept], scale * fresh.conductances]),
    )
    return whole, Groups(groups, members, graph, fresh)


def _can_partition_by_place(points: Points) -> bool:
    return len(find_varying(points.coordinates)) <= _MOST_COLUMNS_TO_PARTITION


def _build(
    edges: _core.Neighborhoods,
    nodes: Floats,
    mean_degree: float,
    finer: _core.Graph | None,
    parents: Labels | None,
    execution: Execution,
) -> _core.Graph:
    n_ranges = min(execution.n_threads, execution.count_shares(len(nodes)))  # Each reads all lists.
    ranges = split_nodes(len(nodes), n_ranges)
    return _core.Graph(edges, nodes, mean_degree, finer, parents, execution.map, ranges)


def _link(
    graph: _core.Graph, point_of_node: Labels, reduction: float, execution: Execution, nodes: range
) -> tuple[Labels, Floats, Floats]:
    """Link one partition down to 1/q. Return the last three fields of `Links`."""
    n_clusters = max(1, math.floor(len(nodes) / reduction))
    if len(nodes) == len(point_of_node) and graph.edge_capacity >= _FEWEST_EDGES_FOR_BATCHES:
        batch_size = math.ceil(len(nodes) / _NODES_PER_BATCH_MEMBER)
        links = graph.link(nodes, n_clusters, batch_size, execution.map, execution.n_threads)
    else:
        links = graph.link(nodes, n_clusters)
    return point_of_node[links["ends"]], links["strength"].copy(), links["conductances"].copy()


def _describe(
    finer: Clusters,
    parents: Labels,
    partitions: list[range],
    rules: Rules | None,
    execution: Execution,
) -> Clusters:
    """Pick each merged cluster's scattered points from those of its parts, as the paper does.

    In many dimensions they would be its oddest members, so there its mean stands for it.
    """
    sizes = cluster_sizes(parents, finer.sizes).astype(np.int32)
    means = _core.cluster_means(finer.means, finer.sizes, parents)
    if not rules:
        return Clusters.of_points(means, sizes)
    starts = np.append(0, finer.n_members.cumsum())

    def pick(nodes: range) -> tuple[Floats, Labels]:
        # A partition's clusters have consecutive numbers, from that of its first node.
        owners = parents[nodes.start : nodes.stop].repeat(finer.n_members[nodes.start : nodes.stop])
        members = finer.members.take(starts[nodes.start] + owners.argsort(kind="stable"), axis=0)
        own, n_members = slice(owners[0], owners.max() + 1), np.bincount(owners - owners[0])
        merged = Clusters(sizes[own], means[own], n_members.astype(np.int32), members)
        return _core.represent(merged, rules)

    scattered, counts = map(np.concatenate, zip(*execution.map(pick, partitions), strict=True))
    return Clusters(sizes, means, counts.astype(np.int32), scattered)


def _list_clusters(clusters: Clusters, first: PointGraph) -> NeighborLists:
    """List the clusters with the nearest means, in order of their closest representatives."""
    execution = first.execution
    lists = list_near_neighbors(clusters.means, constants.COARSE_NEIGHBORS, first.p, execution)
    if first.has_few_dimensions:
        starts = np.append(0, clusters.n_members.cumsum()).astype(np.int32)
        execution.map(
            lambda nodes: _core.measure_lists(lists, clusters.members, starts, first.p, nodes),
            split_for_threads(len(clusters)),
        )
    return lists
