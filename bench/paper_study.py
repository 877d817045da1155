"""Repeat the paper's study of its parameters, on 100,000 rows of Data set 1.

Each line varies one parameter from the paper's settings. A cell counts the seeds, out of 50, that
reach an adjusted Rand index of 0.98.
"""

from scoring import ari_without_noise, print_header, print_row

import cure

N_SEEDS = 50
PAPER = {
    "shrink": 0.3,
    "n_representatives": 10,
    "sample_size": 2500,
    "n_partitions": 1,
    "prune_size": 1,
    "min_cluster_size": 2000,
}
STUDIES = {
    "shrink": [0, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9],
    "n_representatives": [1, 2, 5, 10, 25, 100],
    "sample_size": [500, 1000, 1500, 2500, 5000, 10_000],
    "n_partitions": [1, 2, 5, 10, 25, 50, 100],
}


def count_successes(X, y, **parameters):
    models = (cure.CURE(5, random_state=seed, **parameters) for seed in range(N_SEEDS))
    return sum(ari_without_noise(y, model.fit_predict(X)) >= 0.98 for model in models)


def main():
    X, y = cure.datasets.make_paper_shapes(100_000)
    for name, values in STUDIES.items():
        print_header(f"`{name}`", *values)
        for scatter_from in ("representatives", "members"):
            settings = PAPER | {"scatter_from": scatter_from}
            counts = [count_successes(X, y, **settings | {name: value}) for value in values]
            print_row(f'`scatter_from="{scatter_from}"`', *counts)
    print(f"\nWith nothing set but k: {count_successes(X, y)}")


if __name__ == "__main__":
    main()
