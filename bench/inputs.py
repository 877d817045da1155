"""Generated inputs for the benchmarks."""

import numpy as np


def blobs(n_rows, n_features, n_blobs=10):
    """Gaussians of unit variance, with centres uniform in [-10, 10]."""
    rng = np.random.default_rng(0)
    centers = rng.uniform(-10, 10, (n_blobs, n_features))
    return centers[rng.integers(n_blobs, size=n_rows)] + rng.normal(size=(n_rows, n_features))


def embeddings(n_rows, n_features):
    """Like text embeddings: unit length, few underlying factors, and uneven overlapping topics."""
    rng = np.random.default_rng(0)
    topics = rng.normal(size=(40, 24))[rng.zipf(1.3, n_rows) % 40]
    factors = topics + rng.normal(size=(n_rows, 24)) * rng.uniform(0.5, 1.2, (n_rows, 1))
    X = factors @ rng.normal(size=(24, n_features)) + rng.normal(0, 3, (n_rows, n_features))
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def mix_texts(texts, y, n_rows):
    """Each row is a text's embedding, whose label it takes, with some of another and some noise."""
    texts, rng = texts.astype(np.float32), np.random.default_rng(0)
    main, other = rng.integers(len(y), size=(2, n_rows))
    X = texts[main] + 0.3 * texts[other]
    X += 0.02 * rng.standard_normal(X.shape, np.float32)
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    return X, y[main]


def in_the_plane(layout, n_rows):
    """Layouts that make other k-d trees slow."""
    rng, side = np.random.default_rng(0), int(n_rows**0.5) + 1
    layouts = {
        "uniform": lambda: rng.random((n_rows, 2)),
        "lattice": lambda: np.column_stack(np.divmod(np.arange(n_rows), side)).astype(float),
        "100 distinct points": lambda: rng.random((100, 2))[rng.integers(100, size=n_rows)],
        "heavy tails": lambda: rng.standard_cauchy((n_rows, 2)),
        "random on a line": lambda: np.outer(rng.random(n_rows), [1, 2]),
        "even on a line": lambda: np.outer(np.arange(n_rows), [1.0, 2.0]),
    }
    return layouts[layout]()
