"""Dendrograms, of a linkage matrix or of a model's sample."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from cure.explain.description import shorten
from cure.model.fitted import Model, fitted_model
from cure.plot.outline import Outline
from cure.plot.style import GREY, INK, RED, cluster_colors, count, new_axes, write_numbers
from cure.support.types import Floats
from cure.tree.linkage_matrix import check_linkage_matrix

_USUAL_TIPS = 40
_MOST_TIPS = 100  # To show that many names or clusters.
_STRAY_FRACTION = 1 / 200  # Of the rows. A smaller side branch is left out, unless it is a cluster.


def dendrogram(Z: Any, ax: Axes | None = None, *, labels: Iterable[object] | None = None) -> Axes:
    """Draw the top of a tree, without small side branches.

    A model's clusters have the colours that `clusters` gives them; a dashed line shows the cut,
    and dotted ones the other suggested values of k. In a linkage matrix, a merge that is lower
    than one of its children, an inversion, is drawn in red.

    Parameters
    ----------
    Z : fitted `cure.CURE`, or array-like of shape (n_samples - 1, 4)
        A model, for the tree of its sample; or a linkage matrix in merge order.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.
    labels : sequence, optional
        A name for each row of the data. Up to 100 named rows are all drawn; beyond that, a branch
        is named for one of its rows.
    """
    model = fitted_model(Z) if hasattr(Z, "fit") else None
    tree = model.summary.linkage if model else check_linkage_matrix(Z)
    n_rows = len(tree) + 1
    names = None if labels is None else _name_rows(list(labels), n_rows, model)

    sizes = np.bincount(model.summary.labels + 1)[1:][:_MOST_TIPS] if model else np.empty(0, int)
    n_tips = n_rows if names and n_rows <= _MOST_TIPS else min(2 * len(sizes), _MOST_TIPS)
    min_size = sizes.min(initial=n_rows)
    if model and model.parameters["distance_threshold"] is None:
        min_size //= 2  # A branch may be smaller than its cluster, whose border is settled later.
    min_side = max(1, min(min_size, int(_STRAY_FRACTION * n_rows)))
    outline = Outline(tree, max(n_tips, _USUAL_TIPS), min_side)

    ax = ax or new_axes(max(8, outline.n_tips / 7))
    if model:
        _draw_clusters(ax, outline, model)
    else:
        colors = np.tile(to_rgba(INK), (len(outline.x), 1))
        heights = outline.heights
        is_inversion = heights[outline.n_tips :] < heights[outline.children].max(axis=1)
        colors[outline.n_tips :][is_inversion] = to_rgba(RED)
        _draw_branches(ax, outline, colors, count(n_rows, "row"))
    _name_tips(ax, outline, names, n_rows)
    return ax


def _name_rows(labels: list[object], n_rows: int, model: Model | None) -> list[object]:
    if len(labels) == n_rows:
        return labels
    if model and len(labels) > model.sample_indices.max() >= n_rows:
        return [labels[i] for i in model.sample_indices]
    raise ValueError(f"labels must have a name for each row of the data, not {len(labels):,}.")


def _draw_branches(ax: Axes, outline: Outline, colors: Floats, title: str) -> None:
    """Draw a bar for each merge, and a stem from each child up to the bar."""
    x, heights, children = outline.x, outline.heights, outline.children.ravel()
    bars = heights[outline.n_tips :]
    ax.hlines(bars, *x[outline.children].T, color=colors[outline.n_tips :])
    ax.vlines(x[children], heights[children], bars.repeat(2), color=colors[children])
    ax.set(ylim=(0, None), ylabel="merge height")
    ax.set_title(title, loc="left", size="medium")
    ax.spines[["top", "right"]].set_visible(False)


def _draw_clusters(ax: Axes, outline: Outline, model: Model) -> None:
    """Draw each branch under the cut in its cluster's colour, and write the cluster's number."""
    tree, sample_labels, k = model.summary.linkage, model.summary.labels, model.n_clusters
    threshold = model.parameters["distance_threshold"]
    is_default = threshold is None and model.parameters["shrink"] == "auto"
    labels, bars = sample_labels[outline.rows], outline.heights[outline.n_tips :]
    if threshold is not None:
        n_undone, levels = np.sum(bars > threshold), {f"threshold {threshold:g}": threshold}
    elif is_default:
        n_undone = np.sum(outline.merges > len(tree) - k)
        levels = _find_levels(tree[:, 2], {n: n - 1 for n in (k, *model.suggested_n_clusters)})
    else:
        # In the paper's tree, branches of outliers may come off before the last cluster does.
        found, firsts = np.unique(labels[outline.children[::-1]], return_index=True)
        n_undone = firsts[found >= 0].max(initial=0) // 2 + 1 if k > 1 else 0
        levels = _find_levels(bars, {k: n_undone}) if n_undone >= k - 1 else {}
    is_undone = np.arange(len(labels)) >= len(labels) - n_undone

    # With more clusters than tips, a tip may hold many, and is then grey.
    labels[outline.sizes > 4 * np.bincount(sample_labels + 1)[labels + 1]] = -1
    palette = np.vstack([cluster_colors(model), to_rgba(GREY)])
    colors = palette[labels]
    colors[is_undone] = to_rgba(INK)
    title = f"{count(k, 'cluster')} in a sample of {count(len(sample_labels), 'row')}"
    _draw_branches(ax, outline, colors, title)
    if is_default:
        _use_log_heights(ax, outline.heights, outline.heights[~is_undone].max())
    _mark_levels(ax, levels, has_cut=k > 1 or threshold is not None)

    is_top = ~is_undone & (labels >= 0)
    is_top[outline.children[~is_undone[outline.n_tips :]]] = False
    places = np.column_stack([outline.x, outline.heights.clip(ax.get_ylim()[0])])
    # Of the branches with one label, the largest comes last and gets the number.
    tops = sorted(np.flatnonzero(is_top), key=outline.sizes.item)
    write_numbers(ax, {labels[node]: places[node] for node in tops}, palette)


def _find_levels(heights: Floats, n_undone: dict[int, int]) -> dict[str, float]:
    """For each k, name a height under so many of the last merges, unless inversions leave none."""
    levels = {}
    for k, count_above in n_undone.items():
        above, below = np.split(heights[::-1], [count_above])
        if len(above) and (high := above.min()) >= (low := below.max(initial=0)):
            levels[f"k = {k:,}"] = np.sqrt(high) * np.sqrt(low) or high / 2
    return levels


def _use_log_heights(ax: Axes, heights: Floats, highest_within: float) -> None:
    """The default fit's heights have no unit, and one wide gap would flatten all the rest."""
    if heights.any():
        low, high = max(heights[heights > 0].min(), highest_within / 10) / 1.2, heights.max()
        ax.set_ylim(low, high * (high / low) ** 0.05)
        ax.set(yscale="log", ylabel="merge height (log scale)")
        ax.tick_params("y", which="both", labelleft=False)


def _mark_levels(ax: Axes, levels: dict[str, float], has_cut: bool) -> None:
    """Draw named lines, the cut first, but none whose name would cover an earlier one's."""
    taken: list[float] = []
    for number, (name, height) in enumerate(levels.items()):
        y = (ax.transData - ax.transAxes).transform((0, height))[1]
        if 0 < y < 1 and all(abs(y - other) > 0.03 for other in taken):
            is_cut = has_cut and number == 0
            color, style, gid = (INK, "--", "cut") if is_cut else (GREY, ":", "suggestion")
            ax.axhline(height, c=color, ls=style, lw=0.8, zorder=0, gid=gid)
            ax.text(1.01, y, name, transform=ax.transAxes, size="small", va="center")
            taken.append(y)


def _name_tips(ax: Axes, outline: Outline, names: list[object] | None, n_rows: int) -> None:
    tips = np.argsort(outline.x[: outline.n_tips])
    rows, sizes = outline.rows[tips], outline.sizes[tips]
    if names or len(tips) == n_rows:
        ticks = [shorten(str(names[row] if names else row)) for row in rows]
        ticks = [f"{t} +{n - 1:,}" if n > 1 else t for t, n in zip(ticks, sizes, strict=True)]
        meaning = "row" if len(tips) == n_rows else "a row of the branch, and how many more"
    else:
        ticks, meaning = [f"{size:,}" for size in sizes], "rows in the branch"
    if outline.min_size > 1:
        meaning += f" (side branches of under {outline.min_size:,} are left out)"
    ax.set_xticks(range(len(ticks)), ticks, rotation=90, size=8, parse_math=False, usetex=False)
    ax.set(xlim=(-1, len(ticks)), xlabel=meaning)
