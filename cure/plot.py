"""Pictures of clusters and of trees. Each draws a bounded amount, whatever the size of the data."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cure import pipeline
from cure.hierarchy import check_linkage_matrix
from cure.io.arrays import ArrayRows
from cure.model.fitted import Model
from cure.space.metrics import BadRowError, Cosine, Haversine
from cure.support.execution import SERIAL
from cure.support.extras import needs_extra
from cure.support.types import Floats, Indices, Labels, Names

with needs_extra("plot", "Plotting"):
    from matplotlib import colormaps, pyplot
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection
    from matplotlib.lines import Line2D
    from matplotlib.patheffects import withStroke

if TYPE_CHECKING:
    from cure.estimator import CURE

__all__ = ["clusters", "dendrogram"]

_MOST_ROWS = 30_000
_MOST_VALUES = 1 << 23  # Fewer rows are drawn if they are wide.
_MOST_REPRESENTATIVES = 3000
_MOST_NUMBERED = 100
_MOST_CONTRASTED = 2000
_ROWS_FOR_COMPONENTS = 1000
_ROWS_TO_PLACE_A_NUMBER = 200
_MOST_MERGES = 39
_TWIGS_PER_TREE = 200  # A side branch with less than this part of the rows is a twig.

# The strong shades of Matplotlib's paired colours, then the pale ones. Grey is kept for outliers.
_PALETTE = colormaps["tab20"]([i for start in (0, 1) for i in range(start, 20, 2) if i // 2 != 7])
_INK, _GREY, _RED = "0.1", "0.6", "tab:red"


def clusters(model: "CURE | Model", X: Any, ax: Axes | None = None) -> Axes:
    """Draw rows in their clusters' colours, with the representatives and any marked outliers.

    Large data is thinned by a uniform sample. More than two columns are projected on their first
    two principal components. Cosine rows are drawn at unit length, and haversine rows as a map.

    Parameters
    ----------
    model : fitted `cure.CURE`
    X : anything that `model.predict` takes
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.
    """
    fitted: object = getattr(model, "_model", model)
    if not isinstance(fitted, Model):
        raise TypeError(f"model must be a fitted CURE, not this {type(model).__name__}.")
    source = pipeline.open_for(fitted, X)
    sample = source.sample(min(_MOST_ROWS, 1 + _MOST_VALUES // source.n_features), 0, SERIAL)
    try:
        labels = fitted.predictor.label(ArrayRows(sample.rows))
    except BadRowError as error:
        raise BadRowError(int(sample.indices[error.row]), error.fault) from None

    rows, metric = sample.rows, fitted.transform.metric
    names = fitted.feature_names or tuple(f"column {i}" for i in range(fitted.n_features))
    if isinstance(metric, Cosine):
        rows, names = metric.embed(rows), tuple(f"{name}, at unit length" for name in names)
    view = _map_view(rows) if isinstance(metric, Haversine) else _flat_view(rows, names)
    places = view.place(rows)
    if view.y_name is None:  # One column: spread the rows out, so that their density shows.
        places[:, 1] = np.random.default_rng(0).uniform(-1, 1, len(places))

    ax = ax or _new_axes()
    _draw_rows(ax, places, labels, _choose_colors(view.place(fitted.centers)))
    _draw_representatives(ax, view.place(fitted.representatives), fitted.predictor.labeler.labels)
    if fitted.n_clusters <= _MOST_NUMBERED:
        _number_clusters(ax, places, labels)
    _frame(ax, view, places)
    shown = f"{len(places):,} of " if len(places) < sample.n_source_rows else ""
    title = f"{_count(fitted.n_clusters, 'cluster')}, {shown}{_count(sample.n_source_rows, 'row')}"
    ax.set_title(title, loc="left", size="medium")
    key = [_key("representatives", _INK, marker="o")]
    _add_legend(ax, key + ([_key("outliers", _GREY, marker="x")] if (labels < 0).any() else []))
    return ax


class _View(NamedTuple):
    place: Callable[[Floats], Floats]  # From rows to places in the plane.
    x_name: str
    y_name: str | None
    aspect: float = 1  # How much longer a unit of y is than a unit of x.


def _flat_view(rows: Floats, names: Names) -> _View:
    if len(names) == 1:
        return _View(lambda rows: np.pad(rows, [(0, 0), (0, 1)]), names[0], None)
    if len(names) == 2:
        return _View(np.copy, names[0], names[1])
    some = rows[:: 1 + len(rows) // _ROWS_FOR_COMPONENTS]
    mean = (some / len(some)).sum(axis=0)
    components = np.zeros((2, len(names)))
    components[: len(some)] = np.linalg.svd(some - mean, full_matrices=False).Vh[:2]
    return _View(
        lambda rows: (rows - mean) @ components.T, "principal component 1", "principal component 2"
    )


def _map_view(rows: Floats) -> _View:
    """Cut the globe open at the widest gap in longitude, so that no cluster is cut needlessly."""
    latitudes, longitudes = np.degrees(rows).T
    around = np.sort((longitudes + 180) % 360 - 180)
    gaps = np.diff(around, prepend=around[-1] - 360)
    west = around[gaps.argmax()] - gaps.max() / 2

    def place(rows: Floats) -> Floats:
        latitudes, longitudes = np.degrees(rows).T
        return np.column_stack([(longitudes - west) % 360 + west, latitudes])

    middle = np.radians(latitudes.min() + latitudes.max()) / 2
    return _View(place, "longitude (degrees)", "latitude (degrees)", 1 / max(np.cos(middle), 0.1))


def _choose_colors(centers: Floats) -> Floats:
    """Give each cluster, the largest first, the colour whose nearest use is farthest away."""
    choices = np.arange(len(centers)) % len(_PALETTE)
    largest = centers[:_MOST_CONTRASTED]
    nearest_use = np.full((len(_PALETTE), len(largest)), np.inf)
    for cluster, center in enumerate(largest):
        choices[cluster] = color = nearest_use[:, cluster].argmax()
        nearest_use[color] = np.minimum(nearest_use[color], np.hypot(*(largest - center).T))
    return np.asarray(_PALETTE[choices])


def _draw_rows(ax: Axes, places: Floats, labels: Labels, colors: Floats) -> None:
    area = np.clip(60_000 / len(places), 3, 30)
    scatter = partial(ax.scatter, rasterized=True)  # Keeps a PDF or an SVG small.
    x, y = places[labels < 0].T
    scatter(x, y, s=2 * area, c=_GREY, marker="x", lw=0.6, gid="outliers")
    x, y = places[labels >= 0].T
    scatter(x, y, s=area, c=colors[labels[labels >= 0]], lw=0, gid="rows")


def _draw_representatives(ax: Axes, places: Floats, labels: Labels) -> None:
    """Thin and shrink them as they multiply, or they would hide the rows."""
    by_cluster = np.argsort(labels, kind="stable")
    shown = places[by_cluster[:: 1 + (len(places) - 1) // _MOST_REPRESENTATIVES]]
    area = np.clip(2500 / len(shown), 0.8, 12)
    ax.scatter(shown[:, 0], shown[:, 1], s=area, c=_INK, lw=0, gid="representatives")


def _number_clusters(ax: Axes, places: Floats, labels: Labels) -> None:
    """Put each number where its cluster is thickest, since a ring's centre is not on it."""
    drawn, halo = np.unique(labels[labels >= 0]), withStroke(linewidth=2, foreground="white")
    size = 11 if len(drawn) <= len(_PALETTE) else 7
    for cluster in drawn:
        members = places[labels == cluster]
        members = members[:: 1 + len(members) // _ROWS_TO_PLACE_A_NUMBER]
        distances = np.hypot(*(members - members[:, None]).T)
        x, y = members[np.quantile(distances, 0.2, axis=0).argmin()]
        ax.text(x, y, str(cluster), size=size, ha="center", va="center", path_effects=[halo])


def _frame(ax: Axes, view: _View, places: Floats) -> None:
    ax.set_xlabel(view.x_name, parse_math=False, usetex=False)
    if view.y_name is None:
        ax.set(yticks=[], ylim=(-2, 2))
        return
    ax.set_ylabel(view.y_name, parse_math=False, usetex=False)
    width, height = np.ptp(places, axis=0)
    if width / 5 < height * view.aspect and height * view.aspect / 5 < width:
        ax.set_aspect(view.aspect)  # True distances, unless they would leave only a sliver.


def dendrogram(Z: ArrayLike, ax: Axes | None = None) -> Axes:
    """Draw a tree: all of it up to 40 rows, and beyond that its top 40 branches with their sizes.

    The last merges of a large tree mostly pick up stray rows, so the smallest side branches are
    left out. A merge that is lower than one of its parts, an inversion, is drawn in red.

    Parameters
    ----------
    Z : array-like of shape (n_samples - 1, 4)
        A linkage matrix in merge order, as from `cure.linkage`.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.
    """
    tree = _Outline(check_linkage_matrix(Z))
    ax = ax or _new_axes()
    colors = [_RED if is_inverted else _INK for is_inverted in tree.inverted]
    ax.add_collection(LineCollection(tree.links, colors=colors, linewidths=1.2))
    ax.autoscale_view()
    ax.set(xlim=(-1, len(tree.tips)), ylim=(0, None), ylabel="merge height")
    ax.spines[["top", "right"]].set_visible(False)

    if len(tree.tips) == tree.n_rows:
        ticks, meaning = [str(tip) for tip in tree.tips], "row"
    else:
        ticks, meaning = [f"{size:,}" for size in tree.sizes[tree.tips]], "rows in the branch"
    if tree.min_size > 1:
        meaning += f" (side branches of under {tree.min_size:,} are left out)"
    ax.set_xticks(range(len(ticks)), ticks, rotation=90, size=8)
    ax.set_xlabel(meaning)
    ax.set_title(_count(tree.n_rows, "row"), loc="left", size="medium")
    if any(tree.inverted):
        _add_legend(ax, [_key("inversion", _RED, marker="_")])
    return ax


class _Outline:
    """The last merges whose sides both have `min_size` rows, laid out as a tree of their own."""

    def __init__(self, merges: Floats) -> None:
        self.n_rows = len(merges) + 1
        self.sizes = np.concatenate([np.ones(self.n_rows), merges[:, 3]]).astype(np.int64)
        self._heights, self._children = merges[:, 2], merges[:, :2].astype(np.int64)
        smaller_sides = np.minimum(*self.sizes[self._children].T)
        most_balanced = np.sort(smaller_sides)[-_MOST_MERGES:]
        self.min_size = int(most_balanced.min(initial=max(1, self.n_rows // _TWIGS_PER_TREE)))
        shown: Indices = np.flatnonzero(smaller_sides >= self.min_size)[-_MOST_MERGES:]
        self._shown = set(shown.tolist())
        self._first_shown = min(self._shown, default=0)

        self.tips: list[int] = []  # The node at each end, from left to right.
        self.links: list[list[tuple[float, float]]] = []
        self.inverted: list[bool] = []
        self._lay_out(len(self.sizes) - 1)

    def _lay_out(self, node: int) -> tuple[float, float]:
        """Add the branch under a node, and return the place of its top."""
        merge = node - self.n_rows
        while merge >= self._first_shown and merge not in self._shown:
            merge = max(self._children[merge].tolist(), key=self.sizes.item) - self.n_rows
        if merge not in self._shown:
            self.tips.append(node)
            return len(self.tips) - 1, 0
        left, right = (self._lay_out(child) for child in self._children[merge].tolist())
        height = self._heights[merge]
        self.links.append([left, (left[0], height), (right[0], height), right])
        self.inverted.append(height < max(left[1], right[1]))
        return (left[0] + right[0]) / 2, height


def _new_axes() -> Axes:
    return pyplot.figure(figsize=(8, 6), layout="constrained").add_subplot()


def _key(label: str, color: str, marker: str) -> Line2D:
    return Line2D([], [], label=label, color=color, marker=marker, linestyle="", markersize=5)


def _add_legend(ax: Axes, keys: list[Line2D]) -> None:
    """It goes above the axes, opposite the title, where it hides nothing."""
    tight: dict[str, Any] = {"borderaxespad": 0, "handletextpad": 0, "columnspacing": 0.5}
    ax.legend(
        handles=keys,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=2,
        frameon=False,
        fontsize="small",
        **tight,
    )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
