"""Print the adjusted Rand index of cure and its peers on labelled sets, with and without k.

The last table holds cure to its goals, and the exit status is 1 if it misses a "must".
labelled_sets.py describes the two kinds of folder.
"""

import argparse
import math
import re
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from labelled_sets import read_real_sets, read_shapes
from peers import METHODS
from plain_cases import draw, judge
from scoring import print_header, print_row, score_set
from sklearn.metrics import adjusted_rand_score

import cure
from cure.space import partitioned

# The methods that are given k, and those that are not.
FOR_SHAPES = ["cure", "Lumbermark", "Genie", "spectral", "k-means"], ["cure", "hdbscan", "k-means"]
FOR_REAL_SETS = (
    ["cure", "UMAP, k-means", "spectral", "EVoC", "k-means", "Genie", "Lumbermark"],
    ["cure", "UMAP, hdbscan", "EVoC"],
)
FOR_LARGE_SETS = ["cure", "k-means"], ["cure"]


class Goal(NamedTuple):
    measure: str
    value: float
    must: float
    aim: float

    @property
    def is_met(self):
        """The aim says whether more or less is better."""
        return self.value >= self.must if self.aim > self.must else self.value <= self.must


def compare(sets, methods, peers):
    """Print each set's scores and their means. Return {column: {set: score}}."""
    columns = {
        name + ", no k" * (not is_given_k): (METHODS[name], is_given_k)
        for names, is_given_k in zip(methods, (True, False), strict=True)
        for name in names
        if name == "cure" or name in peers
    }
    scores = {}
    print_header("set", *columns)
    for name, X, truths in sets:
        scores[name] = [score_set(method, X, truths, given) for method, given in columns.values()]
        print_row(name, *(f"{value:z.2f}" for value in scores[name]))
    print_header("mean over", "sets", *columns)
    for kind in dict.fromkeys(["", *(re.split("[/_]", name)[0] for name in scores)]):
        rows = [row for name, row in scores.items() if name.startswith(kind)]
        print_row(kind or "all", len(rows), *(f"{mean:.3f}" for mean in np.mean(rows, axis=0)))
    return {title: {name: scores[name][i] for name in scores} for i, title in enumerate(columns)}


def mean_of(column):
    return np.mean(list(column.values()))


def measure_steadiness(X):
    """Compare fits without k on two random four fifths of the rows, on the rows that they share."""
    rng = np.random.default_rng(0)
    first, second = (np.sort(rng.permutation(len(X))[: len(X) * 4 // 5]) for _ in range(2))
    _, in_first, in_second = np.intersect1d(first, second, return_indices=True)
    fit = METHODS["cure"]
    return adjusted_rand_score(fit(X[first], None)[in_first], fit(X[second], None)[in_second])


def judge_shapes(sets, peers):
    scores = compare(sets, FOR_SHAPES, peers)
    yield Goal("shapes, given k", mean_of(scores["cure"]), 0.815, 0.85)
    yield Goal("shapes, no k", mean_of(scores["cure, no k"]), 0.76, 0.80)


def judge_real_sets(sets, peers):
    scores = compare(sets, FOR_REAL_SETS, peers)
    yield Goal("real sets, given k", mean_of(scores["cure"]), 0.67, 0.70)
    yield Goal("real sets, no k", mean_of(scores["cure, no k"]), 0.61, 0.66)
    if "k-means" in scores:
        lost = [name for name, own in scores["cure"].items() if scores["k-means"][name] > own + 0.1]
        yield Goal(
            f"real sets on which k-means leads by over 0.1: {' '.join(lost)}", len(lost), 3, 0
        )
    steadiness = np.mean([measure_steadiness(X) for _, X, _ in sets])
    yield Goal("real sets, steadiness without k", steadiness, 0.82, 0.90)


def judge_large_sets(sets, peers):
    scores = compare(sets, FOR_LARGE_SETS, peers)
    yield Goal("large sets, given k", mean_of(scores["cure"]), 0.70, 0.76)
    yield Goal("large sets, no k", mean_of(scores["cure, no k"]), 0.62, 0.72)
    print("\nWith exact neighbour lists:")
    with patch.object(partitioned, "_MOST_POINTS_FOR_EXACT_LISTS", math.inf):
        exact = compare(sets, FOR_LARGE_SETS, peers=[])
    for column, how in ("cure", "given k"), ("cure, no k", "no k"):
        if "image_mnist" in scores[column]:
            yield Goal(f"all of MNIST, {how}", scores[column]["image_mnist"], 0.80, 0.93)
        loss = mean_of(exact[column]) - mean_of(scores[column])
        yield Goal(f"large sets, lost to partitioned lists, {how}", loss, 0.01, 0)


def find_wrong(seed):
    return np.logical_not(judge(draw(seed), partial(cure.CURE, n_jobs=1)))


def judge_plain_data(seeds):
    # A fork could hang, once a peer has started OpenMP's threads.
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        is_wrong = dict(zip(seeds, pool.map(find_wrong, seeds), strict=True))
    print("\nPlain data is wrong at the seeds:", *(seed for seed in seeds if is_wrong[seed].any()))
    given_k, without_k = 100 * np.mean(list(is_wrong.values()), axis=0)
    yield Goal(f"% of {len(seeds):,} plain cases wrong, given k", given_k, 0.5, 0)
    yield Goal(f"% of {len(seeds):,} plain cases wrong, no k", without_k, 3, 0.5)


SUITES = {
    "shapes": (read_shapes, judge_shapes),
    "real": (read_real_sets, judge_real_sets),
    "large": (read_real_sets, judge_large_sets),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for suite in SUITES:
        parser.add_argument(f"--{suite}", type=Path, metavar="FOLDER")
    parser.add_argument("--peers", nargs="*", choices=METHODS, default=METHODS, help="default: all")
    parser.add_argument("--plain", type=int, metavar="COUNT", help="of generated cases")
    parser.add_argument("--first-seed", type=int, default=100_000, help="of those cases")
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # The peers'.
    goals = []
    for suite, (read, judge_sets) in SUITES.items():
        if folder := getattr(options, suite):
            goals += judge_sets(
                list(read(folder)) or parser.error(f"{folder} has no sets"), options.peers
            )
    if options.plain:
        goals += judge_plain_data(range(options.first_seed, options.first_seed + options.plain))
    if not goals:
        parser.error("give something to measure")
    print_header("measure", "cure", "must", "aim", "")
    for goal in goals:
        print_row(
            goal.measure, f"{goal.value:z.3g}", goal.must, goal.aim, "" if goal.is_met else "missed"
        )
    sys.exit(not all(goal.is_met for goal in goals))


if __name__ == "__main__":
    main()
