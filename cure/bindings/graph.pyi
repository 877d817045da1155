from cure.support.types import Floats, Labels

class Graph:
    def __init__(self, neighbors: Labels, distances: Floats, spacing: float) -> None: ...
    def flood(self, labels: Labels) -> Labels:
        """Grow the clusters over all points labelled -1 that edges lead to."""
    def smooth(self, labels: Labels, n_clusters: int) -> Labels:
        """Move the borders of flooded labels so that they cut less. A cluster may vanish."""
    def measure(self, labels: Labels, n_clusters: int) -> tuple[Floats, Floats]:
        """Return for each cluster the weight of the edges that leave it, and of all its edges."""
