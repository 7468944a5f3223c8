"""Grow an unsupervised random forest (real against synthetic rows), and find proximities.

Splits are searched on each column's ranks, so a node needs counts and no sort. Random numbers
are hashes of a counter, so a tree's synthetic table is never stored, however wide it is.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from outlier_app.arrays import Bools, Floats, Ints

from .lanes import lowest_bit
from .threads import in_blocks, kernel

Nodes = NDArray[np.uint32]

_ROWS_PER_BLOCK = 1 << 13
_ONE = np.uint64(1)


class Forest(NamedTuple):
    """All trees' nodes in one list. A leaf is its own child, with an infinite cut."""

    roots: Nodes
    columns: Nodes
    cuts: Floats
    children: Nodes  # for values up to the cut; the next node takes the others


def grow_forest(X: Floats, seeds: NDArray[np.uint64]) -> tuple[Forest, Bools]:
    """A tree for each seed, and for each row the trees whose bootstrap left it out."""
    values = np.sort(X.T, axis=1).copy(order="C")
    ranks = np.array([np.searchsorted(*pair) for pair in zip(values, X.T, strict=True)])
    tries = max(1, int(np.sqrt(X.shape[1])))
    blocks = in_blocks(
        lambda start, stop: [_grow(ranks, values, tries, seed) for seed in seeds[start:stop]],
        len(seeds),
        max(1, _ROWS_PER_BLOCK // len(X)),
        "Growing trees",
    )
    columns, cuts, children, left_out = zip(*(t for trees in blocks for t in trees), strict=True)
    sizes = np.array([len(tree) for tree in cuts])
    roots = (np.cumsum(sizes) - sizes).astype(np.uint32)
    forest = Forest(
        roots,
        np.concatenate(columns),
        np.concatenate(cuts),
        np.concatenate(children) + np.repeat(roots, sizes),
    )
    return forest, np.array(left_out).T


@kernel(inline="always")
def _draw(seed: np.uint64, counter: int, limit: int) -> int:
    """A number below `limit`: the SplitMix64 generator's output at that place."""
    state = seed + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(((state >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32)))


@kernel(inline="always")
def _rank(ranks: Ints, seed: np.uint64, row: int, column: int) -> int:
    """Rows from n on are synthetic: each of their cells comes from a random real row."""
    n = ranks.shape[1]
    donor = _draw(seed, -1 - (column * 2 * n + row), n)
    return ranks[column, row if row < n else donor]


@kernel()
def _best_cut(
    counts: Ints, present: NDArray[np.uint64], real: int, total: int
) -> tuple[float, int, int]:
    """The purity of the best Gini split and the ranks on either side of it. Clears its input.

    `counts` has the real and the total weight of each rank, and `present` a bit for those in use.
    """
    best, below, above = -1.0, 0, 0
    real_left = total_left = previous = 0
    for place in range(len(present)):
        word = present[place]
        present[place] = 0
        while word:
            rank = 64 * place + lowest_bit(np.int64(word))
            word &= word - _ONE
            if total_left:
                total_right = total - total_left
                purity = real_left**2 * total_right + (real - real_left) ** 2 * total_left
                if purity / (total_left * total_right) > best:
                    best, below, above = purity / (total_left * total_right), previous, rank
            real_left += counts[rank, 0]
            total_left += counts[rank, 1]
            counts[rank, 0] = counts[rank, 1] = 0
            previous = rank
    return best, below, above


@kernel()
def _grow(
    ranks: Ints, values: Floats, tries: int, seed: np.uint64
) -> tuple[Nodes, Floats, Nodes, Bools]:
    n_columns, n = ranks.shape
    weights = np.zeros(2 * n, np.int64)
    for counter in range(2 * n):
        weights[_draw(seed, counter, 2 * n)] += 1
    counter = 2 * n
    rows = np.nonzero(weights)[0]

    columns = np.zeros(2 * len(rows), np.uint32)
    children = np.zeros(2 * len(rows), np.uint32)
    cuts = np.full(2 * len(rows), np.inf)
    spans = np.zeros((2 * len(rows), 2), np.int64)  # each node's stretch of `rows`
    spans[0, 1] = len(rows)
    counts = np.zeros((n, 2), np.int64)
    present = np.zeros(n // 64 + 1, np.uint64)
    order = np.arange(n_columns)

    node, n_nodes = -1, 1
    while (node := node + 1) < n_nodes:
        children[node] = node
        start, stop = spans[node, 0], spans[node, 1]
        real = total = 0
        for place in range(start, stop):
            real += weights[rows[place]] * (rows[place] < n)
            total += weights[rows[place]]
        if real == 0 or real == total:
            continue

        best, column, below, above = -1.0, 0, 0, 0
        tied = False
        for tried in range(n_columns):
            # Past columns that are all constant, look further only if no real rows are tied there.
            # Splitting tied rows into tiny leaves would rank them above the outliers; R stops too.
            if tried >= tries and (best >= 0 or tied):
                break
            counter += 1
            pick = tried + _draw(seed, counter, n_columns - tried)
            order[tried], order[pick] = order[pick], order[tried]
            for place in range(start, stop):
                row = rows[place]
                rank = _rank(ranks, seed, row, order[tried])
                counts[rank, 0] += weights[row] * (row < n)
                counts[rank, 1] += weights[row]
                present[rank >> 6] |= _ONE << np.uint64(rank & 63)
            purity, low, high = _best_cut(counts, present, real, total)
            tied |= rank + 1 < n and values[order[tried], rank] == values[order[tried], rank + 1]
            if purity > best:
                best, column, below, above = purity, order[tried], low, high
        if best < 0:
            continue

        middle = start
        for place in range(start, stop):
            row = rows[place]
            rows[place], rows[middle] = rows[middle], row
            middle += _rank(ranks, seed, row, column) <= below
        lower, upper = values[column, below], values[column, above]
        # Just past the middle, so that rounding does not decide for a value exactly on it.
        cut = lower + (upper - lower) * 0.500001
        columns[node], cuts[node], children[node] = column, cut if cut < upper else lower, n_nodes
        spans[n_nodes, 0], spans[n_nodes, 1] = start, middle
        spans[n_nodes + 1, 0], spans[n_nodes + 1, 1] = middle, stop
        n_nodes += 2
    left_out = weights[:n] == 0
    return columns[:n_nodes].copy(), cuts[:n_nodes].copy(), children[:n_nodes].copy(), left_out


@kernel()
def find_leaves(X: Floats, forest: Forest) -> Nodes:
    """Row x tree."""
    roots, columns, cuts, children = forest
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
    return leaves.T.copy()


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
