"""The parameters of a fit: as the user gives them, and once checked."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, fields
from numbers import Integral, Real
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from cure.space.metrics import Haversine, Metric, metric_named
from cure.space.points import MAX_ROWS
from cure.support.validation import (
    RandomState,
    check_choice,
    check_flag,
    check_fraction,
    check_integer,
    check_number,
    seed_from,
)

Auto: TypeAlias = Literal["auto"]

PAPER_SHRINK = 0.3
MAX_REPRESENTATIVES = 100_000
SCATTER_SOURCES = ("members", "representatives")


@dataclass(eq=False, repr=False)
class Parameters:
    """The one list of names and defaults, for the estimator and the command line.

    `cure.CURE` documents them.
    """

    n_clusters: int | Auto | None = "auto"
    _: KW_ONLY
    distance_threshold: float | None = None
    n_representatives: int = 10
    shrink: float | Auto = "auto"
    metric: str = "euclidean"
    p: float = 2
    scale: Literal["standard"] | None = None
    missing: Literal["error", "skip"] = "error"
    scatter_from: str = "members"
    sample_size: float | Auto | None = "auto"
    min_cluster_size: float | Auto = "auto"
    n_partitions: int = 1
    partition_reduction: float = 3
    partition_threshold: float | None = None
    prune_at: float = 1 / 3
    prune_size: int | Auto = "auto"
    mark_outliers: bool = False
    n_jobs: int | None = -1
    random_state: RandomState = 0
    verbose: bool = False


@dataclass(frozen=True)
class Rules:
    """All that decides which clusters merge."""

    n_representatives: int
    shrink: float
    scatter_from: str
    p: float

    @classmethod
    def checked(cls, n_representatives: int, shrink: object, scatter_from: str, p: float) -> Self:
        return cls(
            check_integer("n_representatives", n_representatives, 1, MAX_REPRESENTATIVES),
            check_number("shrink", shrink, 0, 1),
            check_choice("scatter_from", scatter_from, SCATTER_SOURCES),
            p,
        )


@dataclass(frozen=True)
class RowCount:
    """A number of rows: an integer counts them, and a float is a fraction of the data."""

    value: float

    @classmethod
    def checked(cls, name: str, value: object) -> Self:
        if isinstance(value, Integral):
            return cls(check_integer(name, value, 1))
        if not 0 < (fraction := check_number(name, value, 0)) <= 1:
            raise ValueError(
                f"{name} must be a whole number of rows or a fraction in (0, 1], not {value}."
            )
        return cls(fraction)

    def resolve(self, count_rows: Callable[[], int]) -> int:
        if isinstance(self.value, int):
            return self.value
        return max(1, round(self.value * count_rows()))

    def weigh(self, total: float) -> float:
        """Return it as a weight, given that of all rows. With small weights, it may be under 1."""
        is_like_a_count = isinstance(total, int) or (total.is_integer() and self.value * total >= 1)
        if isinstance(self.value, int) or is_like_a_count:
            return self.resolve(lambda: int(total))
        return self.value * total


@dataclass(frozen=True)
class Settings:
    """Checked parameters. None stands for "auto", or for a threshold that is not set."""

    n_clusters: int | None
    distance_threshold: float | None
    metric: Metric
    standardizes: bool
    missing: str
    rules: Rules  # With the paper's shrink, if `shrink` is None.
    shrink: float | None
    sample_size: RowCount | None
    samples_all_rows: bool
    min_cluster_size: RowCount | None
    n_partitions: int
    partition_reduction: float
    partition_threshold: float | None
    prune_at: float
    prune_size: int | None
    mark_outliers: bool
    seed: int
    parameters: dict[str, Any]  # As given, but as plain Python values that repeat the fit.


def check_parameters(given: Parameters) -> Settings:
    has_threshold = given.distance_threshold is not None

    def is_auto(name: str) -> bool:
        value = getattr(given, name)
        if isinstance(value, str) and value != "auto":
            raise ValueError(f"{name} must be 'auto' or a number, not {value!r}.")
        return isinstance(value, str)

    def threshold(name: str) -> float | None:
        value = getattr(given, name)
        return None if value is None else metric.check_threshold(name, value)

    def row_count(name: str) -> RowCount | None:
        return None if is_auto(name) else RowCount.checked(name, getattr(given, name))

    n_clusters = None
    if given.n_clusters is not None and not is_auto("n_clusters"):
        n_clusters = check_integer("n_clusters", given.n_clusters, 1, MAX_ROWS)
    if n_clusters and has_threshold:
        raise ValueError("Give n_clusters or distance_threshold, not both.")
    metric = metric_named(given.metric, given.p)
    if given.scale is not None:
        check_choice("scale", given.scale, ["standard"])
        if isinstance(metric, Haversine):
            raise ValueError(
                f"scale must be None with metric={metric.name!r}: it would move places."
            )
    shrink = PAPER_SHRINK if is_auto("shrink") else given.shrink
    rules = Rules.checked(given.n_representatives, shrink, given.scatter_from, metric.p)
    prune_size = 0 if is_auto("prune_size") else check_integer("prune_size", given.prune_size, 0)
    seed = seed_from(given.random_state)
    return Settings(
        n_clusters=n_clusters,
        distance_threshold=threshold("distance_threshold"),
        metric=metric,
        standardizes=given.scale is not None,
        missing=check_choice("missing", given.missing, ["error", "skip"]),
        rules=rules,
        shrink=None if is_auto("shrink") else rules.shrink,
        sample_size=None if given.sample_size is None else row_count("sample_size"),
        samples_all_rows=given.sample_size is None or (has_threshold and is_auto("sample_size")),
        min_cluster_size=row_count("min_cluster_size"),
        n_partitions=check_integer("n_partitions", given.n_partitions, 1),
        partition_reduction=check_number("partition_reduction", given.partition_reduction, 1),
        partition_threshold=threshold("partition_threshold"),
        prune_at=check_fraction("prune_at", given.prune_at),
        prune_size=None if is_auto("prune_size") else prune_size,
        mark_outliers=check_flag("mark_outliers", given.mark_outliers),
        seed=seed,
        parameters={field.name: _plain(getattr(given, field.name)) for field in fields(Parameters)}
        | {"random_state": seed},
    )


def _plain(value: object) -> object:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, Real) and not isinstance(value, Integral):
        return float(value)  # A Fraction or a long double.
    return value
