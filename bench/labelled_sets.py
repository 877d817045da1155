"""Reading folders of labelled data. Each set comes as a name, rows, and reference labellings."""

import numpy as np

MOST_SHAPE_ROWS = 10_000  # Some peers are quadratic.


def read_shapes(folder):
    """Read BATTERY/NAME.data.gz beside NAME.labelsN.gz, with labels 1..k and 0 for noise."""
    for path in sorted(folder.glob("*/*.data.gz")):
        X, stem = np.loadtxt(path, ndmin=2), path.name.removesuffix(".data.gz")
        if len(X) <= MOST_SHAPE_ROWS:
            files = sorted(path.parent.glob(f"{stem}.labels*.gz"))
            yield f"{path.parent.name}/{stem}", X, [np.loadtxt(file, int) - 1 for file in files]


def read_real_sets(folder):
    """Read KIND_NAME.npz, with rows `X` and classes `y` from 0. Tables are standardised."""
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as arrays:
            X, y = arrays["X"].astype(float), arrays["y"]
        if path.stem.startswith("table_"):
            X = X[:, X.std(axis=0) > 0]
            X = (X - X.mean(axis=0)) / X.std(axis=0)
        yield path.stem, np.ascontiguousarray(X), [y]
