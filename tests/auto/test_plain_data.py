"""How often the default fit is wrong on data that anyone could cluster."""

import numpy as np
import pytest
from plain_data import N_PAIRINGS, draw, judge, recovers


@pytest.fixture(scope="module")
def verdicts():
    return [judge(draw(seed, most_rows=1200)) for seed in range(6 * N_PAIRINGS)]


@pytest.mark.parametrize(("task", "most_wrong"), [("given_k", 0.005), ("without_k", 0.03)])
def test_few_answers_are_wrong(verdicts, task, most_wrong):
    wrong_seeds = [seed for seed, verdict in enumerate(verdicts) if not getattr(verdict, task)]
    assert len(wrong_seeds) <= most_wrong * len(verdicts), wrong_seeds


def test_the_judge_forgives_only_a_few_rows():
    y = np.arange(300) // 100
    assert recovers(y, 2 - y)
    assert recovers(y, np.roll(y, 3))
    assert not recovers(y, np.roll(y, 10))
    assert not recovers(y, y.clip(max=1))
    assert not recovers(y, np.arange(300) // 50)
