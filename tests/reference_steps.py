"""The reference's merge loop behind the interface of the core's, so that tests can swap them."""

import math
from itertools import islice

import numpy as np

from cure import reference
from cure.support.execution import SERIAL
from cure.tree.merging import Clusters


def agglomerate(clusters, rules, n_clusters=1, max_gap=math.inf, execution=SERIAL):
    all_members, live = map(tuple, clusters.members.tolist()), {}
    for birth, mean in enumerate(clusters.means.tolist()):
        members = list(islice(all_members, int(clusters.n_members[birth])))
        size = int(clusters.sizes[birth])
        live[birth] = reference._new_cluster(birth, size, tuple(mean), members, rules)
    n_merges = max(0, len(clusters) - n_clusters)
    merges = list(islice(reference._cluster(live, rules, max_gap), n_merges))
    return np.array(merges, np.float64).reshape(-1, 4), lambda: pack(live.values())


def pack(clusters):
    return Clusters(
        sizes=np.array([u.size for u in clusters], np.int32),
        means=np.array([u.mean for u in clusters]),
        n_members=np.array([len(u.members) for u in clusters], np.int32),
        members=np.array([point for u in clusters for point in u.members]),
    )
