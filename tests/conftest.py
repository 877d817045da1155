import math
import sys
import time
import traceback

import numpy as np
import pytest
import reference_steps
from hypothesis import HealthCheck, settings

from cure import _core
from cure.support import threads
from cure.tree import forest

# The same examples on every run, however slow the machine. Fixtures may span a test's examples.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=_core.VECTOR_PATHS)
def vector_path(request):
    """Run a test once with each instruction set that this CPU has."""
    _core.use_vector_path(request.param)
    yield request.param
    _core.use_vector_path(_core.VECTOR_PATHS[-1])


@pytest.fixture
def on_reference():
    """Give a function that makes one call with the reference in place of the core's merge loop."""

    def call(function, *args):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(forest, "agglomerate", reference_steps.agglomerate)
            return function(*args)

    return call


@pytest.fixture
def assert_threads_ended():
    """Give a check that no task still runs. An idle thread may take a moment longer to go."""

    def count_in(function):
        stacks = map(traceback.walk_stack, sys._current_frames().values())
        return sum(frame.f_code is function.__code__ for stack in stacks for frame, _ in stack)

    def check():
        assert not count_in(threads._run)
        deadline = time.monotonic() + 60
        while count_in(threads.Pool._work):
            assert time.monotonic() < deadline
            time.sleep(0.001)

    return check


@pytest.fixture
def brute_force():
    return BruteForce


class BruteForce:
    """The definition on full distance matrices. It shares no code with the library."""

    def __init__(self, p):
        self.p = p

    def gaps(self, a, b):
        differences = [abs(x[:, None] - y) for x, y in zip(a.T, b.T, strict=True)]
        if self.p in (1, 2):
            return sum(each * each if self.p == 2 else each for each in differences)
        largest = np.max(differences, axis=0)
        if self.p == math.inf:
            return largest
        power = np.vectorize(math.pow, otypes=[float])  # NumPy's own rounds differently.
        divisor = np.where(largest > 0, largest, 1)
        total = sum(power(each / divisor, self.p) for each in differences)
        return largest * power(total, 1 / self.p)

    def distances(self, gaps):
        return np.sqrt(gaps) if self.p == 2 else gaps

    def neighbors(self, points, queries, k):
        gaps = self.gaps(queries, points)
        nearest = np.argsort(gaps, axis=1, kind="stable")[:, :k]
        return nearest, self.distances(np.take_along_axis(gaps, nearest, axis=1))

    def scatter(self, points, mean, count):
        if len(points) <= count:
            return np.arange(len(points))
        order = np.lexsort(points.T[::-1])
        points, gaps = points[order], np.full(len(points), math.inf)
        picks = [self.gaps(mean[None], points).argmax()]
        while len(picks) < count:
            gaps = np.minimum(gaps, self.gaps(points[picks[-1:]], points)[0])
            picks.append(gaps.argmax())
        return order[picks]

    def replay(self, X, Z, n_representatives, shrink, scatter_from):
        """Assert that each merge of distinct rows was of the first pair among all pairs."""
        assert len(Z) == len(X) - 1
        # A cluster lives in the slot of one of its rows, and a representative in its member's.
        slot_of, node_in = np.arange(len(X)), np.arange(len(X))
        means, representatives = X.copy(), X.copy()
        is_scattered = np.ones(len(X), bool)
        gaps = self.gaps(X, X)
        np.fill_diagonal(gaps, math.inf)
        least = gaps.min(axis=1)

        for step, merge in enumerate(Z.tolist()):
            tied = np.flatnonzero(least == least.min())
            pairs = np.argwhere(gaps[np.ix_(tied, tied)] == least.min())
            older, younger = node_in[tied[pairs]].T
            u, v = tied[pairs[np.lexsort([older, younger, older > younger])[0]]]
            n_younger = np.count_nonzero(slot_of == v)
            slot_of[slot_of == v] = u
            rows = np.flatnonzero(slot_of == u)
            assert merge == [node_in[u], node_in[v], self.distances(least[u]), len(rows)], step

            node_in[u] = len(X) + step
            means[u] += n_younger / len(rows) * (means[v] - means[u])
            members = rows if scatter_from == "members" else rows[is_scattered[rows]]
            picks = members[self.scatter(X[members], means[u], n_representatives)]
            representatives[picks] = X[picks] + shrink * (means[u] - X[picks])
            is_scattered[rows] = False
            to_merged = np.full(len(X), math.inf)
            to_each = self.gaps(representatives[picks], representatives[is_scattered])
            np.minimum.at(to_merged, slot_of[is_scattered], to_each.min(axis=0))
            is_scattered[picks] = True

            outdated = (np.minimum(gaps[u], gaps[v]) == least) & (least < math.inf)
            gaps[u] = gaps[:, u] = to_merged
            gaps[v] = gaps[:, v] = math.inf
            least = np.minimum(least, to_merged)
            least[outdated] = gaps[outdated].min(axis=1)
