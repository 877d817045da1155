"""Score what explains a fit: probabilities, exemplars and stability, and what they cost.

A row is *right* if it has the class that is commonest in its cluster.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from labelled_sets import read_real_sets
from scoring import print_header, print_row
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import roc_auc_score

import cure
from cure.model.prototypes import Members
from cure.space.metrics import metric_named
from cure.space.points import Points

BLOBS = [(10_000, 2, 2), (100_000, 2, 100), (20_000, 4, 6), (4000, 384, 20), (20_000, 384, 5)]


def find_right(labels, y):
    commonest = [np.bincount(y[labels == label] + 1).argmax() - 1 for label in np.unique(labels)]
    return np.array(commonest)[labels] == y


def area_under_curve(is_right, scores):
    return np.nan if is_right.all() else roc_auc_score(is_right, scores)


def score(X, y):
    k = int(y.max()) + 1
    model, peer = cure.CURE(k).fit(X), KMeans(k, n_init=1, random_state=0).fit(X)
    is_right = find_right(model.labels_, y)
    nearest, second = np.sort(peer.transform(X), axis=1)[:, :2].T
    return (
        area_under_curve(is_right, model.predict_proba(X).max(axis=1)),
        area_under_curve(find_right(peer.labels_, y), 1 - nearest / second),
        np.mean([is_right[rows[0]] for rows in model.exemplar_indices_]),
        np.mean([is_right[model.labels_ == label].mean() for label in range(k)]),
    )


def print_scores(folder):
    print_header("Data", "AUC", "AUC of k-means", "First exemplars right", "Rows right")
    scores = [score(X, y) for _, X, (y,) in read_real_sets(folder)]
    rows = {
        f"{len(scores)} real sets": np.nanmean(scores, axis=0),
        "Three rings in noise": score(*cure.datasets.make_rings(10_000)),
        "Two rings that touch": score(*make_circles(3000, noise=0.11, factor=0.45, random_state=0)),
        "Two moons that touch": score(*make_moons(3000, noise=0.17, random_state=0)),
    }
    for name, values in rows.items():
        print_row(name, *(f"{value:.3f}" for value in values))


def print_stability():
    print_header("Data", "Mean stability", "Lowest")
    for n_features in (2, 5, 50):
        blobs = make_blobs(2000, n_features, centers=5, center_box=(-500, 500), random_state=0)[0]
        uniform = np.random.default_rng(0).random((2000, n_features))
        for name, X, ks in ("Far blobs", blobs, [5, "auto"]), ("Uniform", uniform, range(2, 9)):
            found = [cure.stability(cure.CURE(k).fit(X), X) for k in ks]
            mean, lowest = np.mean([each.mean() for each in found]), min(map(min, found))
            print_row(f"{name}, {n_features} columns", f"{mean:.3f}", f"{lowest:.3f}")


def cpu_time(function, *arguments):
    times = []
    for _ in range(5):
        start = time.process_time()
        function(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def print_costs():
    """All that a fit does for probabilities and exemplars is to keep its members."""
    print_header("Data", "`predict_proba` over `transform`", "Share of the fit", "First use, ms")
    sets = {"Rings": cure.datasets.make_rings(100_000)}
    for n_rows, n_features, k in BLOBS:
        box = (-5 * k, 5 * k)
        blobs = make_blobs(n_rows, n_features, centers=k, center_box=box, random_state=0)
        sets[f"{k} blobs"] = blobs
    for name, (X, y) in sets.items():
        model = cure.CURE(int(y.max()) + 1, n_jobs=1)
        fit, indices = cpu_time(model.fit, X), model.sample_indices_
        points = Points.from_rows(X[indices], metric_named("euclidean", 2))
        keeping = cpu_time(Members.of, points, model.labels_[indices], indices)
        start = time.process_time()
        model.predict_proba(X[:1])
        first_use = time.process_time() - start
        ratio = cpu_time(model.predict_proba, X) / cpu_time(model.transform, X)
        size = f"{len(X):,} x {X.shape[1]}"
        print_row(f"{name}, {size}", f"{ratio:.2f}", f"{keeping / fit:.1%}", round(first_use * 1e3))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="real sets, as KIND_NAME.npz")
    print_scores(parser.parse_args().folder)
    print_stability()
    print_costs()


if __name__ == "__main__":
    main()
