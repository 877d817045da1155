"""A fitted model: what answers for rows, and what the fit found. It needs only NumPy."""

from dataclasses import dataclass
from typing import Any

from cure.model.predictor import Predictor
from cure.space.transform import Transform
from cure.support.types import Floats, Indices, Labels, Names


@dataclass(frozen=True, eq=False)
class SampleSummary:
    linkage: Floats  # SciPy's matrix over the sampled rows.
    labels: Labels  # For each sampled row.
    sizes: Floats  # For each cluster, the weight of its sampled rows.
    deviations: Floats  # For each column, in the user's units; in a large sample, of some rows.


@dataclass(frozen=True, eq=False)
class Model:
    predictor: Predictor
    parameters: dict[str, Any]  # Those of the fit, with the seed that it drew.
    feature_names: Names | None
    centers: Floats  # In the user's coordinates.
    sample_indices: Indices
    sample: SampleSummary | None  # A model saved in format 1 has none.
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
