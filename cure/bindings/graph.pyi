from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from cure.space.searches import NeighborLists
from cure.support.types import Floats, Labels

def join(ends: Labels, sizes: Floats) -> Floats:
    """Merge along edges in turn. Return the merges, with edges for heights."""

def cluster_means(points: Floats, sizes: Labels, labels: Labels) -> Floats: ...
def measure_lists(
    lists: NeighborLists, representatives: Floats, starts: Labels, p: float, nodes: range
) -> None:
    """Give some nodes' lists the gaps between the closest representatives, and sort them anew."""

class Neighborhoods:
    weights: NDArray[np.float32]
    def __init__(self, lists: NeighborLists, n_edges: int) -> None: ...
    def weigh(
        self,
        nodes: range,
        mean_lengths: Floats,
        p: float,
        spacing: float,
        masses: Floats,
        half_length: float,
        longest: float,
        one_sided: float,
    ) -> None: ...
    def measure_borders(
        self, labels: Labels, n_clusters: int, projections: Floats | None, nodes: range
    ) -> Floats:
        """Return each cluster's cut weight, and how far its inner edges span in `projections`."""
    def smooth(self, labels: Labels, sizes: Labels, spare: Floats, n_rounds: int) -> Labels:
        """Move the borders so that they cut less. No cluster loses more than it can spare."""

class Graph:
    scale: float  # By which it multiplied its level's weights, to reach the mean degree.
    edge_capacity: int  # An edge counts at both ends.
    nodes: Floats  # For each: its volume, and that times its mean radius.
    clusters: Floats  # The same for each cluster after linking, at its lowest node.
    parents: Labels  # That node, for each of its members.
    def __init__(
        self,
        level: Neighborhoods,
        nodes: Floats,
        mean_degree: float,
        finer: Graph | None = None,
        parents: Labels | None = None,
        run: Callable[[Callable[[range], None], list[range]], object] = ...,
        ranges: list[range] | None = None,
    ) -> None:
        """`run` maps a task over the ranges, which cover the nodes, as `map` would."""
    def link(
        self,
        nodes: range,
        n_clusters: int,
        batch_size: int = 1,
        run: Callable[[Callable[[int], None], range], object] | None = None,
        n_shares: int = 1,
    ) -> NDArray[np.void]:
        """Return for each merge its "ends", a node of each cluster; "strength"; "conductances".

        `run` maps a task over the shares of each batch.
        """

class Layout:
    """A tree whose leaves are in order, with the heavier of two branches first."""

    nodes: Labels  # For both branches of each merge, as are the next three.
    starts: Labels  # The first position in the leaf order.
    counts: Labels  # Of leaves.
    weights: Floats
    positions: Labels  # Of each leaf.
    leaves: Labels  # At each position.
    def __init__(self, merges: Floats, leaf_weights: Floats) -> None: ...
    def measure_isolation(
        self, lists: NeighborLists, p: float, outer: Floats, inner: Floats, merges: range
    ) -> None:
        """Fill in each small branch's distance to the nearest other leaf, and among its own."""
    def pass_down(self, is_split: NDArray[np.uint8], keys: Floats) -> Labels:
        """Complete `is_split` and `keys`, and return the branch that each merge lies in."""
