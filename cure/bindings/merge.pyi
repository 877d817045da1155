from collections.abc import Sequence

from cure.settings import Rules
from cure.space.neighbors import NeighborLists
from cure.support.types import Floats, Labels
from cure.tree.merging import Clusters

STRATEGIES: tuple[str, ...]

def use_strategy(name: str) -> None:
    """For tests: make mergers find the closest cluster in one way, wherever that is possible."""

def label_leaves(merges: Floats, n_leaves: int) -> Labels:
    """Number the leaves' clusters, oldest first, after all the merges."""

def interleave(
    slabs: Sequence[tuple[Floats, Labels]], n_leaves: int
) -> tuple[Floats, list[Labels]]:
    """Order the merges of slabs that never met as one run would. Also renumber each slab's nodes.

    A slab is its merges and its leaves' numbers among all; -1 leaves their cluster out.
    """

def represent(clusters: Clusters, rules: Rules) -> tuple[Floats, Labels]:
    """Return each cluster's representatives in turn, and how many each one has."""

class Merger:
    def __init__(self, clusters: Clusters, rules: Rules, spare_bytes: int) -> None:
        """It may use `spare_bytes` for a matrix of gaps. All else grows with the members."""
    @property
    def n_stages(self) -> int: ...
    def prepare(self, stage: int, n_shares: int, share: int) -> None:
        """Do one share of the work that precedes merging. Stages go in order; shares in any."""
    @property
    def wants_lists(self) -> bool: ...
    def borrow(self, lists: NeighborLists) -> None:
        """Instead of being prepared, take the starting points' neighbours from their lists."""
    def advance(self, n_clusters: int, max_gap: float) -> Floats:
        """Merge down to `n_clusters` or up to `max_gap`, and return all merges so far."""
    def read(self) -> tuple[Labels, Floats, Labels, Floats]:
        """Return the fields of the live Clusters."""
