"""The top of a tree, with few enough branches to read."""

import numpy as np

from cure.support.types import Floats, Indices


class Outline:
    """A small tree of the last merges whose two sides both have `min_size` rows.

    The last merges of a large tree mostly pick up stray rows, which is why small sides are left
    out. If too few merges have two large sides, the next largest make up the number.

    Nodes are numbered as in a linkage matrix: first the tips, and then the merges in their order.
    """

    def __init__(self, tree: Floats, n_tips: int, min_size: int) -> None:
        n_rows, children = len(tree) + 1, tree[:, :2].astype(np.intp)
        sizes = np.append(np.ones(n_rows), tree[:, 3]).astype(np.int64)
        smaller_sides = np.minimum(*sizes[children].T).clip(max=min_size)
        self.merges = np.sort(np.argsort(smaller_sides, kind="stable")[1 - n_tips :])
        self.min_size = int(smaller_sides[self.merges].min(initial=min_size))
        self.n_tips = len(self.merges) + 1

        # From each side of a shown merge, follow the larger child down to a shown merge or a row.
        larger = np.where(np.greater_equal(*sizes[children].T), *children.T)
        below = np.append(np.arange(n_rows), larger)
        below[n_rows + self.merges] = n_rows + self.merges
        sides, root = children[self.merges].ravel(), len(sizes) - 1
        nodes, numbers = np.unique(_follow(below, np.append(sides, root)), return_inverse=True)
        self.children = numbers[:-1].reshape(-1, 2)

        self.sizes = np.full(len(nodes), n_rows)
        self.sizes[self.children.ravel()] = sizes[sides]
        self.heights = np.append(np.zeros(self.n_tips), tree[self.merges, 2])
        self.rows = nodes  # For each node, a row from its largest branch.
        tips_below = [[tip] for tip in range(self.n_tips)]  # Each node's, from left to right.
        for left, right in self.children:
            tips_below.append(tips_below[left] + tips_below[right])
        self.x = np.zeros(len(nodes))
        self.x[tips_below[-1]] = range(self.n_tips)
        for node, pair in enumerate(self.children, self.n_tips):
            self.rows[node] = self.rows[pair[self.sizes[pair].argmax()]]
            self.x[node] = self.x[pair].mean()


def _follow(pointers: Indices, nodes: Indices) -> Indices:
    """Follow the pointers from some nodes to their ends, doubling the step each time."""
    while (pointers[nodes] != nodes).any():
        nodes, pointers = pointers[nodes], pointers[pointers]
    return nodes
