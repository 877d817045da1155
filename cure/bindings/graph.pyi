from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from cure.space.searches import NeighborLists
from cure.support.types import Floats, Labels

def join(ends: Labels, sizes: Floats, keys: Floats | None = None) -> Floats:
    """Merge along edges, by Kruskal's algorithm. Return the merges, with edges for heights."""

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
    def measure_borders(self, labels: Labels, places: Floats | None = None) -> Floats:
        """Return each cluster's cut, and the weighted extent of its inner edges among `places`."""
    def smooth(self, labels: Labels, sizes: Labels, spare: Floats, n_rounds: int) -> Labels:
        """Move the borders so that they cut less. No cluster loses more than it can spare."""

class Graph:
    scale: float  # By which it multiplied its level's weights, to reach the mean degree.
    nodes: Floats  # For each: its volume, and that times its mean radius.
    clusters: Floats  # The same for each cluster after linking, at its lowest node.
    parents: Labels  # A forest whose roots are those nodes.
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
    def link(self, nodes: range, n_clusters: int) -> NDArray[np.void]:
        """Return for each merge its "ends", a node of each cluster; "strength"; "conductances"."""

def lay_out(merges: Floats) -> Labels:
    """Return for each node where its leaves start in the row of all, and how many they are."""

def measure_isolation(spans: Labels, leaves: Labels, lists: NeighborLists, p: float) -> Floats:
    """Return each small node's distance to the nearest other leaf, and that among its own."""

def pass_down(merges: Floats, is_split: NDArray[np.uint8], keys: Floats) -> Labels:
    """Complete `is_split` and `keys`, and return the branch that each merge lies in."""
