"""A fitted model: all that labelling needs, and what the fit chose. It needs only NumPy."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cure.model.labeling import Labeler
from cure.space.rows import Rows
from cure.support.execution import SERIAL, Execution
from cure.support.types import Floats, Indices, Labels, Names


@dataclass(frozen=True, eq=False)
class Model:
    labeler: Labeler
    territory: Labeler | None  # With mark_outliers: gives -1 outside the clusters.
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
    def representatives(self) -> Floats:
        """The points that labelling uses, in the user's coordinates."""
        return self.labeler.transform.to_rows(self.labeler.points)

    def label(self, rows: Rows, execution: Execution = SERIAL, first_row: int = 0) -> Labels:
        """Label one block of any size. Errors count its rows from `first_row`."""
        labels = self.labeler.label(rows, execution, first_row)
        if self.territory:
            outside = self.territory.label(rows, execution, first_row)
            np.bitwise_or(labels, outside, out=labels)  # -1 has every bit set.
        return labels
