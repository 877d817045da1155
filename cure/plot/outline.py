"""The top of a tree, with few enough branches to read."""

from typing import NamedTuple

import numpy as np

from cure.support.types import Floats, Indices

_TWIGS_PER_TREE = 200  # A side branch with less than this part of the rows is a twig.


class Branch(NamedTuple):
    """A merge with the two branches that it joins, or a tip with none."""

    x: float
    height: float
    tips: range  # Those under it, counted from the left.
    parts: tuple["Branch", ...] = ()
    merge: int = -1  # Its row in the linkage matrix.


class Outline:
    """The last merges whose sides both have `min_size` rows, laid out as a tree of their own.

    The last merges of a large tree mostly pick up stray rows, so twigs are left out. No branch of
    `smallest_cluster` rows is a twig.
    """

    def __init__(self, merges: Floats, most_tips: int, smallest_cluster: int) -> None:
        self.n_rows = len(merges) + 1
        self._sizes = np.concatenate([np.ones(self.n_rows), merges[:, 3]]).astype(np.int64)
        self._heights, self._children = merges[:, 2], merges[:, :2].astype(np.int64)
        smaller_sides = np.minimum(*self._sizes[self._children].T)
        twig_limit = max(1, min(self.n_rows // _TWIGS_PER_TREE, smallest_cluster))
        # If too few merges join two real branches, the largest twigs make up the number.
        capped_sides = np.minimum(smaller_sides, twig_limit)
        shown = np.argsort(capped_sides, kind="stable")[1 - most_tips :]
        self.min_size = int(capped_sides[shown].min(initial=twig_limit))
        self._shown = set(shown.tolist())
        self._first_shown = min(self._shown, default=0)

        self._tips: list[int] = []  # The node at each end, from left to right.
        self.forks: list[Branch] = []  # In merge order.
        self.root = self._lay_out(len(self._sizes) - 1)
        self.forks.sort(key=lambda fork: fork.merge)
        self.tip_sizes: Indices = self._sizes[self._tips]

    def cut(self, n_undone: int) -> list[Branch]:
        """Return the branches that are left without the last forks."""
        undone = self.forks[len(self.forks) - n_undone :]
        parts = (part for fork in undone for part in fork.parts if part.merge < undone[0].merge)
        return list(parts) or [self.root]

    def find_tips(self) -> Indices:
        """Return for each row the tip that holds it, counted from the left, or -1 in a twig."""
        above = np.arange(len(self._sizes))
        above[self._children] = above[self.n_rows :, None].copy()
        above[self._tips] = self._tips
        for _ in range(self.n_rows.bit_length()):  # Each step climbs twice as far as the last.
            above = above[above]
        positions = np.full(len(above), -1)
        positions[self._tips] = range(len(self._tips))
        return positions[above[: self.n_rows]]

    def _lay_out(self, node: int) -> Branch:
        merge, first_tip = node - self.n_rows, len(self._tips)
        while merge >= self._first_shown and merge not in self._shown:
            merge = max(self._children[merge].tolist(), key=self._sizes.item) - self.n_rows
        if merge not in self._shown:
            self._tips.append(node)
            return Branch(first_tip, 0, range(first_tip, first_tip + 1))
        left, right = parts = tuple(map(self._lay_out, self._children[merge].tolist()))
        tips = range(first_tip, len(self._tips))
        self.forks.append(Branch((left.x + right.x) / 2, self._heights[merge], tips, parts, merge))
        return self.forks[-1]
