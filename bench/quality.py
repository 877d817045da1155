"""Print the adjusted Rand index of cure and its peers, given only k, on a folder of labelled sets.

The folder has the layout of gagolews/clustering-data-v1: BATTERY/NAME.data.gz, beside one or more
BATTERY/NAME.labelsN.gz with labels 1..k and 0 for noise. A set scores its best labelling.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from peers import METHODS
from scoring import ari_without_noise, print_header, print_row

MOST_ROWS = 10_000  # Some peers are quadratic.


def read_sets(folder):
    for path in sorted(folder.glob("*/*.data.gz")):
        X, stem = np.loadtxt(path, ndmin=2), path.name.removesuffix(".data.gz")
        if len(X) <= MOST_ROWS:
            files = sorted(path.parent.glob(f"{stem}.labels*.gz"))
            yield f"{path.parent.name}/{stem}", X, [np.loadtxt(file, int) - 1 for file in files]


def score(method, X, truths):
    labels = {k: method(X, k) for k in {int(truth.max()) + 1 for truth in truths}}
    return max(ari_without_noise(truth, labels[truth.max() + 1]) for truth in truths)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    options = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn")

    scores = {}
    print_header("set", *options.methods)
    for name, X, truths in read_sets(options.folder):
        scores[name] = [score(METHODS[method], X, truths) for method in options.methods]
        print_row(name, *(f"{value:z.2f}" for value in scores[name]))
    if not scores:
        parser.error(f"{options.folder} has no BATTERY/NAME.data.gz")

    groups = {"all": ("",), "real (uci, iris)": ("uci/", "other/iris")}
    groups |= {name.split("/")[0]: (name.split("/")[0] + "/",) for name in scores}
    print_header("mean over", "sets", *options.methods)
    for group, prefixes in groups.items():
        if rows := [row for name, row in scores.items() if name.startswith(prefixes)]:
            print_row(group, len(rows), *(f"{mean:.3f}" for mean in np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
