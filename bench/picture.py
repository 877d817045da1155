"""Draw the README's picture: cure beside its peers on generated shapes, given only k."""

import argparse

import matplotlib.pyplot as plt
import numpy as np
from peers import METHODS
from scoring import ari_without_noise
from sklearn.datasets import make_blobs

from cure.datasets import make_paper_shapes, make_rings

N_ROWS = 5000
SHOWN = ["cure", "Genie", "hdbscan", "spectral", "Ward", "k-means"]


def make_uneven_blobs():
    sizes = [round(share * N_ROWS) for share in (0.76, 0.16, 0.05, 0.03)]
    centers = [(0, 0), (6, 0), (0, 6), (5, 5)]
    return make_blobs(sizes, centers=centers, cluster_std=[1.3, 1, 0.7, 0.5], random_state=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture")
    picture = parser.parse_args().picture
    sets = [make_paper_shapes(N_ROWS), make_rings(N_ROWS), make_uneven_blobs()]
    figure, axes = plt.subplots(len(sets), len(SHOWN), figsize=(12, 6.4), layout="constrained")
    colors = np.vstack([plt.get_cmap("tab10").colors, (0.8, 0.8, 0.8)])
    for row, (X, y) in zip(axes, sets, strict=True):
        for ax, name in zip(row, SHOWN, strict=True):
            labels = METHODS[name](X, int(y.max()) + 1)
            ranks = np.argsort(np.argsort(-np.bincount(labels[labels >= 0])))
            ax.scatter(*X.T, s=2, lw=0, c=colors[np.where(labels < 0, -1, ranks[labels] % 10)])
            ax.set_title(f"{name}: ARI {ari_without_noise(y, labels):z.2f}", size=11)
            ax.set_axis_off()
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    main()
