"""Pictures of clusters and of trees. Each draws a bounded amount, whatever the size of the data."""

from cure.support.extras import needs_extra

with needs_extra("plot", "Plotting"):
    from cure.plot.panels import steps
    from cure.plot.scatter import clusters
    from cure.plot.tree import dendrogram

__all__ = ["clusters", "dendrogram", "steps"]
