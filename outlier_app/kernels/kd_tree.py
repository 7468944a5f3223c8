"""Build and search a k-d tree whose leaves are full blocks of points, stored column by column.

Queries that fall in the same leaf descend together as a packet, so one vector test tells which of
them need a node, and a leaf stays in cache.
"""

from typing import NamedTuple

import numpy as np

from outlier_app.arrays import Floats, Ints

from .lanes import LANES, NO_ROW, empty_lists, fill_block, insert, lowest_bit, near_box, near_point
from .threads import in_blocks, kernel

# Each side of a cut gets at least one leaf in this many, which keeps the depth logarithmic.
_MOST_UNEVEN = 16
_QUERIES_PER_TASK = 64 * LANES


class Tree(NamedTuple):
    """Nodes are in depth-first order, so the left child of a node is the next one."""

    blocks: Floats  # leaf x column x lane
    order: Ints  # the point in each lane, leaf after leaf
    lows: Floats  # node x column: the corners of the box around the node's points
    highs: Floats
    columns: Ints
    cuts: Floats
    rights: Ints  # the right child; 0 for a leaf
    leaves: Ints  # the first leaf under the node


def build_tree(points: Floats) -> Tree:
    n_leaves, width = -(-len(points) // LANES), points.shape[1]
    n_nodes = 2 * n_leaves - 1
    tree = Tree(
        blocks=_aligned_blocks(n_leaves, width),
        order=np.arange(len(points)),
        lows=np.full((n_nodes, width), np.inf),
        highs=np.full((n_nodes, width), -np.inf),
        columns=np.zeros(n_nodes, np.int64),
        cuts=np.zeros(n_nodes),
        rights=np.zeros(n_nodes, np.int64),
        leaves=np.zeros(n_nodes, np.int64),
    )
    _build(points, tree)
    return tree


def _aligned_blocks(n_leaves: int, width: int) -> Floats:
    """Blocks that start on a cache line: vectors that straddle two load at half speed."""
    size = n_leaves * width * LANES
    memory = np.empty(size + 8)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + size].reshape(n_leaves, width, LANES)


@kernel()
def _build(points: Floats, tree: Tree) -> None:
    keys = np.empty(len(points))
    sizes = np.empty(len(tree.cuts), np.int64)  # in leaves
    sizes[0] = len(tree.blocks)
    for node in range(len(tree.cuts)):
        leaf, size = tree.leaves[node], sizes[node]
        members = tree.order[leaf * LANES : (leaf + size) * LANES]
        low, high = tree.lows[node], tree.highs[node]
        widest = _enclose(points, members, low, high)
        if size == 1:
            fill_block(tree.blocks[leaf], points, members)
            continue
        # A cut near the middle of the box, unlike one at the median, separates outliers from
        # clusters, which keeps the clusters' boxes small.
        middle, below = low[widest] / 2 + high[widest] / 2, 0
        for place, member in enumerate(members):
            keys[place] = points[member, widest]
            below += keys[place] < middle
        least = max(1, size // _MOST_UNEVEN)
        left_size = min(max((below + LANES // 2) // LANES, least), size - least)
        _select(keys, members, left_size * LANES)
        right = node + 2 * left_size
        tree.columns[node], tree.cuts[node] = widest, keys[left_size * LANES]
        tree.rights[node] = right
        tree.leaves[node + 1], sizes[node + 1] = leaf, left_size
        tree.leaves[right], sizes[right] = leaf + left_size, size - left_size


@kernel()
def _enclose(points: Floats, members: Ints, low: Floats, high: Floats) -> int:
    """Grow a box around the members, and return its widest column."""
    for member in members:
        for column in range(len(low)):
            value = points[member, column]
            low[column] = value if value < low[column] else low[column]
            high[column] = value if value > high[column] else high[column]
    widest = 0
    for column in range(len(low)):
        if high[column] - low[column] > high[widest] - low[widest]:
            widest = column
    return widest


@kernel()
def _select(keys: Floats, members: Ints, rank: int) -> None:
    """Quickselect: put the key of this rank in its sorted place, moving the members alike."""
    first, last = 0, len(members) - 1
    while first < last:
        pivot, up, down = keys[rank], first, last
        while up <= down:
            while keys[up] < pivot:
                up += 1
            while keys[down] > pivot:
                down -= 1
            if up <= down:
                keys[up], keys[down] = keys[down], keys[up]
                members[up], members[down] = members[down], members[up]
                up, down = up + 1, down - 1
        if down < rank:
            first = up
        if rank < up:
            last = down


def search(tree: Tree, k: int, queries: Floats, own: bool) -> tuple[Floats, Ints]:
    """Squared distances and numbers of each query's k nearest points; ties go to the lower number.

    `own` says that the queries are the tree's own points, which are in packets already.
    """
    if own:
        order, groups = tree.order, np.arange(len(queries)) // LANES
    else:
        order, groups = sort_by_leaf(tree, queries)
    squares, found = np.empty((len(queries), k)), np.empty((len(queries), k), np.int64)

    def work(start: int, stop: int) -> None:
        _search(tree, queries, order[start:stop], groups[start:stop], squares, found)

    in_blocks(work, len(queries), _QUERIES_PER_TASK, "Finding neighbours" if own else None)
    return squares, found


def sort_by_leaf(tree: Tree, queries: Floats) -> tuple[Ints, Ints]:
    """The queries in the order of the leaves that they fall in, and those leaves."""
    leaves = _leaves_of(tree, queries)
    order = leaves.astype(np.min_scalar_type(len(tree.blocks))).argsort(kind="stable")  # radix sort
    return order, leaves[order]


@kernel()
def _leaves_of(tree: Tree, queries: Floats) -> Ints:
    leaves = np.empty(len(queries), np.int64)
    for query in range(len(queries)):
        node = 0
        while tree.rights[node]:
            right = tree.rights[node]
            node = node + 1 if queries[query, tree.columns[node]] < tree.cuts[node] else right
        leaves[query] = tree.leaves[node]
    return leaves


@kernel()
def _search(
    tree: Tree, queries: Floats, order: Ints, groups: Ints, squares: Floats, found: Ints
) -> None:
    blocks, points, lows, highs, columns, cuts, rights, leaves = tree
    width, k = queries.shape[1], squares.shape[1]
    packet, limits, scanned = np.empty((width, LANES)), np.empty(LANES), np.empty(LANES)
    best_squares, best = empty_lists(LANES, k)
    centre = np.empty(width)
    pending = np.empty(len(cuts), np.int64)
    start = 0
    while start < len(order):
        size = 1
        while size < LANES and start + size < len(order) and groups[start + size] == groups[start]:
            size += 1
        members = order[start : start + size]
        fill_block(packet, queries, members)
        limits[:], centre[:] = np.inf, 0.0
        best_squares[:], best[:] = np.inf, NO_ROW
        for query in members:
            for column in range(width):
                centre[column] += queries[query, column] / size
        pending[0], depth = 0, 1
        while depth:
            depth -= 1
            node = pending[depth]
            waiting = near_box(packet, lows, highs, node, limits)
            if waiting and rights[node]:
                near, far = node + 1, rights[node]
                if centre[columns[node]] >= cuts[node]:
                    near, far = far, near
                pending[depth], pending[depth + 1] = far, near
                depth += 2
                continue
            leaf = leaves[node]
            while waiting:
                lane = lowest_bit(waiting)
                waiting &= waiting - 1
                query = members[lane]
                hits = near_point(blocks, leaf, queries, query, limits[lane], scanned)
                while hits:
                    hit = lowest_bit(hits)
                    hits &= hits - 1
                    insert(best_squares, best, lane, scanned[hit], points[leaf * LANES + hit])
                limits[lane] = best_squares[lane, k - 1]
        for lane, query in enumerate(members):
            for place in range(k):
                squares[query, place] = best_squares[lane, place]
                found[query, place] = best[lane, place]
        start += size
