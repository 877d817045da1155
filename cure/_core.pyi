from collections.abc import Sequence
from threading import Event

from cure.arrays import Floats, Labels, Mask
from cure.clusters import Clusters, Rules
from cure.neighbors import NeighborLists

MAX_GRID_FEATURES: int
VECTOR_PATHS: tuple[str, ...]  # Those that this CPU has. The last is the default.

def use_vector_path(name: str) -> None:
    """Make objects built from now on use this instruction set. For tests and benchmarks."""

def stop_this_thread_on(event: Event) -> None:
    """Once the event is set, this thread's calls into the core raise CancelledError."""

def raise_if_stopped() -> None:
    """Raise as a call into the core would. For long loops in Python."""

def group_rows(rows: Floats) -> tuple[Labels, Labels]:
    """Number the distinct rows. Return each row's number, and each number's first row."""

def normalize_rows(rows: Floats) -> Floats:
    """Scale rows to length 1, stopping before the first that is zero or not finite."""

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

class Index:
    def __init__(self, points: Floats, p: float) -> None: ...
    def order(self) -> Labels:
        """Return the points in an order in which near ones mostly stand close together."""
    def nearest(self, queries: Floats) -> tuple[Labels, Floats]:
        """Return each query's nearest point and its distance. Of equals, the lower index wins."""
    def fill_lists(self, lists: NeighborLists, share: int, n_shares: int) -> None:
        """Find the nearest other points for one share of the points."""

class Grid: ...

class Labeling:
    def __init__(
        self, points: Index, scale: float, labels: Labels, reaches: Floats | None
    ) -> None: ...
    def survey(self, origin: Floats, width: float, cells_per_side: int) -> Grid:
        """Work out ahead the labels of a cube of cells, given in the units of the points."""
    def label(self, rows: Floats, labels: Labels, grid: Grid | None) -> int:
        """Fill `labels` up to the first row that is not finite, and return how many that is."""

class Graph:
    def __init__(self, neighbors: Labels, distances: Floats, spacing: float) -> None: ...
    def flood(self, labels: Labels) -> Labels:
        """Grow the clusters over all points labelled -1 that edges lead to."""
    def smooth(self, labels: Labels, n_clusters: int) -> Labels:
        """Move the borders of flooded labels so that they cut less. A cluster may vanish."""
    def measure(self, labels: Labels, n_clusters: int) -> tuple[Floats, Floats]:
        """Return for each cluster the weight of the edges that leave it, and of all its edges."""
