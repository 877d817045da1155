"""Other libraries, each as a function from rows and k, or None, to labels."""

from functools import partial

import faiss
import numpy as np
from genieclust import Genie
from hdbscan import HDBSCAN
from lumbermark import Lumbermark
from pyclustering.cluster.cure import cure as PyClusteringCure
from sklearn.cluster import AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.metrics import silhouette_score

import cure


def pyclustering_cure(X, k, n_representatives=5, shrink=0.5):
    algorithm = PyClusteringCure(X.tolist(), k, n_representatives, shrink, ccore=True)
    labels = np.empty(len(X), int)
    for label, rows in enumerate(algorithm.process().get_clusters()):
        labels[rows] = label
    return labels


def spectral(X, k):
    return SpectralClustering(k, affinity="nearest_neighbors", random_state=0).fit_predict(X)


def hdbscan(X, k):
    """It cannot be told k."""
    return HDBSCAN(min_cluster_size=max(5, len(X) // 100), min_samples=5).fit_predict(X)


def k_means(X, k):
    """Without k, the best silhouette decides, from 2 to 20."""
    if k:
        return KMeans(k, n_init=10, random_state=0).fit_predict(X)
    trials = (KMeans(count, random_state=0).fit_predict(X) for count in range(2, 21))
    return max(trials, key=partial(silhouette_score, X, sample_size=1000, random_state=0))


def faiss_k_means(X, k):
    means = faiss.Kmeans(X.shape[1], k)
    means.train(X)
    return means.assign(X)[1]


def evoc(X, k):
    from evoc import EVoC  # Slow to import, as UMAP is.

    return EVoC(approx_n_clusters=k, random_state=0).fit_predict(X.astype(np.float32))


def after_umap(method, X, k):
    from umap import UMAP

    if _last_embedded.get("X") is not X:
        _last_embedded.update(
            X=X, rows=UMAP(n_components=5, min_dist=0, random_state=0).fit_transform(X)
        )
    return method(_last_embedded["rows"], k)


_last_embedded = {}

METHODS = {
    "cure": lambda X, k: cure.CURE(k).fit_predict(X),
    "Genie": lambda X, k: Genie(k).fit_predict(X),
    "Lumbermark": lambda X, k: Lumbermark(k).fit_predict(X),
    "spectral": spectral,
    "hdbscan": hdbscan,
    "Ward": lambda X, k: AgglomerativeClustering(k).fit_predict(X),
    "k-means": k_means,
    "EVoC": evoc,
    "UMAP, k-means": partial(after_umap, k_means),
    "UMAP, hdbscan": partial(after_umap, hdbscan),
}
