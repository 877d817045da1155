"""Drawing rows by weight: priority sampling (Duffield, Lund and Thorup, 2007).

Each row gets the key u / weight, for a uniform u that depends only on the seed and the row's index.
The lowest keys make the sample. If the next key is c, a row had the chance min(1, c * weight) to
enter, so it counts as max(1, c * weight) rows: most count as one, and very heavy ones as more.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from cure.sample.blocks import Census, Sample
from cure.space.rows import AnyFloats, Rows
from cure.support.types import Floats, Indices

_HEAVIEST = 2.0**500  # In rows. It keeps sums finite.


class Candidates(NamedTuple):
    """The rows of some blocks that may be in the sample, in row order."""

    census: Census
    indices: Indices
    keys: Floats
    weights: Floats
    rows: AnyFloats  # With no columns, if they are to be fetched later.


@dataclass
class PrioritySampler:
    size: int
    seed: int
    is_remote: bool  # Then other processes nominate, and send no rows.
    limit: float = math.inf  # No row with a higher key can still enter.

    def nominate(self, block: Rows) -> Candidates:
        """Read only the rows that may enter."""
        weights = cast(Floats, block.weights)
        generator = np.random.Generator(np.random.PCG64(self.seed).advance(block.first_row))
        uniform = generator.random(len(block) + block.n_dropped)
        with np.errstate(over="ignore", under="ignore"):
            keys = (uniform if block.offsets is None else uniform[block.offsets]) / weights
        ranks = np.flatnonzero(keys <= self.limit)
        ranks = ranks[_find_lowest(keys[ranks], self.size + 1)]
        rows = np.empty((len(ranks), 0)) if self.is_remote else block.read_floats(ranks)
        return Candidates(Census.of(block), block.locate(ranks), keys[ranks], weights[ranks], rows)

    def choose(self, nominated: Iterable[Candidates]) -> Sample:
        size, held, n_held = self.size, [], 0
        for candidates in nominated:
            held.append(candidates)
            n_held += len(candidates.keys)
            if n_held > 3 * size // 2:
                held, n_held = [_join(held, size + 1)], size + 1
                self.limit = math.inf if self.is_remote else held[0].keys.max()
        census, indices, keys, weights, rows = _join(held, size + 1)
        if len(keys) > size:
            best = _find_lowest(keys, size)
            with np.errstate(over="ignore", under="ignore"):
                weights = (weights[best] * keys.max()).clip(1, _HEAVIEST)
            indices, rows = indices[best], rows[best]
        rows = rows.astype(np.float64, copy=False)
        return Sample(indices, rows, weights, census.n_rows, census.total, len(keys) <= size)


def _join(held: list[Candidates], count: int) -> Candidates:
    censuses, *columns = zip(*held, strict=True)
    best = _find_lowest(np.concatenate([candidates.keys for candidates in held]), count)
    return Candidates(Census.add_up(censuses), *(np.concatenate(each)[best] for each in columns))


def _find_lowest(keys: Floats, count: int) -> Indices:
    """Return the ascending positions of the lowest keys; of equal ones, the first."""
    if len(keys) <= count:
        return np.arange(len(keys))
    low = np.flatnonzero(keys <= np.partition(keys, count - 1)[count - 1])
    return np.sort(low[np.argsort(keys[low], kind="stable")[:count]])
