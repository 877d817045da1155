"""A fitted model: what labels rows, and what the fit found. It needs only NumPy."""

from dataclasses import dataclass
from typing import Any

from cure.model.predictor import Predictor
from cure.model.prototypes import Members, Prototypes
from cure.space.transform import Transform
from cure.support.types import Floats, Indices, Labels, Names


@dataclass(frozen=True, eq=False)
class SampleSummary:
    linkage: Floats  # SciPy's matrix over the sampled rows.
    labels: Labels  # For each sampled row.
    deviations: Floats  # For each column, in the user's units; in a large sample, of some rows.
    phases: Labels | None  # For each sampled row, as in `Clustering`. Format 2 has none.


@dataclass(frozen=True, eq=False)
class Model:
    predictor: Predictor
    parameters: dict[str, Any]  # Those of the fit, with the seed that it drew.
    feature_names: Names | None
    centers: Floats  # In the user's coordinates.
    sample_indices: Indices
    sample: SampleSummary | None  # A model saved in format 1 has none.
    typical: Members | Prototypes | None  # Formats 1 and 2 have neither.
    suggested_n_clusters: tuple[int, ...]
    shrink: float
    prune_size: int
    min_cluster_size: int

    @property
    def n_clusters(self) -> int:
        return len(self.centers)

    @property
    def n_features(self) -> int:
        return int(self.centers.shape[1])

    @property
    def transform(self) -> Transform:
        return self.predictor.labeler.transform

    @property
    def representatives(self) -> Floats:
        """The points that labelling uses, in the user's coordinates."""
        return self.transform.to_rows(self.predictor.labeler.points)

    @property
    def summary(self) -> SampleSummary:
        if self.sample is None:
            raise OldModelError("tree")
        return self.sample

    @property
    def phases(self) -> Labels:
        if self.sample is None or self.sample.phases is None:
            raise OldModelError("outlier phases")
        return self.sample.phases

    @property
    def prototypes(self) -> Prototypes:
        if self.typical is None:
            raise OldModelError("probabilities or exemplars")
        return self.typical.prototypes if isinstance(self.typical, Members) else self.typical


class OldModelError(AttributeError, ValueError):
    """A saved model lacks what was asked for. As an AttributeError, it lets `hasattr` answer."""

    def __str__(self) -> str:
        return f"This model was saved by an earlier release, with no {self.args[0]}. Fit it again."


def fitted_model(model: object) -> Model:
    fitted = getattr(model, "_model", model)
    if not isinstance(fitted, Model):
        raise TypeError(f"model must be a fitted CURE, not this {type(model).__name__}.")
    return fitted
