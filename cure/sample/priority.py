"""Drawing rows by weight: priority sampling (Duffield, Lund and Thorup, 2007).

Each row gets the key u / weight, for a uniform u that depends only on the seed and the row's index.
The lowest keys make the sample. If the next key is c, a row had the chance min(1, c * weight) to
enter, so it counts as max(1, c * weight) rows: most count as one, and very heavy ones as more.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self, cast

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

    @classmethod
    def of_block(
        cls, size: int, seed: int, block: Rows, limit: float = math.inf, with_rows: bool = False
    ) -> Self:
        weights = cast(Floats, block.weights)
        generator = np.random.Generator(np.random.PCG64(seed).advance(block.first_row))
        uniform = generator.random(len(block) + block.n_dropped)
        with np.errstate(over="ignore", under="ignore"):
            keys = (uniform if block.offsets is None else uniform[block.offsets]) / weights
        ranks = np.flatnonzero(keys <= limit)
        ranks = ranks[_find_lowest(keys[ranks], size + 1)]
        rows = block.read_floats(ranks) if with_rows else np.empty((len(ranks), 0), np.float32)
        return cls(Census.of(block), block.locate(ranks), keys[ranks], weights[ranks], rows)

    @classmethod
    def join(cls, parts: list[Self], count: int) -> Self:
        censuses, *columns = zip(*parts, strict=True)
        best = _find_lowest(np.concatenate([part.keys for part in parts]), count)
        return cls(Census.add_up(censuses), *(np.concatenate(each)[best] for each in columns))


def sample_by_weight(blocks: Iterable[Rows], size: int, seed: int) -> Sample:
    """Draw `size` rows in one pass, reading only those that may stay."""
    limit = math.inf

    def lower_limit(key: float) -> None:
        nonlocal limit
        limit = key

    parts = (Candidates.of_block(size, seed, block, limit, with_rows=True) for block in blocks)
    return choose_sample(parts, size, lower_limit)


def choose_sample(
    parts: Iterable[Candidates], size: int, on_limit: Callable[[float], None] = lambda _: None
) -> Sample:
    """Keep the best candidates. `on_limit` hears of each key above which no more can enter."""
    held: list[Candidates] = []
    n_held = 0
    for part in parts:
        held.append(part)
        n_held += len(part.keys)
        if n_held > 3 * size // 2:
            held, n_held = [Candidates.join(held, size + 1)], size + 1
            on_limit(held[0].keys.max())
    census, indices, keys, weights, rows = Candidates.join(held, size + 1)
    if len(keys) > size:
        best = _find_lowest(keys, size)
        with np.errstate(over="ignore", under="ignore"):
            weights = (weights[best] * keys.max()).clip(1, _HEAVIEST)
        indices, rows = indices[best], rows[best]
    rows = rows.astype(np.float64, copy=False)
    return Sample(indices, rows, weights, census.n_rows, census.total, len(keys) <= size)


def _find_lowest(keys: Floats, count: int) -> Indices:
    """Return the ascending positions of the lowest keys; of equal ones, the first."""
    if len(keys) <= count:
        return np.arange(len(keys))
    low = np.flatnonzero(keys <= np.partition(keys, count - 1)[count - 1])
    return np.sort(low[np.argsort(keys[low], kind="stable")[:count]])
