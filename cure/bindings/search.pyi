from typing import TypeAlias

from cure.space.rows import AnyFloats
from cure.space.searches import NeighborLists
from cure.support.types import Floats, Labels

MAX_LIST: int
MAX_GRID_FEATURES: int
MAX_SCAN_FEATURES: int

_Work: TypeAlias = float  # What a call cost, in rough nanoseconds.

def merge_lists(lists: NeighborLists, rows: Labels, others: NeighborLists) -> None:
    """Give list rows[i] the nearest of its own entries and those of others' list i, each once."""

class Labeling:
    def __init__(self, scale: float, labels: Labels, reaches: Floats | None) -> None: ...

class Grid: ...

def sort_for_tree(points: Floats, order: Labels, splits_once: bool = False) -> int:
    """Sort some points' numbers as a k-d tree would, or only split them and say where."""

class KdTree:
    def __init__(self, points: Floats, p: float, order: Labels | None = None) -> None: ...
    def order(self) -> Labels:
        """Return the points in an order in which near ones mostly stand close together."""
    def query(self, queries: Floats, lists: NeighborLists) -> _Work:
        """Find each query's nearest points. Of equals, the lower index wins."""
    def fill_lists(self, lists: NeighborLists, share: int, n_shares: int) -> None:
        """Find the nearest other points for one share of the points."""
    def survey(self, labeling: Labeling, origin: Floats, width: float, cells_per_side: int) -> Grid:
        """Work out ahead the labels of a cube of cells, given in the units of the points."""
    def label(
        self, labeling: Labeling, rows: Floats, labels: Labels, grid: Grid | None = None
    ) -> int:
        """Fill `labels` up to the first row that is not finite, and return how many that is."""
    def connect(self, max_gap: float, parents: Labels, budget: _Work) -> bool:
        """Unite the points within `max_gap`, as disjoint sets. Say whether the budget sufficed."""

def number_chains(parents: Labels) -> Labels:
    """Unite rows of disjoint sets, which it overwrites, and number the sets by first point."""

class Scan:
    """The same searches for p = 2, by a matrix product. The points must not change."""

    members: Labels

    def __init__(self, points: Floats, members: Labels | None = None) -> None:
        """Search among `members`, or all points."""
    def query(self, queries: Floats, lists: NeighborLists) -> _Work: ...
    def label(
        self, labeling: Labeling, rows: AnyFloats, labels: Labels, are_directions: bool = False
    ) -> int:
        """Directions count as `normalize_rows` would leave them."""
    def connect(self, max_gap: float, parents: Labels, share: int, n_shares: int) -> None:
        """Do the same as a tree, for one share of the pairs."""

class Listing:
    """Improves list i, which is member i's, by the others. Calls that share no part may overlap."""

    def __init__(self, scan: Scan, lists: NeighborLists, n_parts: int) -> None: ...
    def compare(self, part: int, other: int) -> None:
        """Call for each part with itself, and then for each with each later one."""
    def finish(self, part: int) -> None:
        """A list that estimates could not decide gets a negative first neighbour."""
