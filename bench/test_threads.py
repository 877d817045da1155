"""What a second thread gains, on the steps that can use one."""

from functools import partial

import pytest
from inputs import blobs

import cure
from cure.datasets import make_paper_shapes


def labelling(X, k):
    model = cure.CURE(k).fit(X)
    return lambda n_jobs: model.set_params(n_jobs=n_jobs).predict(X)


def fitting(X, k, **parameters):
    return lambda n_jobs: cure.CURE(k, n_jobs=n_jobs, **parameters).fit(X)


FIXED = {"sample_size": None, "shrink": 0.3, "prune_size": 1, "min_cluster_size": 0.01}
STEPS = {
    "labelling, 10,000,000 x 2": lambda: labelling(make_paper_shapes(10_000_000)[0], 5),
    "labelling, 1,000,000 x 16": lambda: labelling(blobs(1_000_000, 16), 10),
    "8 partitions at q = 30, 400,000 x 2": lambda: fitting(
        make_paper_shapes(400_000)[0], 5, n_partitions=8, partition_reduction=30, **FIXED
    ),
    "default fit, 10,000 x 2": lambda: fitting(make_paper_shapes(10_000)[0], 5),
    "default fit, 10,000 x 8": lambda: fitting(blobs(10_000, 8), 20),
}


@pytest.mark.parametrize("step", STEPS)
def test_two_threads(race, step):
    call = STEPS[step]()
    race(f"{step}, two threads", partial(call, 2), "one thread", partial(call, 1), must=1, aim=1.7)
