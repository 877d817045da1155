"""The steps of a fit, a panel for each."""

import math
from functools import partial
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure

from cure import _core, pipeline
from cure.explain.scattering import scatter_and_shrink
from cure.model.fitted import fitted_model
from cure.plot.scatter import clusters, draw_rows
from cure.plot.style import INK, PALETTE, RED, cluster_colors, count
from cure.plot.views import choose_view
from cure.settings import Rules
from cure.space.points import Points
from cure.space.rows import Rows
from cure.support.types import Floats, Indices

_MOST_ROWS = 10_000
_MOST_ARROWS = 1000
_DARK, _FAINT = np.array([[0.3, 0.3, 0.3]]), np.array([[0.75, 0.75, 0.75]])


def steps(model: Any, X: Any) -> Figure:
    """Draw the paper's steps in six panels, laid out as `clusters` lays rows out.

    They show the sample, the partial clusters, what each outlier phase removed, the scattered
    points with arrows to their shrunk places, and the labels of all rows. X is the data of the fit.
    """
    fitted = fitted_model(model)
    phases, labels, transform = fitted.phases, fitted.summary.labels, fitted.transform
    rows = np.vstack([*pipeline.open_for(fitted, X).scan(partial(_pick, fitted.sample_indices))])
    if not np.array_equal(fitted.predictor.label(Rows(rows)), labels):
        raise ValueError("X must be the data that the model was fitted on.")
    n_rows, shown = len(rows), slice(None, None, 1 + len(rows) // _MOST_ROWS)
    coordinates = transform.to_points(rows)
    rows = transform.to_rows(coordinates[shown])  # For cosine, now at unit length.
    view = choose_view(fitted, rows)
    places, no_labels = view.place(rows), np.zeros(len(rows), np.int32)
    figure = pyplot.figure(figsize=(13, 8), layout="constrained")
    axes = list(figure.subplots(2, 3, sharex=True, sharey=True).flat)

    draw_rows(axes[0], places, no_labels, _DARK)
    titles = [f"A sample of {count(n_rows, 'row')}"]

    n_partial = max(fitted.n_clusters, math.ceil(n_rows / fitted.parameters["partition_reduction"]))
    partial_labels = _core.label_leaves(fitted.summary.linkage[: n_rows - n_partial], n_rows)
    draw_rows(axes[1], places, partial_labels[shown] % len(PALETTE), PALETTE)
    titles.append(count(n_partial, "partial cluster"))

    for phase, ax in enumerate(axes[2:4], 1):
        is_left = (phases[shown] == 0) | (phases[shown] > phase)
        draw_rows(ax, places[is_left], no_labels[is_left], _FAINT)
        ax.scatter(*places[phases[shown] == phase].T, 14, RED, marker="x", lw=0.8, gid="removed")
        titles.append(f"Phase {phase} removes {count(np.sum(phases == phase), 'row')}")

    is_kept = (phases == 0) & (labels >= 0)
    pale_colors = cluster_colors(fitted) * [1, 1, 1, 0.35]
    draw_rows(axes[4], places[is_kept[shown]], labels[shown][is_kept[shown]], pale_colors)
    ones = np.ones(n_rows, np.int32)
    points = Points(coordinates, ones, ones.cumsum() - 1, transform).take(np.flatnonzero(is_kept))
    groups = np.unique(labels[is_kept], return_inverse=True)[1].astype(np.int32)
    rules = Rules(fitted.parameters["n_representatives"], fitted.shrink, "members", transform.p)
    tails, heads = (view.place(r[:_MOST_ARROWS]) for r in scatter_and_shrink(points, groups, rules))
    axes[4].scatter(*tails.T, s=18, fc="white", ec=INK, lw=0.8, zorder=2, gid="scattered")
    axes[4].quiver(*tails.T, *(heads - tails).T, angles="xy", scale_units="xy", scale=1)
    axes[4].scatter(*heads.T, s=5, c=INK, lw=0, gid="representatives")
    titles.append(f"Scattered points, shrunk by {fitted.shrink:g}")

    titles.append(clusters(fitted, X, axes[5]).get_title("left"))
    for number, (ax, title) in enumerate(zip(axes, titles, strict=True), 1):
        view.set_up_axes(ax, places, f"({number}) {title}")
        ax.label_outer()
    return figure


def _pick(indices: Indices, block: Rows) -> Floats:
    return block.read(np.flatnonzero(np.isin(block.locate(slice(None)), indices)))
