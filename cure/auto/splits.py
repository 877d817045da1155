"""The tree read from the top: the order in which its merges are undone, and outlier phase 2.

A merge whose smaller branch is a *twig*, too small to be a cluster, comes after all the others,
which are *splits*. Only a far twig comes earlier, right after the splits that the data suggests.
"""

import numpy as np

from cure.auto import constants
from cure.auto.branches import Branches
from cure.auto.far_groups import MOST_TIERS, find_apart, find_tiers, measure_widths
from cure.auto.graph import PointGraph
from cure.auto.levels import Links
from cure.support.types import Indices, Labels, Mask

# Each tier's factor outweighs any difference of strengths.
_TIER_FACTORS = 2.0 ** (250 * (np.arange(MOST_TIERS) - MOST_TIERS // 2))
_IN_A_TWIG = -2  # As `pass_down` marks it.


class Splits(Branches):
    def __init__(self, graph: PointGraph, links: Links, min_size: float | None) -> None:
        super().__init__(graph, links)
        self.is_split = self.weights[:, 1] >= min_size if min_size else ~self._find_twigs()
        self._is_far = np.zeros_like(self.is_split)  # The smaller branch is far, and small or rare.

        # Far groups are split first. Then come weak links, and large clusters before small ones.
        self._widths = measure_widths(self, self.is_split, graph)
        self._is_apart = find_apart(self)
        tiers = find_tiers(self._widths, self._is_apart)
        sizes = np.add(*self.weights.T)
        self.weaknesses = sizes * np.sqrt(np.sqrt(sizes)) / links.strengths
        self._keys = _TIER_FACTORS[tiers] / self.weaknesses
        self.sides = self.pass_down(self.is_split.view(np.uint8), self._keys)

        splits = np.flatnonzero(self.is_split)[::-1]
        self.splits = splits[np.argsort(self._keys[splits], kind="stable")]
        # For each split, the branch that it divides: twice the rank of that split, plus 0 or 1.
        ranks, sides = np.empty(len(sizes), np.int32), self.sides[self.splits]
        ranks[self.splits] = np.arange(len(splits))
        self.divided = np.where(sides < 0, -1, 2 * ranks[sides // 2] + sides % 2)
        self.order = np.append(self.splits, np.flatnonzero(~self.is_split)[::-1])
        self.numbers_of_far_groups = 1 + np.bincount(tiers[splits]).cumsum()[: tiers.max()]

    def _find_twigs(self) -> Mask:
        larger, smaller = self.rows.T
        limit = np.clip(larger / constants.TWIG_RATIO, constants.FEWEST_ROWS, constants.TWIG_ROWS)
        is_isolated = (smaller > constants.FEWEST_ROWS) & (self.isolation[:, 1] > constants.FAR)
        is_twig: Mask = (smaller < limit) & ~is_isolated
        return is_twig

    def cut(self, n_clusters: int) -> Labels:
        return self.label_positions(self.order[: n_clusters - 1])[self.positions]

    def order_far_branches(self, n_clusters: int, least_width: float) -> None:
        """Let the twigs far from these clusters be the next to split off, the farthest first.

        Of far groups, the rare ones come last, so that too low a k leaves them out as outliers.
        """
        inner = self.splits[n_clusters - 1 :]
        width = self._widths[inner[~self._is_apart[inner]]].max(initial=least_width)
        self._is_far = ~self.is_split & (self.distances > constants.FAR * width)
        twigs = np.flatnonzero(self._is_far)
        twigs = twigs[np.argsort(-self.distances[twigs], kind="stable")]
        n_groups = max([1, *self.numbers_of_far_groups[:1]])
        n_before = max(n_clusters, n_groups) - 1
        self.order = np.insert(self.order[~self._is_far[self.order]], n_before, twigs)

        groups = self.splits[: n_groups - 1]
        is_rare = self.rows[groups, 1] < self.n_rows / n_groups / constants.TWIG_RATIO
        self._is_far[groups] = is_rare
        self.order[: n_groups - 1] = groups[np.argsort(is_rare, kind="stable")]

    def find_outliers(self, n_clusters: int) -> Mask:
        """Find the points of the twigs that are far, or would be clusters had they been larger.

        A twig whose sibling has been cut belongs to none of its parts, and so is one of them too.
        """
        undone, later = np.split(self.order, [n_clusters - 1])
        next_key = self._keys[later[self.is_split[later]][:1]].max(initial=0)
        is_twig = ~self.is_split | self._is_far
        is_outermost = self.sides != _IN_A_TWIG
        twigs: Indices = later[(is_twig & is_outermost)[later]]
        runs = self.label_positions(undone)
        has_cut_sibling = runs[self.starts[twigs, 0]] != runs[self.boundaries[twigs]]
        is_early = self._keys[twigs] < next_key
        return self.find_members(twigs[has_cut_sibling | is_early | self._is_far[twigs]])
