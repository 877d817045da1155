from collections.abc import Sequence

from cure.settings import Rules
from cure.space.neighbors import NeighborLists
from cure.support.types import Floats, Labels, Mask
from cure.tree.merging import Clusters

def label_leaves(merges: Floats, n_leaves: int, undone: Mask | None = None) -> Labels:
    """Number the leaves' clusters, oldest first, after all merges that build on no undone one."""

def interleave(
    parts: Sequence[tuple[Floats, Labels]], n_leaves: int
) -> tuple[Floats, list[Labels]]:
    """Order the merges of parts that never met as one run would. Also renumber each part's nodes.

    A part is its merges and its leaves' numbers among all; -1 leaves their cluster out.
    """

class Merger:
    def __init__(self, clusters: Clusters, rules: Rules) -> None: ...
    def prepare(self, share: int, n_shares: int) -> None:
        """Find the closest neighbours of one share of the clusters. All shares precede advance."""
    def borrow(self, lists: NeighborLists) -> None:
        """Instead of preparing, take the neighbours of the starting points from their lists."""
    def advance(self, n_clusters: int, max_gap: float) -> Floats:
        """Merge down to `n_clusters` or up to `max_gap`, and return all merges so far."""
    def read(self) -> tuple[Labels, Floats, Labels, Floats]:
        """Return the fields of the live Clusters."""
