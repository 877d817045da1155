"""Print what each constant of the default fit buys: the mean scores with its effect taken away."""

import argparse
import math
from pathlib import Path
from unittest.mock import patch

import numpy as np
from labelled_sets import read_real_sets, read_shapes
from scoring import print_header, print_row, score_set

import cure
from cure.auto import constants


def in_every_profile(**fields):
    return {
        name: getattr(constants, name)._replace(**fields)
        for name in ("LINE", "SPATIAL", "MANY_COLUMNS")
    }


CHANGES = {
    "nothing": {"WIDE_GAP": constants.WIDE_GAP},
    "the profile for many columns": {"MOST_SPATIAL_FEATURES": math.inf},
    "the profiles for few columns": dict.fromkeys(["LINE", "SPATIAL"], constants.MANY_COLUMNS),
    "`POINTS_PER_NEIGHBOR`": {"POINTS_PER_NEIGHBOR": 1},
    "`FEWEST_NEIGHBORS`": {"FEWEST_NEIGHBORS": 2},
    "`ONE_SIDED`": {"ONE_SIDED": 1},
    "`HALF_WEIGHT_LENGTH`": {"HALF_WEIGHT_LENGTH": 1e9},
    "`RADIUS_NEIGHBORS`": {"RADIUS_NEIGHBORS": None},
    "`MOST_UNLISTED`": {"MOST_UNLISTED": 1},
    "`LARGEST_PART`": {"LARGEST_PART": math.inf},
    "`STRAY_ROWS`": {"STRAY_ROWS": 0},
    "`least_cut`": in_every_profile(least_cut=1e-9),
    "`size_discount`": in_every_profile(size_discount=0),
    "`least_persistence`": in_every_profile(least_persistence=0),
    "`CHANCE_PERSISTENCE`": {"CHANCE_PERSISTENCE": 0},
    "`MOST_PERSISTENCE`": {"MOST_PERSISTENCE": math.inf},
    "`SMOOTHING_ROUNDS`": {"SMOOTHING_ROUNDS": 0},
    "`tolerated_cut`": in_every_profile(tolerated_cut=0) | {"TOLERATED_PER_DIMENSION": 0},
    "`TOLERATED_PER_DIMENSION`": {"TOLERATED_PER_DIMENSION": 0},
    "`MOST_GAUSSIAN_FEATURES`": {"MOST_GAUSSIAN_FEATURES": 0},
}


def draw_without_clusters():
    rng = np.random.default_rng(0)
    shapes = [(n, d) for n in (100, 300, 1000, 5000) for d in (1, 2, 3, 5, 20, 100)]
    return [draw(shape) for shape in shapes for draw in (rng.random, rng.standard_normal)]


def fit(X, k):
    return cure.CURE(k).fit_predict(X)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", type=Path)
    parser.add_argument("real", type=Path)
    options = parser.parse_args()
    suites = list(read_shapes(options.shapes)), list(read_real_sets(options.real))
    plain = draw_without_clusters()
    print_header("without", "shapes", "real", "shapes, no k", "real, no k", "says 1")
    for name, change in CHANGES.items():
        with patch.multiple(constants, **change):
            means = [
                np.mean([score_set(fit, X, truths, is_given_k) for _, X, truths in sets])
                for is_given_k in (True, False)
                for sets in suites
            ]
            says_one = np.mean([not fit(X, None).any() for X in plain])
        print_row(name, *(f"{mean:.3f}" for mean in means), f"{says_one:.0%}")


if __name__ == "__main__":
    main()
