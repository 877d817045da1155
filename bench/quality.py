"""Print the adjusted Rand index of cure and its peers on labelled sets, with and without k.

labelled_sets.py describes the two kinds of folder.
"""

import argparse
import re
import warnings
from pathlib import Path

import numpy as np
from labelled_sets import read_real_sets, read_shapes
from peers import METHODS
from scoring import print_header, print_row, score_set

# The methods that are given k, and those that are not.
FOR_SHAPES = ["cure", "Lumbermark", "Genie", "spectral", "k-means"], ["cure", "hdbscan", "k-means"]
FOR_REAL_SETS = (
    ["cure", "UMAP, k-means", "spectral", "EVoC", "k-means", "Genie", "Lumbermark"],
    ["cure", "UMAP, hdbscan", "EVoC"],
)


def compare(sets, methods, only):
    columns = [
        (name, is_given_k)
        for names, is_given_k in zip(methods, (True, False), strict=True)
        for name in names
        if not only or name in only
    ]
    titles, scores = [name + ", no k" * (not is_given_k) for name, is_given_k in columns], {}
    print_header("set", *titles)
    for name, X, truths in sets:
        scores[name] = [score_set(METHODS[method], X, truths, given) for method, given in columns]
        print_row(name, *(f"{value:z.2f}" for value in scores[name]))
    print_header("mean over", "sets", *titles)
    for kind in dict.fromkeys(["", *(re.split("[/_]", name)[0] for name in scores)]):
        rows = [row for name, row in scores.items() if name.startswith(kind)]
        print_row(kind or "all", len(rows), *(f"{mean:.3f}" for mean in np.mean(rows, axis=0)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--methods", nargs="+", choices=METHODS)
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # The peers'.
    for folder in options.folders:
        if sets := list(read_real_sets(folder)):
            compare(sets, FOR_REAL_SETS, options.methods)
        elif sets := list(read_shapes(folder)):
            compare(sets, FOR_SHAPES, options.methods)
        else:
            parser.error(f"{folder} has neither NAME.npz nor BATTERY/NAME.data.gz")


if __name__ == "__main__":
    main()
