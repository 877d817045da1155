from cure.support.types import Floats, Labels

def join(
    ends: Labels,
    sizes: Floats,
    keys: Floats | None = None,
    max_size: float = ...,
    n_clusters: int = 1,
) -> Floats:
    """Merge along edges, by Kruskal's algorithm. Return the merges, with edges for heights."""

def cluster_means(points: Floats, sizes: Labels, labels: Labels) -> Floats: ...

class Graph:
    def __init__(
        self, neighbors: Labels, lengths: Floats, masses: Floats, groups: Labels, one_sided: float
    ) -> None: ...
    def link(self, parts: Labels, radii: Floats, pools_sides: bool) -> tuple[Labels, Floats]:
        """Return for each merge two points, and its cost, cut, two volumes and closeness."""
    def cut(self, labels: Labels) -> float: ...
    def smooth(self, labels: Labels, sizes: Labels, spare: Floats, n_rounds: int) -> Labels:
        """Move the borders so that they cut less. No cluster loses more than it can spare."""
