"""Print what each constant of the default fit buys: the scores with its effect taken away.

A constant whose effect cannot be taken away is set to another plausible value.
"""

import argparse
import math
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from labelled_sets import read_real_sets, read_shapes
from plain_cases import N_PAIRINGS, draw, judge
from scoring import print_header, print_row, score_set

import cure
from cure.auto import constants

CHANGES = [
    {"NEIGHBORS": 8},
    {"COARSE_NEIGHBORS": 16},
    {"NODES_PER_NEIGHBOR": 1},
    {"ONE_SIDED": 1},
    {"HALF_WEIGHT_LENGTH": 1000},
    {"WIDE": 1000},
    {"FAR": 1000},
    {"SLIGHT_STRENGTH": 0},
    {"COARSE_WEIGHT": 1},
    {"MANY_TIGHT_GROUPS": math.inf},
    {"MOST_TIGHT_GROUPS": math.inf},
    {"FEW_DIMENSIONS": 0},
    {"FEW_DIMENSIONS": math.inf},
    {"LOOSE_RADIUS": 3},
    {"MOST_LOOSE": 1},
    {"FEWEST_STEPS": math.inf},
    {"FEWEST_ROWS": 1},
    {"TWIG_ROWS": 3},
    {"TWIG_RATIO": 1},
    {"CHANCE_PERSISTENCE": 0},
    {"CHANCE_POINTS": 0},
    {"MOST_PERSISTENCE": 6},
    {"SURE_PERSISTENCE": 1},
    {"ISOLATION_WEIGHT": 0},
    {"LEAST_EVIDENCE": 0},
    {"EDGES_FOR_EVIDENCE": 4},
    {"SMOOTHING_ROUNDS": 0},
    {"TOLERATED_CUT": 0},
    {"TOLERATED_CUT_IN_MANY": 0},
]
MOST_PLAIN_ROWS = 2000


def under_each_change(measure):
    """Return the measure with no change, and then with each."""
    results = [measure()]
    for change in CHANGES:
        with patch.multiple(constants, **change):
            results.append(measure())
    return results


def fit(X, k):
    return cure.CURE(k, n_jobs=1).fit_predict(X)


def score(labelled_set):
    _, X, truths = labelled_set
    return under_each_change(lambda: [score_set(fit, X, truths, given) for given in (True, False)])


def find_wrong(seed):
    case = draw(seed, MOST_PLAIN_ROWS)
    return under_each_change(lambda: np.logical_not(judge(case, partial(cure.CURE, n_jobs=1))))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", type=Path)
    parser.add_argument("real", type=Path)
    parser.add_argument("--plain", type=int, default=10 * N_PAIRINGS, metavar="COUNT")
    parser.add_argument("--rows", type=int, help="use only the first so many of each real set")
    options = parser.parse_args()
    names = {name for name in vars(constants) if name.isupper()}
    if unmatched := names ^ {name for change in CHANGES for name in change}:
        parser.error(f"CHANGES and constants.py differ in {sorted(unmatched)}")
    real_sets = [
        (name, X[: options.rows], [np.unique(y[: options.rows], return_inverse=True)[1]])
        for name, X, (y,) in read_real_sets(options.real)
    ]
    with ProcessPoolExecutor() as pool:
        results = [
            pool.map(score, read_shapes(options.shapes)),
            pool.map(score, real_sets),
            pool.map(find_wrong, range(options.plain)),
        ]
        shapes, real, wrong = (np.mean(list(each), axis=0) for each in results)

    scores = "shapes", "real", "shapes, no k", "real, no k"
    print_header("change", *scores, "plain, wrong", "plain, wrong, no k")
    for change, *pairs, shares in zip([{}, *CHANGES], shapes, real, wrong, strict=True):
        title = ", ".join(f"`{name} = {value}`" for name, value in change.items()) or "none"
        means = (f"{mean:.3f}" for mean in np.transpose(pairs).flat)
        print_row(title, *means, *(f"{share:.1%}" for share in shares))
    print(f"\nconstants.py has {len(names)} numbers (must: at most 25, aim: 15).")


if __name__ == "__main__":
    main()
