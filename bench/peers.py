"""Other libraries, each as a function from rows and k to labels, on its default settings."""

import numpy as np
from genieclust import Genie
from hdbscan import HDBSCAN
from pyclustering.cluster.cure import cure as PyClusteringCure
from sklearn.cluster import AgglomerativeClustering, Birch, KMeans, SpectralClustering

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


def birch(X, k):
    """Its threshold is a distance, so it is set by the data's spread."""
    return Birch(threshold=0.1 * X.var(axis=0).sum() ** 0.5, n_clusters=k).fit_predict(X)


METHODS = {
    "cure": lambda X, k: cure.CURE(k).fit_predict(X),
    "Genie": lambda X, k: Genie(k).fit_predict(X),
    "spectral": spectral,
    "hdbscan": hdbscan,
    "Ward": lambda X, k: AgglomerativeClustering(k).fit_predict(X),
    "BIRCH": birch,
    "k-means": lambda X, k: KMeans(k, n_init=10, random_state=0).fit_predict(X),
    "pyclustering": pyclustering_cure,
}
