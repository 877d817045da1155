"""What the pictures share: above all, the colour of each cluster."""

import numpy as np
from matplotlib import colormaps, pyplot
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.typing import ColorType

from cure.model.fitted import Model
from cure.plot.views import principal_axes
from cure.support.types import Floats

# The strong shades of Matplotlib's paired colours, then the pale ones. Grey is kept for outliers.
PALETTE = colormaps["tab20"]([i for start in (0, 1) for i in range(start, 20, 2) if i // 2 != 7])
INK, GREY, RED = "0.1", "0.5", "tab:red"

_MOST_CONTRASTED = 2000  # Smaller clusters just take the colours in turn.


def cluster_colors(model: Model) -> Floats:
    """Give each cluster, the largest first, the colour whose nearest use is farthest away.

    Only the model decides, so that a cluster has one colour in every picture.
    """
    labeler = model.predictor.labeler
    clusters, firsts = np.unique(labeler.labels, return_index=True)
    points = labeler.points[firsts[:_MOST_CONTRASTED]]
    places = points @ principal_axes(points, 3)  # Two would fold a globe onto itself.
    choices = np.arange(model.n_clusters) % len(PALETTE)
    nearest_use = np.full((len(PALETTE), len(places)), np.inf)
    for i, place in enumerate(places):
        choices[clusters[i]] = color = nearest_use[:, i].argmax()
        nearest_use[color] = np.minimum(nearest_use[color], np.linalg.norm(places - place, axis=1))
    return np.asarray(PALETTE[choices])


def new_axes(width: float = 8) -> Axes:
    return pyplot.figure(figsize=(width, 6), layout="constrained").add_subplot()


def legend_key(label: str, color: ColorType, marker: str, size: float = 6) -> Line2D:
    return Line2D([], [], label=label, color=color, marker=marker, linestyle="", markersize=size)


def add_legend(ax: Axes, keys: list[Line2D]) -> None:
    """It goes beside the axes, where it hides nothing."""
    ax.legend(
        handles=keys,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize="small",
        handletextpad=0.2,
        borderaxespad=0.2,
    )


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
