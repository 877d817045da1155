"""Draw the README's picture: cure beside its peers on scikit-learn's handwritten digits.

Every method clusters the 64 pixels of each image. The two dimensions of t-SNE only place the dots.
"""

import argparse

import matplotlib.pyplot as plt
import numpy as np
from peers import METHODS
from scipy.optimize import linear_sum_assignment
from sklearn.datasets import load_digits
from sklearn.manifold import TSNE
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

SHOWN = ["cure", "spectral", "Ward", "Genie", "k-means"]


def name_by_digit(labels, digits):
    """Pair each cluster with a digit, so that the panels share their colours."""
    _, paired = linear_sum_assignment(contingency_matrix(labels, digits), maximize=True)
    return paired[labels]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture")
    picture = parser.parse_args().picture
    X, digits = load_digits(return_X_y=True)
    places = TSNE(random_state=0).fit_transform(X)
    panels = {"the true digits": digits}
    for name in SHOWN:
        labels = METHODS[name](X, 10)
        panels[f"{name}: ARI {adjusted_rand_score(digits, labels):.2f}"] = name_by_digit(
            labels, digits
        )

    figure, axes = plt.subplots(2, 3, figsize=(11, 6.4), layout="constrained")
    for ax, (title, labels) in zip(axes.flat, panels.items(), strict=True):
        ax.scatter(*places.T, s=6, lw=0, c=plt.get_cmap("tab10")(labels))
        ax.set_title(title, size=12)
        ax.set_axis_off()
    for digit in range(10):
        middle = np.median(places[digits == digit], axis=0)
        axes[0, 0].text(*middle, digit, size=15, weight="bold", ha="center", va="center")
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    main()
