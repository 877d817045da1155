"""Dendrograms, of a linkage matrix or of a model's sample."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike

from cure.model.fitted import Model, SampleSummary, fitted_model
from cure.plot.outline import Branch, Outline
from cure.plot.style import (
    GREY,
    INK,
    RED,
    add_legend,
    cluster_colors,
    count,
    legend_key,
    new_axes,
)
from cure.support.types import Floats, Indices, Labels
from cure.tree.linkage_matrix import check_linkage_matrix

if TYPE_CHECKING:
    from cure.estimator import CURE

_USUAL_TIPS = 40
_MOST_TIPS = 100  # To show that many names or clusters.
_LONGEST_NAME = 30
_LEAST_VOTE = 0.25  # With less, a branch is a bundle of clusters too many to draw apart.


class _Level(NamedTuple):
    name: str
    height: float
    is_chosen: bool


def dendrogram(
    Z: "ArrayLike | CURE | Model", ax: Axes | None = None, *, labels: Iterable[object] | None = None
) -> Axes:
    """Draw a tree: all of it up to 40 rows, and beyond that its top branches with their sizes.

    The last merges of a large tree mostly pick up stray rows, so the smallest side branches are
    left out. A model's clusters have the colours that `clusters` gives them; a dashed line shows
    the cut, and dotted ones the other suggested values of k. In a linkage matrix, a merge that is
    lower than one of its parts, an inversion, is drawn in red.

    Parameters
    ----------
    Z : fitted `cure.CURE`, or array-like of shape (n_samples - 1, 4)
        A model, for the tree of its sample; or a linkage matrix in merge order.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.
    labels : sequence, optional
        A name for each row of the data. Up to 100 named rows are all drawn; beyond that, a branch
        is named for its first row.
    """
    model = fitted_model(Z) if isinstance(Z, Model) or hasattr(Z, "fit") else None
    sample = model.sample if model else None
    if model and not sample:
        raise ValueError("This model was saved without its tree. Fit it again to draw one.")
    merges = sample.linkage if sample else check_linkage_matrix(Z)  # type: ignore[arg-type]
    n_rows = len(merges) + 1
    names = None if labels is None else _name_rows(list(labels), n_rows, model)

    sizes = np.bincount(sample.labels + 1)[1:] if sample else np.empty(0, np.int64)
    n_tips = n_rows if names and n_rows <= _MOST_TIPS else min(2 * len(sizes), _MOST_TIPS)
    smallest = sizes[:_MOST_TIPS].min(initial=n_rows)
    if model and model.parameters["distance_threshold"] is None:
        smallest //= 2  # A branch may be smaller than its cluster, whose border is settled later.
    outline = Outline(merges, max(n_tips, _USUAL_TIPS), smallest)

    ax = ax or new_axes(max(8, len(outline.tip_sizes) / 7))
    if model and sample:
        _draw_model(ax, outline, model, sample)
    else:
        _draw_inversions(ax, outline)
    _name_tips(ax, outline, names)
    return ax


def _name_rows(labels: Sequence[object], n_rows: int, model: Model | None) -> list[object]:
    if len(labels) == n_rows:
        return list(labels)
    if model and len(labels) > model.sample_indices.max() >= n_rows:
        return [labels[i] for i in model.sample_indices]
    raise ValueError(f"labels must have a name for each row of the data, not {len(labels):,}.")


def _draw_forks(ax: Axes, forks: list[Branch], colors: list[ColorType]) -> None:
    links = [
        [(left.x, left.height), (left.x, height), (right.x, height), (right.x, right.height)]
        for _, height, _, (left, right), _ in forks
    ]
    ax.add_collection(LineCollection(links, colors=colors, linewidths=1.2, gid="links"))
    ax.autoscale_view()
    ax.set(ylim=(0, None), ylabel="merge height")
    ax.spines[["top", "right"]].set_visible(False)


def _draw_inversions(ax: Axes, outline: Outline) -> None:
    inverted = [any(part.height > fork.height for part in fork.parts) for fork in outline.forks]
    _draw_forks(ax, outline.forks, [RED if is_inverted else INK for is_inverted in inverted])
    ax.set_title(count(outline.n_rows, "row"), loc="left", size="medium")
    if any(inverted):
        add_legend(ax, [legend_key("inversion", RED, "_")])


def _draw_model(ax: Axes, outline: Outline, model: Model, sample: SampleSummary) -> None:
    """Draw each cluster's branch in its colour, and the merges between them in ink."""
    label_of, palette = _make_vote(outline, sample.labels), cluster_colors(model)
    n_undone, levels = _find_cut(outline, model, sample.linkage[:, 2], label_of)
    branches, n_within = outline.cut(n_undone), len(outline.forks) - n_undone
    within, between = outline.forks[:n_within], outline.forks[n_within:]
    colors: dict[int, ColorType] = {}  # For each tip.
    for branch in branches:
        color = tuple(palette[label_of(branch)]) if label_of(branch) >= 0 else GREY
        colors |= dict.fromkeys(branch.tips, color)
    _draw_forks(ax, outline.forks, [colors[fork.tips[0]] for fork in within] + [INK] * n_undone)
    if _is_default_fit(model):
        _use_log_heights(ax, outline.forks, within)
    _mark_levels(ax, levels)

    stem_tops = {part.tips: fork.height for fork in between for part in fork.parts}
    size = 10 if len(branches) <= _USUAL_TIPS / 3 else 6
    for branch in branches:
        x, foot, color = branch.x, max(branch.height, ax.get_ylim()[0]), colors[branch.tips[0]]
        if between:
            ax.plot([x, x], [foot, stem_tops[branch.tips]], c=color, lw=1.6)
        if label_of(branch) >= 0:
            box = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": color}
            ax.text(x, foot, str(label_of(branch)), size=size, ha="center", va="bottom", bbox=box)
    title = f"{count(model.n_clusters, 'cluster')} in a sample of {count(outline.n_rows, 'row')}"
    ax.set_title(title, loc="left", size="medium")


def _is_default_fit(model: Model) -> bool:
    return model.parameters["shrink"] == "auto" and model.parameters["distance_threshold"] is None


def _make_vote(outline: Outline, labels: Labels) -> Callable[[Branch], int]:
    """Give the commonest label in a branch. At a cluster's border, labels may leave the tree."""
    tips = outline.find_tips()
    order = np.argsort(tips)
    labels, starts = labels[order], np.searchsorted(tips[order], range(len(outline.tip_sizes) + 1))

    @cache
    def vote(tips: range) -> int:
        counts = np.bincount(labels[starts[tips.start] : starts[tips.stop]] + 1)
        return int(counts.argmax()) - 1 if counts.max() >= _LEAST_VOTE * counts.sum() else -1

    return lambda branch: vote(branch.tips)


def _find_cut(
    outline: Outline, model: Model, heights: Floats, label_of: Callable[[Branch], int]
) -> tuple[int, list[_Level]]:
    """Return how many forks lie above the clusters, and the heights to mark."""
    forks, k, threshold = outline.forks, model.n_clusters, model.parameters["distance_threshold"]
    if threshold is not None:
        n_undone = sum(fork.height > threshold for fork in forks)
        return n_undone, [_Level(f"threshold {threshold:g}", threshold, True)]

    if _is_default_fit(model):  # Its heights never fall, so every k has a level.
        roots = np.sqrt(np.append(heights[::-1], 0))
        ks = (each for each in (k, *model.suggested_n_clusters) if each > 1)
        levels = [_Level(f"k = {n:,}", roots[n - 2] * roots[n - 1], n == k) for n in ks]
        return sum(fork.merge > len(heights) - k for fork in forks), levels

    # In the paper's tree, branches of outliers may come off before the last cluster does.
    fewest = min(k - 1, len(forks))
    cuts = range(fewest, len(forks) + 1)
    n_undone = next((n for n in cuts if len({-1, *map(label_of, outline.cut(n))}) > k), fewest)
    highest = max(branch.height for branch in outline.cut(n_undone))
    lowest = min((fork.height for fork in forks[len(forks) - n_undone :]), default=0)
    has_level = n_undone >= k - 1 and highest < lowest  # Inversions may leave none.
    return n_undone, [_Level(f"k = {k:,}", (highest + lowest) / 2, True)] if has_level else []


def _use_log_heights(ax: Axes, forks: list[Branch], within: list[Branch]) -> None:
    """The default fit's heights have no unit, and one wide gap would flatten all the rest."""
    if heights := [fork.height for fork in forks if fork.height > 0]:
        faintest = within[-1].height / 10 if within else 0  # Far below the cut, nothing matters.
        low, high = max(heights[0], faintest) / 1.2, heights[-1]
        ax.set_ylim(low, high * (high / low) ** 0.05)
        ax.set(yscale="log", ylabel="merge height (log scale)")
        ax.tick_params("y", which="both", labelleft=False)


def _mark_levels(ax: Axes, levels: list[_Level]) -> None:
    """Draw named lines, but none whose name would cover an earlier one's."""
    to_share = ax.transData + ax.transAxes.inverted()
    drawn: dict[float, _Level] = {}
    for level in levels:
        share = to_share.transform((0, level.height))[1]
        if 0 < share < 1 and all(abs(share - other) > 0.03 for other in drawn):
            color, style, gid = (INK, "--", "cut") if level.is_chosen else (GREY, ":", "suggestion")
            ax.axhline(level.height, c=color, ls=style, lw=0.8, zorder=0, gid=gid)
            drawn[share] = level
    side, shown = ax.secondary_yaxis("right"), drawn.values()
    side.set_ticks([level.height for level in shown], [level.name for level in shown], size="small")
    side.minorticks_off()
    side.spines["right"].set_visible(False)


def _name_tips(ax: Axes, outline: Outline, names: list[object] | None) -> None:
    sizes = outline.tip_sizes
    is_whole = len(sizes) == outline.n_rows
    if names or is_whole:
        first_rows: Indices = np.unique(outline.find_tips(), return_index=True)[1][-len(sizes) :]
        ticks = [_shorten(str(names[row] if names else row)) for row in first_rows]
        ticks = [t + f" +{n - 1:,}" * int(n > 1) for t, n in zip(ticks, sizes, strict=True)]
        meaning = "row" if is_whole else "a row of the branch, and how many more"
    else:
        ticks, meaning = [f"{size:,}" for size in sizes], "rows in the branch"
    if outline.min_size > 1:
        meaning += f" (side branches of under {outline.min_size:,} are left out)"
    ax.set_xticks(range(len(ticks)), ticks, rotation=90, size=8, parse_math=False, usetex=False)
    ax.set(xlim=(-1, len(sizes)), xlabel=meaning)


def _shorten(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
