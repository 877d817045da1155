"""From a clustered sample to the few points that label everything else."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from cure import _core
from cure.model.labeling import Labeler
from cure.settings import Rules
from cure.space.neighbors import find_nearest
from cure.space.points import Points
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Indices, Labels
from cure.tree.merging import Clusters

Representatives: TypeAlias = tuple[Floats, Labels]  # The points, and the cluster of each.

_FEWEST_ADDED = 32


def order_by_label(labels: Labels) -> Indices:
    """Return the points that are not labelled -1, cluster by cluster."""
    narrow = (labels + 1).astype(np.min_scalar_type(labels.max() + 1))  # Gets a radix sort.
    return np.argsort(narrow, kind="stable")[np.count_nonzero(labels < 0) :]


def gather_clusters(points: Points, labels: Labels) -> Clusters:
    """Group the points by label, leaving out those labelled -1."""
    order, n_members = order_by_label(labels), np.bincount(labels + 1)[1:].astype(np.int32)
    starts = np.cumsum(n_members) - n_members
    members, weights = points.coordinates.take(order, axis=0), points.weights[order]
    sizes = np.add.reduceat(weights, starts, dtype=np.int32)
    # Averaging offsets from one member keeps a constant column exactly constant.
    offsets = (members - members[starts].repeat(n_members, axis=0)) * weights[:, None]
    means = members[starts] + np.add.reduceat(offsets, starts) / sizes[:, None]
    return Clusters(sizes, means, n_members, members)


def shrunk_representatives(clusters: Clusters, rules: Rules) -> Representatives:
    only_scattered = replace(rules, scatter_from="representatives")
    _, means, counts, scattered = _core.Merger(clusters, only_scattered).read()
    owners = np.arange(len(clusters), dtype=np.int32).repeat(counts)
    shrunk = scattered + rules.shrink * (means[owners] - scattered)
    distinct = _core.group_rows(shrunk)[1]
    return shrunk[distinct], owners[distinct]


def choose_representatives(
    points: Points, labels: Labels, starts: Sequence[Representatives], execution: Execution = SERIAL
) -> Labeler:
    """Take the first of `starts` that mislabels the fewest kept points, and add points to it until
    it mislabels none.

    Ten points cannot outline a ring, but a few dozen can. Added points go first, to win ties.
    """
    kept = labels >= 0
    coordinates, wanted = points.coordinates.compress(kept, axis=0), labels[kept]

    def label_by(representatives: Representatives) -> tuple[Labels, Floats]:
        places, owners = representatives
        nearest, distances = find_nearest(places, coordinates, points.transform.p, execution)
        return owners[nearest], distances

    (places, owners), (given, gaps) = min(
        ((start, label_by(start)) for start in starts),
        key=lambda trial: np.count_nonzero(trial[1][0] != wanted),
    )
    is_added = np.zeros(len(wanted), bool)
    while len(wrong := np.flatnonzero((given != wanted) & ~is_added)):
        # One point mends many neighbours, so at most double the set in each round.
        added = wrong[:: math.ceil(len(wrong) / max(_FEWEST_ADDED, len(owners)))]
        is_added[added] = True
        places = np.concatenate([coordinates[added], places])
        owners = np.concatenate([wanted[added], owners])
        offered, distances = label_by((coordinates[added], wanted[added]))
        given, gaps = np.where(distances <= gaps, offered, given), np.minimum(gaps, distances)
    return Labeler(points.transform, places, owners)


def label_outliers(
    points: Points, labels: Labels, labeler: Labeler, execution: Execution
) -> Labels:
    """Replace each -1 by the label that the point's rows will get."""
    complete, is_outlier = labels.copy(), labels < 0
    if is_outlier.any():
        outliers = points.coordinates[is_outlier]
        nearest, _ = find_nearest(labeler.points, outliers, points.transform.p, execution)
        complete[is_outlier] = labeler.labels[nearest]
    return complete
