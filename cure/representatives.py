"""From a clustered sample to the few points that label everything else."""

import math
from dataclasses import replace

import numpy as np

from cure import _core
from cure.arrays import Floats, Labels
from cure.clusters import Clusters, Rules
from cure.execution import SERIAL, Execution
from cure.labeling import Labeler
from cure.neighbors import find_neighbors
from cure.points import Points

_FEWEST_ADDED = 32


def gather_clusters(points: Points, labels: Labels) -> Clusters:
    """Group the points by label, leaving out those labelled -1."""
    n_members = np.bincount(labels + 1).astype(np.int32)
    order = np.argsort(labels, kind="stable")[n_members[0] :]
    n_members = n_members[1:]
    starts = np.cumsum(n_members) - n_members
    members, weights = points.coordinates.take(order, axis=0), points.weights[order]
    sizes = np.add.reduceat(weights, starts, dtype=np.int32)
    # Averaging offsets from one member keeps a constant column exactly constant.
    offsets = (members - members[starts].repeat(n_members, axis=0)) * weights[:, None]
    means = members[starts] + np.add.reduceat(offsets, starts) / sizes[:, None]
    return Clusters(sizes, means, n_members, members)


def shrunk_representatives(clusters: Clusters, rules: Rules) -> tuple[Floats, Labels]:
    """Return the paper's representatives, and the cluster of each."""
    only_scattered = replace(rules, scatter_from="representatives")
    _, means, counts, scattered = _core.Merger(clusters, only_scattered).read()
    owners = np.arange(len(clusters), dtype=np.int32).repeat(counts)
    shrunk = scattered + rules.shrink * (means[owners] - scattered)
    distinct = _core.group_rows(shrunk)[1]
    return shrunk[distinct], owners[distinct]


def build_labeler(
    points: Points, labels: Labels, start: tuple[Floats, Labels], execution: Execution = SERIAL
) -> Labeler:
    """Add sample points to the representatives in `start` until no kept point is mislabelled.

    Ten points cannot outline a ring, but a few dozen can. Added points go first, to win ties.
    """
    kept = labels >= 0
    coordinates, wanted = points.coordinates.compress(kept, axis=0), labels[kept]
    representatives, owners = start
    given, gaps = np.empty_like(wanted), np.full(len(wanted), np.inf)
    is_added = np.zeros(len(wanted), bool)
    newest, newest_owners = representatives, owners
    while True:
        nearest, distances = find_neighbors(newest, coordinates, 1, points.metric.p, execution)
        np.copyto(given, newest_owners[nearest[:, 0]], where=distances[:, 0] <= gaps)
        np.minimum(gaps, distances[:, 0], out=gaps)
        wrong = np.flatnonzero((given != wanted) & ~is_added)
        if not len(wrong):
            return Labeler(points.metric, points.scale, representatives, owners)
        # One point mends many neighbours, so at most double the set in each round.
        added = wrong[:: math.ceil(len(wrong) / max(_FEWEST_ADDED, len(owners)))]
        is_added[added] = True
        newest, newest_owners = coordinates[added], wanted[added]
        representatives = np.concatenate([newest, representatives])
        owners = np.concatenate([newest_owners, owners])
