"""How often a row shares a leaf of a forest with each training row."""

import numpy as np
from numpy.typing import NDArray

from outlier_app.arrays import Floats

from .proximity_trees import Forest, Nodes
from .threads import kernel


def find_leaves(X: Floats, forest: Forest) -> Nodes:
    """The leaf of each row (down) in each tree (across)."""
    return _find_leaves(np.require(X, np.float64, ["C", "W"]), *forest).T.copy()


@kernel()
def _find_leaves(X: Floats, roots: Nodes, columns: Nodes, cuts: Floats, children: Nodes) -> Nodes:
    leaves = np.empty((len(roots), len(X)), np.uint32)
    moving = np.empty(len(X), np.uint32)
    for tree in range(len(roots)):
        nodes = leaves[tree]
        for row in range(len(X)):
            nodes[row], moving[row] = roots[tree], row
        n_moving = len(X)
        # All rows step down together, without branches: their memory reads then overlap.
        while n_moving:
            kept = np.uint64(0)
            for place in range(n_moving):
                moved = moving[place]
                node = nodes[moved]
                child = children[node] + np.uint32(X[moved, columns[node]] > cuts[node])
                nodes[moved], moving[kept] = child, moved
                kept += np.uint64(child != node)
            n_moving = int(np.int64(kept))
    return leaves


@kernel()
def count_hits(leaves: Nodes, starts: Nodes, members: Nodes, n_members: int) -> NDArray[np.uint16]:
    """For each row, the number of its leaves that hold each training row.

    A leaf holds `members[starts[leaf]:starts[leaf + 1]]`.
    """
    hits = np.zeros((len(leaves), n_members), np.uint16)
    for row in range(len(leaves)):
        counts = hits[row]
        for leaf in leaves[row]:
            for place in range(np.uint64(starts[leaf]), np.uint64(starts[leaf + np.uint32(1)])):
                counts[members[place]] += np.uint16(1)
    return hits


@kernel(fastmath={"reassoc"})
def sum_squared_shares(hits: NDArray[np.uint16], trials: Floats) -> Floats:
    """For each row, the sum of `(hits / trials)²`."""
    weights = 1 / (trials * trials)
    sums = np.empty(len(hits))
    for row in range(len(hits)):
        total = 0.0
        for member in range(len(weights)):
            total += np.float64(np.int32(hits[row, member])) ** 2 * weights[member]
        sums[row] = total
    return sums
