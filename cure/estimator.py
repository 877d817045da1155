"""The scikit-learn front of the pipeline."""

import os
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from cure import pipeline
from cure.explain.description import Description
from cure.explain.tally import tally
from cure.io.opening import open_source
from cure.model.fitted import Model
from cure.model.storage import load_model, save_model
from cure.sample.source import Source
from cure.settings import Parameters, check_parameters
from cure.support.execution import Execution
from cure.support.types import Floats, Indices, Labels


def _marks_outliers(estimator: "CURE") -> bool:
    model = getattr(estimator, "_model", None)
    if not (model.parameters["mark_outliers"] if model else estimator.mark_outliers):
        raise AttributeError("score_samples needs a fit with mark_outliers=True.")
    return True


class CURE(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    ClusterMixin,  # type: ignore[misc]
    BaseEstimator,  # type: ignore[misc]
    Parameters,
):
    """Cluster a random sample hierarchically, then label every row by its nearest representative.

    Parameters
    ----------
    n_clusters : int or "auto", default "auto"
        Clusters to find. "auto", or None, chooses their number, and gives 1 if the data has none.
    distance_threshold : float, optional
        In place of `n_clusters`: two rows share a cluster if a chain of steps of at most this
        distance joins them. With a given `shrink`, merging stops at the first merge above it.
        Unless `sample_size` is given, all rows are clustered.
    n_representatives : int, default 10
        Scattered points that describe a cluster; the paper's c.
    shrink : float in [0, 1] or "auto", default "auto"
        How far they move toward the mean; the paper's alpha. 0 leaves them in place and is like
        single linkage, and 1 is centroid linkage. Some write-ups have this the other way round.
        A number gives the paper's algorithm. "auto" links small clusters over the neighbour graph.
    metric : str, default "euclidean"
        Or "manhattan", "chebyshev", "minkowski" or "cosine". For latitude and longitude,
        "geographic" takes degrees and kilometres, and "haversine" takes radians.
    p : float, default 2
        The exponent, at least 1, for metric="minkowski".
    scale : {None, "standard"}, default None
        "standard" divides each column by its deviation in the sample, for columns of mixed units.
    missing : {"error", "skip"}, default "error"
        With "skip", a row with a missing cell stays out of the sample and gets -1.
    scatter_from : {"members", "representatives"}, default "members"
        Pick a merged cluster's scattered points from all its members, or from its parents'
        scattered points, as the paper's experiments do.
    sample_size : int, float, "auto" or None, default "auto"
        Rows to cluster, a fraction of the rows, or None for all. "auto" is 100,000, or 10,000
        where those are plainly enough or `shrink` is given.
    min_cluster_size : int, float or "auto", default "auto"
        The smallest cluster that matters, in rows of the whole data or as a fraction of them.
        With weights, it counts weight.
        It sets outlier phase 2, and raises an automatic `sample_size` until such a cluster shows.
    n_partitions : int, default 1
        Parts of the sample to cluster separately, and in parallel, before one pass over all.
    partition_reduction : float, default 3
        A partition stops at this many times fewer clusters than it had points; the paper's q.
    partition_threshold : float, optional
        It also stops at the first merge above this distance.
    prune_at : float in (0, 1), default 1/3
        Outlier phase 1 comes when this fraction of the clusters is left.
    prune_size : int or "auto", default "auto"
        Phase 1 drops clusters of at most this many sample rows; 0 turns it off.
    mark_outliers : bool, default False
        Give -1 to rows that lie outside every cluster, and enable `score_samples`. Otherwise they
        join the nearest.
    n_jobs : int or None, default -1
        Threads; -1 is every core that the process may use. It never affects the result.
    random_state : int, RandomState, Generator or None, default 0
        Seeds the sample, and with a given `shrink` the partitions.
    verbose : bool, default False
        Show a progress bar for each long step.

    Attributes
    ----------
    labels_ : ndarray of int32, shape (n_samples,)
        Equal to `predict(X)`, and lazy for Dask input. Cluster 0 is the largest in the sample,
        counting the outliers that join it.
    n_clusters_ : int
    suggested_n_clusters_ : list of int
        The few best values of k, best first. Empty under a threshold, or if nothing was "auto".
    linkage_ : ndarray of shape (len(sample_indices_) - 1, 4)
        The tree of the sampled rows, as SciPy's linkage matrix. By default its cut is the labels.
    cluster_centers_ : ndarray of shape (n_clusters_, n_features)
        The means of the sampled rows with each label.
    representatives_ : ndarray of shape (m, n_features)
        The points that labelling uses: shrunk scattered points or means, and some sampled rows.
    representative_labels_ : ndarray of int32, shape (m,)
    sample_indices_ : ndarray of int64
        The rows that were clustered, ascending.
    exemplar_indices_ : list of ndarray of int64
        For each cluster, up to 5 distinct rows of the fitted data, the most typical first.
    outlier_phase_ : ndarray of int32, shape (len(sample_indices_),)
        For each sampled row, 1 or 2 for the outlier phase that removed it, and otherwise 0.
    shrink_, prune_size_, min_cluster_size_
        The values used: as given, or as "auto" chose them.
    n_features_in_ : int
    feature_names_in_ : ndarray of str objects
        Only if X named its columns.
    """

    def fit(self, X: Any, y: object = None, sample_weight: Any = None) -> Self:
        """Cluster X: an array-like, DataFrame, memmap, path, `cure.Table` or Dask collection.

        `sample_weight` says for each row how many rows it counts as. For a file, name a column of
        weights in `cure.Table`.
        """
        settings, execution = check_parameters(self), self._execution()
        source = open_source(X, missing=settings.missing, sample_weight=sample_weight)
        with np.errstate(under="ignore"):  # A negligible column may underflow at any step.
            model = pipeline.fit(source, settings, execution)
        self.labels_ = pipeline.label_fitted(model, source, execution)
        self._adopt(model)
        return self

    def predict(self, X: Any) -> Any:
        """Label rows of any kind that `fit` takes. Named columns are matched by name."""
        return pipeline.label(self._fitted(), self._open(X), self._execution())

    def predict_proba(self, X: Any) -> Any:
        """Return each row's probability for each cluster. The highest is for `predict`'s label.

        They rank rows from sure to doubtful, and are not calibrated. An outlier has them too.
        """
        model = self._fitted()
        task = partial(model.predictor.weigh, prototypes=model.prototypes)
        return self._open(X).apply(task, np.empty((0, self.n_clusters_)), self._execution())

    def describe(self, X: Any) -> Description:
        """Label the rows, and return each cluster's count, share and means among them.

        The means of a large cluster are those of a fixed choice of its rows.
        The result prints as a table, and `pandas.DataFrame` takes it as it is.
        """
        model, source = self._fitted(), self._open(X)
        return Description(model, source, *tally(model.predictor, source, self._execution()))

    def transform(self, X: Any) -> Any:
        """Return the distance from each row to each cluster's nearest representative."""
        task = self._fitted().predictor.measure
        return self._open(X).apply(task, np.empty((0, self.n_clusters_)), self._execution())

    @available_if(_marks_outliers)  # type: ignore[untyped-decorator]
    def score_samples(self, X: Any) -> Any:
        """Return how usual each row is. `mark_outliers` marks those that score below -1."""
        task = self._fitted().predictor.score
        return self._open(X).apply(task, np.empty(0), self._execution())

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Name the columns of `transform`. The features v[0], v[1], ... may be given as v."""
        names = getattr(self, "feature_names_in_", ())
        columns = dict.fromkeys(name.rpartition("[")[0] or name for name in names)
        if input_features is not None and list(input_features) == list(columns):
            input_features = None
        return super().get_feature_names_out(input_features)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model, without `labels_`, to one .npz file, atomically."""
        save_model(self._fitted(), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open a saved model. It has the parameters and attributes of the fit, but no `labels_`."""
        model = load_model(path)
        estimator = cls(**model.parameters)
        estimator._adopt(model)
        return estimator

    @property
    def linkage_(self) -> Floats:
        """The tree of the sampled rows, as SciPy's linkage matrix."""
        return self._fitted().summary.linkage.copy()

    @property
    def exemplar_indices_(self) -> list[Indices]:
        """For each cluster, up to 5 distinct rows of the fitted data, the most typical first."""
        return [rows[rows >= 0] for rows in self._fitted().prototypes.exemplars]

    @property
    def outlier_phase_(self) -> Labels:
        """For each sampled row, the outlier phase that removed it, or 0."""
        return self._fitted().phases.copy()

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if not isinstance(state.get("labels_"), np.ndarray):
            state.pop("labels_", None)  # Lazy labels would take all their source data along.
        return state

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing == "skip"
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags

    def _fitted(self) -> Model:
        check_is_fitted(self)
        return self._model

    def _open(self, X: Any) -> Source:
        return pipeline.open_for(self._model, X)

    def _execution(self) -> Execution:
        return Execution.from_options(self.n_jobs, self.verbose)

    def _adopt(self, model: Model) -> None:
        self._model = model
        self.n_clusters_ = self._n_features_out = model.n_clusters
        self.suggested_n_clusters_ = list(model.suggested_n_clusters)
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
