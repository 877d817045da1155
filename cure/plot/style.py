"""What the pictures share: above all, the colour of each cluster."""

import numpy as np
from matplotlib import colormaps, pyplot
from matplotlib.axes import Axes

from cure.model.fitted import Model
from cure.support.types import Floats

# The strong shades of Matplotlib's paired colours, then the pale ones. Grey is kept for outliers.
PALETTE = colormaps["tab20"]([i for start in (0, 1) for i in range(start, 20, 2) if i // 2 != 7])
INK, GREY, RED = "0.1", "0.5", "tab:red"

_MOST_CONTRASTED = 1024  # Smaller clusters just take the colours in turn.


def cluster_colors(model: Model) -> Floats:
    """Give each cluster, the largest first, the colour whose nearest use is farthest away.

    Only the model decides, so that a cluster has one colour in every picture.
    """
    labeler = model.predictor.labeler
    clusters, firsts = np.unique(labeler.labels, return_index=True)
    points = labeler.points[firsts[clusters >= 0][:_MOST_CONTRASTED]]
    choices = np.arange(model.n_clusters) % len(PALETTE)
    nearest_use = np.full((len(PALETTE), len(points)), np.inf)
    for i, point in enumerate(points):
        choices[i] = color = nearest_use[:, i].argmax()
        nearest_use[color] = np.minimum(nearest_use[color], np.linalg.norm(points - point, axis=1))
    return np.asarray(PALETTE[choices])


def new_axes(width: float = 8) -> Axes:
    return pyplot.figure(figsize=(width, 6), layout="constrained").add_subplot()


def write_numbers(ax: Axes, places: dict[int, Floats], colors: Floats) -> None:
    """Write some clusters' numbers, each in a box of its colour."""
    size = 9 if len(places) <= len(PALETTE) else 6
    for label, (x, y) in places.items():
        box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": colors[label], "lw": 1.5}
        ax.text(x, y, str(label), size=size, ha="center", va="bottom", bbox=box)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
