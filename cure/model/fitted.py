"""A fitted model: all that labelling needs, and what the fit chose. It needs only NumPy."""

from dataclasses import dataclass
from typing import Any

from cure.model.predictor import Predictor
from cure.space.transform import Transform
from cure.support.types import Floats, Indices, Names


@dataclass(frozen=True, eq=False)
class Model:
    predictor: Predictor
    parameters: dict[str, Any]  # Those of the fit, with the seed that it drew.
    feature_names: Names | None
    centers: Floats  # In the user's coordinates.
    sample_indices: Indices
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
