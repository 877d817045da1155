import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cure.datasets import make_grid, make_paper_shapes, make_rings

every_generator = pytest.mark.parametrize("make", [make_paper_shapes, make_grid, make_rings])


@every_generator
def test_any_size(make):
    for n_samples in [*range(1, 30), 99, 101, 12_345]:
        X, y = make(n_samples)
        assert (X.shape, X.dtype) == ((n_samples, 2), np.float64)
        assert (y.shape, y.dtype) == ((n_samples,), np.int32)


@every_generator
def test_the_seed_decides(make):
    assert_array_equal(np.column_stack(make(500)), np.column_stack(make(500, random_state=0)))
    assert not np.isin(make(500, random_state=1)[0], make(500)[0]).any()


@pytest.mark.parametrize(
    ("make", "shares"),
    [
        (make_paper_shapes, [0.04, 0.44, 0.10, 0.10, 0.16, 0.16]),
        (make_grid, [0] + [0.01] * 100),
        (make_rings, [0.02, 0.15, 0.33, 0.50]),
    ],
)
def test_shares_are_exact_and_rows_are_shuffled(make, shares):
    _, y = make(50_000)
    assert_allclose(np.bincount(y + 1) / 50_000, shares)
    assert_allclose(np.bincount(y[:10_000] + 1) / 10_000, shares, atol=0.015)


def test_the_papers_shapes_are_uniform_ellipses_and_a_chain():
    X, y = make_paper_shapes(100_000)
    centers = [(0, 0), (1.5, 0.33), (1.5, -0.33), (-0.4, 1.55), (1.2, 1.55)]
    half_axes = [(1, 1), (0.23, 0.23), (0.23, 0.23), (0.6, 0.22), (0.6, 0.22)]
    for label, (center, axes) in enumerate(zip(centers, half_axes, strict=True)):
        area_within = (((X[y == label] - center) / axes) ** 2).sum(axis=1)
        assert_allclose(np.quantile(area_within, [0, 0.3, 0.7, 1]), [0, 0.3, 0.7, 1], atol=0.015)
    noise = X[y == -1]
    assert_allclose([noise.min(), noise.max()], [-1.2, 2], atol=0.01)
    assert 400 <= (abs(noise - [0.4, 1.55]) <= [0.2, 0.02]).all(axis=1).sum() < 420


def test_the_grid_has_unit_gaussians_five_apart():
    X, y = make_grid(100_000)
    offsets = X - 5 * np.column_stack(np.divmod(y, 10))
    assert_allclose(offsets.mean(axis=0), 0, atol=0.01)
    assert_allclose(np.cov(offsets.T), np.eye(2), atol=0.02)


def test_the_rings_are_whole_and_thin():
    X, y = make_rings(100_000)
    for label in range(3):
        radii = np.hypot(*X[y == label].T)
        assert_allclose([radii.mean(), radii.std()], [label + 1, 0.09], atol=0.003)
        assert_allclose(X[y == label].mean(axis=0), 0, atol=0.03)
    assert 3.49 < abs(X[y == -1]).max() <= 3.5


@every_generator
@pytest.mark.parametrize(("n_samples", "error"), [(0, ValueError), (1e3, TypeError)])
def test_a_bad_size_is_named(make, n_samples, error):
    with pytest.raises(error, match="n_samples"):
        make(n_samples)
