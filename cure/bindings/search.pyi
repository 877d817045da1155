from cure.space.neighbors import NeighborLists
from cure.support.types import Floats, Labels

MAX_GRID_FEATURES: int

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
