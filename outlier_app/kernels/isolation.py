"""Grow isolation trees and walk rows through them.

A tree is a complete binary heap: node 1 is the root, and the children of node i are 2i and 2i + 1.
A branch that ends early goes on through cuts at infinity, so every walk takes the same number of
steps and needs no branching.
"""

import numpy as np
from numpy.typing import NDArray

from outlier_app.arrays import Floats, Ints

from .threads import kernel

Columns = NDArray[np.uint32]

_BATCH = 64  # rows walked together: enough to hide memory latency, few enough to stay in cache


def grow_trees(
    X: Floats, n_trees: int, sample_size: int, seed: int
) -> tuple[Columns, Floats, Floats]:
    """For each tree: every node's column, every node's cut, and every leaf's path length."""
    shape = n_trees, 1 << (sample_size - 1).bit_length()
    columns, cuts, lengths = np.zeros(shape, np.uint32), np.full(shape, np.inf), np.zeros(shape)
    _grow(X, expected_lengths(sample_size), seed, columns, cuts, lengths)
    return columns, cuts, lengths


def expected_lengths(most: int) -> Floats:
    """The paper's c(m) for m = 0..most: the mean depth that a tree over m rows would reach."""
    sizes = np.arange(3, most + 1)
    beyond_two = 2 * (np.log(sizes - 1) + np.euler_gamma) - 2 * (sizes - 1) / sizes
    return np.concatenate([[0.0, 0.0, 1.0], beyond_two])[: most + 1]


@kernel()
def _grow(
    X: Floats, expected: Floats, seed: int, columns: Columns, cuts: Floats, lengths: Floats
) -> None:
    np.random.seed(seed)  # numba's own generator, one for each thread
    sample_size, leaves = len(expected) - 1, cuts.shape[1]
    rows, candidates = np.arange(len(X)), np.arange(X.shape[1])
    starts, stops = np.empty(2 * leaves, np.int64), np.empty(2 * leaves, np.int64)
    depths = np.empty(2 * leaves, np.int64)
    for tree in range(len(cuts)):
        for place in range(sample_size):
            _draw(rows, place)
        starts[1], stops[1], depths[1] = 0, sample_size, 0
        for node in range(1, leaves):
            start, stop = starts[node], stops[node]
            middle = stop
            if stop - start > 1:
                column, cut = _choose_cut(X, rows[start:stop], candidates)
                columns[tree, node], cuts[tree, node] = column, cut
                middle = start + _partition(X, rows[start:stop], column, cut)
            left, right = 2 * node, 2 * node + 1
            starts[left], stops[left], starts[right], stops[right] = start, middle, middle, stop
            depths[left] = depths[right] = depths[node] + (middle < stop)
        for leaf in range(leaves):
            node = leaves + leaf
            lengths[tree, leaf] = depths[node] + expected[stops[node] - starts[node]]


@kernel()
def _draw(items: Ints, place: int) -> int:
    """One step of a shuffle: move a random one of `items[place:]` to `place`."""
    other = place + int(np.random.random() * (len(items) - place))
    items[place], items[other] = items[other], items[place]
    return items[place]


@kernel()
def _choose_cut(X: Floats, rows: Ints, candidates: Ints) -> tuple[int, float]:
    """A uniform cut in a random column that varies, or one at infinity if the rows are equal."""
    for tried in range(len(candidates)):
        column = _draw(candidates, tried)
        low, high = np.inf, -np.inf
        for row in rows:
            low, high = min(low, X[row, column]), max(high, X[row, column])
        if low < high:
            cut = low + np.random.random() * (high - low)
            return column, cut if cut < high else low  # rounding must not empty the right side
    return 0, np.inf


@kernel()
def _partition(X: Floats, rows: Ints, column: int, cut: float) -> int:
    """Move the rows at or below the cut to the front, and count them."""
    below = 0
    for place in range(len(rows)):
        row = rows[place]
        rows[place], rows[below] = rows[below], row
        below += X[row, column] <= cut
    return below


@kernel()
def total_path_lengths(X: Floats, columns: Columns, cuts: Floats, lengths: Floats) -> Floats:
    totals, leaves = np.zeros(len(X)), cuts.shape[1]
    nodes = np.empty(_BATCH, np.uint32)  # unsigned, so numba adds no test for negative indices
    for start in range(0, len(X), _BATCH):
        rows, sums = X[start : start + _BATCH], totals[start : start + _BATCH]
        for tree in range(len(cuts)):
            column, cut, length = columns[tree], cuts[tree], lengths[tree]
            nodes[:] = 1
            while nodes[0] < leaves:
                for row in range(len(rows)):
                    node = nodes[row]
                    nodes[row] = 2 * node + (rows[row, column[node]] > cut[node])
            for row in range(len(rows)):
                sums[row] += length[np.uint32(nodes[row] - leaves)]
    return totals
