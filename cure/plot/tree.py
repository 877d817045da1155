"""Dendrograms, of a linkage matrix or of a model's sample."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike

from cure.hierarchy import check_linkage_matrix
from cure.model.fitted import Model
from cure.plot.outline import Branch, Outline
from cure.plot.style import (
    GREY,
    INK,
    add_legend,
    cluster_colors,
    count,
    fitted_model,
    legend_key,
    new_axes,
)
from cure.support.types import Indices, Labels

if TYPE_CHECKING:
    from cure.estimator import CURE

_USUAL_TIPS = 40
_MOST_TIPS = 100  # To show that many names or clusters.
_LONGEST_NAME = 30
_RED = "tab:red"
_MIXED = -2  # In place of a cluster's label.


def dendrogram(
    Z: "ArrayLike | CURE | Model", ax: Axes | None = None, *, labels: Iterable[object] | None = None
) -> Axes:
    """Draw a tree: all of it up to 40 rows, and beyond that its top branches with their sizes.

    The last merges of a large tree mostly pick up stray rows, so the smallest side branches are
    left out. A model's clusters have the colours that `clusters` gives them, and the long stems
    show which other numbers of clusters the data would bear. In a linkage matrix, a merge that is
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
    # A cluster's branch may be smaller than the cluster, whose border was settled later.
    smallest = sizes[:_MOST_TIPS].min(initial=n_rows) // 2
    outline = Outline(merges, max(n_tips, _USUAL_TIPS), smallest)

    ax = ax or new_axes(max(8, len(outline.tip_sizes) / 7))
    if model and sample:
        _draw_clusters(ax, outline, model, sample.labels)
    else:
        _draw_inversions(ax, outline)
    _frame(ax, outline, names)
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
        for _, height, _, (left, right) in forks
    ]
    ax.add_collection(LineCollection(links, colors=colors, linewidths=1.2, gid="links"))


def _draw_inversions(ax: Axes, outline: Outline) -> None:
    inverted = [any(part.height > fork.height for part in fork.parts) for fork in outline.forks]
    _draw_forks(ax, outline.forks, [_RED if is_inverted else INK for is_inverted in inverted])
    ax.set_title(count(outline.n_rows, "row"), loc="left", size="medium")
    if any(inverted):
        add_legend(ax, [legend_key("inversion", _RED, "_")])


def _draw_clusters(ax: Axes, outline: Outline, model: Model, row_labels: Labels) -> None:
    """Colour the branches that hold one cluster, number them, and show where the tree was cut."""
    tips, palette = outline.find_tips(), cluster_colors(model)
    tip_labels = [_majority(row_labels[tips == tip]) for tip in range(len(outline.tip_sizes))]

    def label_of(branch: Branch) -> int:
        held = set(tip_labels[branch.tips])
        held = held - {-1} or held
        return held.pop() if len(held) == 1 else _MIXED

    def color_of(branch: Branch) -> ColorType:
        label = label_of(branch)
        return tuple(palette[label]) if label >= 0 else GREY if label == -1 else INK

    _draw_forks(ax, outline.forks, list(map(color_of, outline.forks)))
    above = [fork for fork in outline.forks if label_of(fork) == _MIXED]
    stems = [(part, fork) for fork in above for part in fork.parts if label_of(part) != _MIXED]
    for branch, fork in stems:
        ax.plot([branch.x] * 2, [branch.height, fork.height], c=color_of(branch), lw=1.6)
    clusters = [branch for branch, _ in stems if label_of(branch) >= 0]
    size = 10 if len(clusters) <= _USUAL_TIPS / 2 else 6
    for branch in clusters:
        box = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": color_of(branch)}
        number = str(label_of(branch))
        ax.text(branch.x, branch.height, number, size=size, ha="center", va="bottom", bbox=box)

    highest_within = max((branch.height for branch in clusters), default=np.inf)
    lowest_between = min((fork.height for fork in above), default=0)
    if len(clusters) == model.n_clusters and highest_within < lowest_between:
        cut = (highest_within + lowest_between) / 2
        ax.axhline(cut, c=GREY, ls="--", lw=0.8, zorder=0, gid="cut")
    title = f"{count(model.n_clusters, 'cluster')} in a sample of {count(outline.n_rows, 'row')}"
    ax.set_title(title, loc="left", size="medium")


def _majority(labels: Labels) -> int:
    counts = np.bincount(labels + 1)
    return int(counts.argmax()) - 1 if 2 * counts.max() > len(labels) else _MIXED


def _frame(ax: Axes, outline: Outline, names: list[object] | None) -> None:
    sizes = outline.tip_sizes
    ax.autoscale_view()
    ax.set(xlim=(-1, len(sizes)), ylim=(0, None), ylabel="merge height")
    ax.spines[["top", "right"]].set_visible(False)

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
    ax.set_xlabel(meaning)


def _shorten(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
