"""Print how well `mark_outliers` and its peers tell unusual rows, on a folder of labelled sets.

Each NAME.npz holds shuffled rows `X` and classes `y`; those named table_* are standardised. Every
method is fitted to the first half of a set and scores the second. "marked" is the share of that
half given -1. The other columns are the ROC AUC for finding a class that was hidden from the fit.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from labelled_sets import read_real_sets
from scoring import print_header, print_row
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor

import cure

MOST_HIDDEN_CLASSES = 4  # One at a time.
FEWEST_ROWS_TO_FIND = 5

METHODS = {
    "cure": lambda k: cure.CURE(k, mark_outliers=True),
    "LocalOutlierFactor": lambda k: LocalOutlierFactor(novelty=True),
    "IsolationForest": lambda k: IsolationForest(random_state=0),
}


def measure(X, y, given_k):
    (X_seen, X_new), (y_seen, y_new) = np.array_split(X, 2), np.array_split(y, 2)

    def fit(make, is_shown):
        return make(len(set(y_seen[is_shown])) if given_k else "auto").fit(X_seen[is_shown])

    marked = np.mean(fit(METHODS["cure"], slice(None)).predict(X_new) < 0)
    classes, counts = np.unique(y_new, return_counts=True)
    classes = np.random.default_rng(0).permutation(classes[counts >= FEWEST_ROWS_TO_FIND])
    areas = [
        [
            roc_auc_score(y_new != hidden, fit(make, y_seen != hidden).score_samples(X_new))
            for make in METHODS.values()
        ]
        for hidden in classes[:MOST_HIDDEN_CLASSES]
    ]
    return [marked, *np.mean(areas, axis=0)]


def print_figures(name, marked, *areas):
    print_row(name, f"{marked:.1%}", *(f"{area:.3f}" for area in areas))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--given-k", action="store_true", help="tell cure the number of classes")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn")

    figures = []
    print_header("set", "marked", *METHODS)
    for name, X, (y,) in read_real_sets(options.folder):
        figures.append(measure(X, y, options.given_k))
        print_figures(name, *figures[-1])
    if not figures:
        parser.error(f"{options.folder} has no NAME.npz")
    print_figures("mean", *np.mean(figures, axis=0))


if __name__ == "__main__":
    main()
