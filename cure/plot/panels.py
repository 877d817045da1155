"""The steps of a fit, a panel for each."""

import math
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure

from cure import _core, pipeline
from cure.explain.scattering import scatter_and_shrink
from cure.model.fitted import Model, OldModelError, fitted_model
from cure.plot.scatter import clusters, draw_rows, frame
from cure.plot.style import INK, PALETTE, RED, cluster_colors, count
from cure.plot.views import choose_view
from cure.settings import Rules
from cure.space.points import Points
from cure.space.rows import Rows
from cure.support.types import Floats, Indices

if TYPE_CHECKING:
    from cure.estimator import CURE

_MOST_ROWS = 10_000
_MOST_ARROWS = 1000
_FAINT = np.array([[0.75, 0.75, 0.75, 1]])


def steps(model: "CURE", X: Any) -> Figure:
    """Draw the paper's steps in six panels, laid out as `clusters` lays rows out.

    They show the sample, the partial clusters, what each outlier phase removed, the scattered
    points with arrows to their shrunk places, and the labels of all rows. X is the data of the fit.
    """
    fitted = fitted_model(model)
    sample, parameters, transform = fitted.sample, fitted.parameters, fitted.transform
    if not sample or sample.phases is None:
        raise OldModelError("outlier phases")
    coordinates = transform.to_points(_read_sample(fitted, X))
    n_rows, shown = len(coordinates), slice(None, None, 1 + len(coordinates) // _MOST_ROWS)
    rows = transform.to_rows(coordinates[shown])
    view = choose_view(fitted, rows, None)
    places, no_labels = view.spread(rows), np.zeros(len(rows), np.int32)
    figure = pyplot.figure(figsize=(13, 8), layout="constrained")
    axes = list(figure.subplots(2, 3, sharex=True, sharey=True).flat)

    draw_rows(axes[0], places, no_labels, _FAINT * [0.4, 0.4, 0.4, 1])
    titles = [f"A sample of {count(n_rows, 'row')}"]

    n_partial = max(fitted.n_clusters, math.ceil(n_rows / parameters["partition_reduction"]))
    partial_labels = _core.label_leaves(sample.linkage[: n_rows - n_partial], n_rows)
    draw_rows(axes[1], places, partial_labels[shown] % len(PALETTE), PALETTE)
    titles.append(count(n_partial, "partial cluster"))

    for phase, ax in enumerate(axes[2:4], 1):
        is_left = ~np.isin(sample.phases[shown], range(1, phase + 1))
        draw_rows(ax, places[is_left], no_labels[is_left], _FAINT)
        removed = places[sample.phases[shown] == phase]
        ax.scatter(*removed.T, s=14, c=RED, marker="x", lw=0.8, gid="removed")
        titles.append(f"Phase {phase} removes {count(np.sum(sample.phases == phase), 'row')}")

    is_kept = (sample.phases == 0) & (sample.labels >= 0)
    colors = cluster_colors(fitted) * [1, 1, 1, 0.35]
    draw_rows(axes[4], places[is_kept[shown]], sample.labels[shown][is_kept[shown]], colors)
    ones = np.ones(n_rows, np.int32)
    points = Points(coordinates, ones, ones.cumsum() - 1, transform).select(is_kept)
    labels = np.unique(sample.labels[is_kept], return_inverse=True)[1].astype(np.int32)
    rules = Rules(parameters["n_representatives"], fitted.shrink, "members", transform.p)
    tails, heads = (view.place(r[:_MOST_ARROWS]) for r in scatter_and_shrink(points, labels, rules))
    axes[4].scatter(*tails.T, s=18, fc="white", ec=INK, lw=0.8, zorder=2, gid="scattered")
    axes[4].quiver(
        *tails.T, *(heads - tails).T, angles="xy", scale_units="xy", scale=1, headwidth=5
    )
    axes[4].scatter(*heads.T, s=5, c=INK, lw=0, gid="representatives")
    titles.append(f"Scattered points, shrunk by {fitted.shrink:g}")

    clusters(fitted, X, axes[5])
    titles.append(axes[5].get_title("left"))
    for number, (ax, title) in enumerate(zip(axes, titles, strict=True), 1):
        frame(ax, view, places)
        ax.set_title(f"({number}) {title}", loc="left", size="medium")
        ax.label_outer()
    return figure


def _read_sample(model: Model, X: Any) -> Floats:
    with closing(pipeline.open_for(model, X).scan(partial(_pick, model.sample_indices))) as blocks:
        rows = np.concatenate(list(blocks))
    if not model.sample or not np.array_equal(
        model.predictor.label(Rows(rows)), model.sample.labels
    ):
        raise ValueError("X must be the data that the model was fitted on.")
    return rows


def _pick(indices: Indices, block: Rows) -> Floats:
    return block.read(np.flatnonzero(np.isin(block.locate(slice(None)), indices)))
