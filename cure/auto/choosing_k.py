"""Choosing k: the level of the tree whose clusters are the most persistent.

A cluster is persistent if it is much harder to split than it was to split off. Any data can be cut
somewhere, so the margin must be more than chance gives.
"""

import numpy as np

from cure.auto import constants
from cure.auto.graph import NeighborGraph
from cure.auto.linking import Tree
from cure.auto.wide_gaps import count_clumps
from cure.support.types import Floats, Indices

_MOST_SUGGESTIONS = 4
_LEAST_RUNNER_UP = 0.5  # Of the best score.


def suggest_n_clusters(tree: Tree, graph: NeighborGraph, most: int) -> tuple[int, ...]:
    """Return the few best values of k up to `most`, the best first."""
    n_points, merges = len(tree.weights), tree.merges
    children, shares = merges[:, :2].T.astype(np.intp), merges[:, 3] / merges[-1, 3]
    merits = shares * np.sqrt(_measure_persistence(tree, graph, children, shares * n_points))

    def add_up(values: Floats) -> Floats:
        """Sum a value of each merge's cluster over the clusters at each k, from 1."""
        of_nodes = np.append(np.zeros(n_points), values)
        changes = of_nodes[children].sum(axis=0) - values
        return np.append(0, np.cumsum(changes[::-1][: most - 1]))

    # Large clusters count a little less, or two halves of the data would beat the classes in them.
    scores = add_up(merits * (1 - graph.profile.size_discount * shares))
    # A wide gap needs no other evidence, and is never left inside a cluster.
    groups = graph.groups[tree.ends.take(tree.order[::-1][: most - 1], axis=0)]
    fewest = int(np.flatnonzero(groups[:, 0] != groups[:, 1]).max(initial=-1)) + 2
    has_clusters = add_up(merits).max() > graph.profile.least_persistence
    best = fewest + int(scores[fewest - 1 :].argmax()) * has_clusters
    suggestions = [int(best), *_find_good(scores)]
    # Very many tiny groups may be the clusters, or only repeated readings of their rows.
    if (n_clumps := count_clumps(graph.lengths)) and fewest < n_clumps <= most:
        suggestions.insert(1 if has_clusters else 0, n_clumps)
    return tuple(dict.fromkeys(suggestions))[:_MOST_SUGGESTIONS]


def _measure_persistence(
    tree: Tree, graph: NeighborGraph, children: Indices, sizes: Floats
) -> Floats:
    """Return it for the cluster that each merge makes, as the logarithm of a ratio of costs."""
    cuts, first_volumes, second_volumes, closeness = tree.borders.take(tree.order, axis=0).T
    normalized_cuts = (cuts + graph.profile.least_cut) * (1 / first_volumes + 1 / second_volumes)
    # Rounding hides the last digits, in which one CPU's logarithm may differ from another's.
    to_split = np.log(normalized_cuts * closeness).round(6)
    to_split_off = np.full(len(tree.weights) + len(cuts), np.inf)
    to_split_off[children] = to_split
    # Even in uniform data, a half is harder to split than the whole, more so in few dimensions.
    by_chance = 1 / graph.dimension + constants.CHANCE_PERSISTENCE / np.sqrt(sizes)
    margins: Floats = to_split - to_split_off[len(tree.weights) :] - by_chance
    return margins.clip(0, constants.MOST_PERSISTENCE)


def _find_good(scores: Floats) -> list[int]:
    """Return the best few k, preferring peaks: the values beside the best are much like it."""
    good = np.flatnonzero(scores > _LEAST_RUNNER_UP * scores.max())
    is_peak = (np.diff(scores, prepend=0) > 0) & (np.diff(scores, append=0) <= 0)
    chosen = good[np.lexsort([-scores[good], ~is_peak[good]])[:_MOST_SUGGESTIONS]]
    good_ks: list[int] = (1 + chosen[np.argsort(-scores[chosen], kind="stable")]).tolist()
    return good_ks
