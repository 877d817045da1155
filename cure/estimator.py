"""The scikit-learn front of the pipeline."""

import os
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from cure import pipeline
from cure.io.opening import open_source
from cure.model.fitted import Model
from cure.model.storage import load_model, save_model
from cure.settings import Parameters, check_parameters
from cure.support.execution import Execution


class CURE(ClusterMixin, BaseEstimator, Parameters):  # type: ignore[misc]
    """Cluster a random sample hierarchically, then label every row by its nearest representative.

    Parameters
    ----------
    n_clusters : int or None, default 2
        Clusters to find. None goes with `distance_threshold`.
    distance_threshold : float, optional
        Stop at the first merge above this distance. With no k to tune for, "auto" then means a
        shrink of 0.3, all rows, and neither outlier phase.
    n_representatives : int, default 10
        Scattered points that describe a cluster; the paper's c.
    shrink : float in [0, 1] or "auto", default "auto"
        How far they move toward the mean; the paper's alpha. 0 leaves them in place and is like
        single linkage, and 1 is centroid linkage. Some write-ups have this the other way round.
    metric : str, default "euclidean"
        Or "manhattan", "chebyshev", "minkowski", "cosine", or "haversine" for latitude and
        longitude in radians.
    p : float, default 2
        The exponent, at least 1, for metric="minkowski".
    scatter_from : {"members", "representatives"}, default "members"
        Pick a merged cluster's scattered points from all its members, or from its parents'
        scattered points, as the paper's experiments do.
    sample_size : int, float, "auto" or None, default "auto"
        Rows to cluster, a fraction of the rows, or None for all.
    min_cluster_size : int, float or "auto", default "auto"
        The smallest cluster that matters, in rows of the whole data or as a fraction of them.
        It sets outlier phase 2, and raises an automatic `sample_size` until such a cluster shows.
    n_partitions : int, default 1
        Parts of the sample to cluster separately, and in parallel, before one pass over all.
    partition_reduction : float, default 3
        A partition stops at this many times fewer clusters than it had points; the paper's q.
    partition_threshold : float, optional
        It also stops at the first merge above this distance.
    prune_at : float in (0, 1), default 1/3
        Outlier phase 1 comes when this share of the clusters is left.
    prune_size : int or "auto", default "auto"
        Phase 1 drops clusters of at most this many sample rows; 0 turns it off.
    mark_outliers : bool, default False
        Give -1 to rows that lie outside every cluster. Otherwise they join the nearest.
    n_jobs : int or None, default -1
        Threads; -1 is every core that the process may use. It never affects the result.
    random_state : int, RandomState, Generator or None, default 0
        Seeds the sample and the partitions.
    verbose : bool, default False
        Show a progress bar for each long step.

    Attributes
    ----------
    labels_ : ndarray of int32, shape (n_samples,)
        Equal to `predict(X)`, and lazy for Dask input. Cluster 0 is the largest in the sample.
    n_clusters_ : int
    cluster_centers_ : ndarray of shape (n_clusters_, n_features)
        The means of the clusters in the sample.
    representatives_ : ndarray of shape (m, n_features)
        The points that labelling uses: shrunk scattered points, and sample rows along borders.
    representative_labels_ : ndarray of int32, shape (m,)
    sample_indices_ : ndarray of int64
        The rows that were clustered, ascending.
    shrink_, prune_size_, min_cluster_size_
        The values used: as given, or as "auto" chose them.
    n_features_in_ : int
    feature_names_in_ : ndarray of str objects
        Only if X named its columns.
    """

    def fit(self, X: Any, y: object = None) -> Self:
        """Cluster X: an array-like, DataFrame, memmap, path, `cure.Table` or Dask collection."""
        settings, execution = check_parameters(self), self._execution()
        source = open_source(X)
        with np.errstate(under="ignore"):  # A negligible column may underflow at any step.
            model = pipeline.fit(source, settings, execution)
        self.labels_ = pipeline.label(model, source, execution)
        self._adopt(model)
        return self

    def predict(self, X: Any) -> Any:
        """Label rows of any kind that `fit` takes. Named columns are matched by name."""
        check_is_fitted(self)
        return pipeline.label(self._model, pipeline.open_for(self._model, X), self._execution())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model, without `labels_`, to one .npz file, atomically."""
        check_is_fitted(self)
        save_model(self._model, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open a saved model. It has the parameters and attributes of the fit, but no `labels_`."""
        model = load_model(path)
        estimator = cls(**model.parameters)
        estimator._adopt(model)
        return estimator

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if not isinstance(state.get("labels_"), np.ndarray):
            state.pop("labels_", None)  # Lazy labels would take all their source data along.
        return state

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _execution(self) -> Execution:
        return Execution.from_options(self.n_jobs, self.verbose)

    def _adopt(self, model: Model) -> None:
        self._model = model
        self.n_clusters_ = model.n_clusters
        self.cluster_centers_ = model.centers.copy()
        self.representatives_ = model.representatives
        self.representative_labels_ = model.predictor.labeler.labels.copy()
        self.sample_indices_ = model.sample_indices.copy()
        self.shrink_ = model.shrink
        self.prune_size_ = model.prune_size
        self.min_cluster_size_ = model.min_cluster_size
        self.n_features_in_ = model.n_features
        if model.feature_names:
            self.feature_names_in_ = np.array(model.feature_names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
