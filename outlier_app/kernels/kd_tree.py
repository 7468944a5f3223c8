"""Build and search a k-d tree whose leaves are full blocks of points, stored column by column.

Queries that fall in the same leaf descend together as a packet, so one vector test tells which of
them need a node, and a leaf stays in cache.
"""

from typing import NamedTuple

import numpy as np

from outlier_app.arrays import Floats, Ints

from .lanes import (
    NO_ROW,
    empty_lists,
    fill_block,
    insert,
    lowest_bit,
    near_box,
    near_point,
    smallest,
)
from .threads import in_blocks, kernel, map_items
from .vector_code import LANES, aligned

# Each side of a cut gets at least one leaf in this many, which keeps the depth logarithmic.
_MOST_UNEVEN = 16
_LEAVES_PER_TASK = 512
_QUERIES_PER_TASK = 64 * LANES
_QUERIES_PER_TRIAL = 2048
_MOST_TRIALS = 256
_ALL_LANES = (1 << LANES) - 1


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
        blocks=aligned((n_leaves, width, LANES)),
        order=np.arange(len(points)),
        lows=np.full((n_nodes, width), np.inf),
        highs=np.full((n_nodes, width), -np.inf),
        columns=np.zeros(n_nodes, np.int64),
        cuts=np.zeros(n_nodes),
        rights=np.zeros(n_nodes, np.int64),
        leaves=np.zeros(n_nodes, np.int64),
    )
    sizes = np.full(n_nodes, n_leaves)  # in leaves

    def grow(node: int) -> list[int]:
        """Build a small subtree whole, or else its root. Returns the nodes that are left."""
        is_small = sizes[node] <= _LEAVES_PER_TASK
        _build(points, tree, sizes, node, node + (2 * sizes[node] - 1 if is_small else 1))
        return [] if is_small else [node + 1, int(tree.rights[node])]

    level = [0]
    while level:
        level = [child for children in map_items(grow, level, len(points)) for child in children]
    return tree


@kernel()
def _build(points: Floats, tree: Tree, sizes: Ints, start: int, stop: int) -> None:
    keys = np.empty(sizes[start] * LANES)
    for node in range(start, stop):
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


def scanned_share(tree: Tree, k: int, queries: Floats) -> float:
    """The share of the points that `search` measures a query against, judged by a few queries."""
    count = min(_MOST_TRIALS, 4 + len(queries) // _QUERIES_PER_TRIAL)
    trials = queries[np.linspace(0, len(queries) - 1, count, dtype=np.int64)]
    squares, found = np.empty((count, k)), np.empty((count, k), np.int64)

    def scans(start: int, stop: int) -> int:
        each_alone = np.arange(start, stop)
        return _search(tree, trials, each_alone, each_alone, squares, found)

    return sum(in_blocks(scans, count, 4)) / count / len(tree.blocks)


def sort_by_leaf(tree: Tree, queries: Floats) -> tuple[Ints, Ints]:
    """The queries in the order of the leaves that they fall in, and those leaves."""
    leaves = _leaves_of(tree, queries)
    order = leaves.astype(np.min_scalar_type(len(tree.blocks))).argsort(kind="stable")  # radix sort
    return order, leaves[order]


@kernel()
def _leaves_of(tree: Tree, queries: Floats) -> Ints:
    """Queries step down together and without branches, which would be mispredicted."""
    nodes = np.zeros(len(queries), np.uint64)
    columns, cuts, rights = tree.columns, tree.cuts, tree.rights
    for start in range(0, len(queries), LANES):
        moving = True
        while moving:
            moving = False
            for query in range(np.uint64(start), np.uint64(min(start + LANES, len(queries)))):
                node = nodes[query]
                inner = rights[node] != 0
                right = queries[query, np.uint64(columns[node])] >= cuts[node]
                nodes[query] += np.uint64(inner * (1 + right * (rights[node] - np.int64(node) - 1)))
                moving |= inner
    leaves = np.empty(len(queries), np.int64)
    for query in range(len(queries)):
        leaves[query] = tree.leaves[nodes[query]]
    return leaves


@kernel()
def _search(
    tree: Tree, queries: Floats, order: Ints, groups: Ints, squares: Floats, found: Ints
) -> int:
    """Fill in the lines of these queries, and count the leaves that they scanned."""
    blocks, points, lows, highs, columns, cuts, rights, leaves = tree
    width, k = queries.shape[1], squares.shape[1]
    packet, limits, scanned = aligned((width, LANES)), np.empty(LANES), aligned((LANES, LANES))
    hits, turns = np.empty(LANES, np.int64), np.empty(LANES * LANES + 1, np.uint64)
    best_squares, best = empty_lists(LANES, k)
    centre = np.empty(width)
    pending = np.empty(len(cuts), np.int64)
    start = scans = 0
    while start < len(order):
        size = 1
        while size < LANES and start + size < len(order) and groups[start + size] == groups[start]:
            size += 1
        members = order[start : start + size]
        fill_block(packet, queries, members)
        limits[:] = np.inf
        best_squares.reshape(-1)[:], best.reshape(-1)[:] = np.inf, NO_ROW
        for column in range(width):
            total = 0.0
            for line in range(size):
                total += packet[column, line]
            centre[column] = total / size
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
            leaf, n_turns, turn = leaves[node], np.uint64(0), np.uint64(0)
            while waiting:
                lane = np.uint64(lowest_bit(waiting))
                waiting &= waiting - 1
                hits[lane] = near_point(blocks, leaf, packet, lane, limits, scanned)
                if hits[lane] == _ALL_LANES:
                    hits[lane] = smallest(scanned, lane, k)
                turns[n_turns] = lane
                n_turns += np.uint64(hits[lane] != 0)
                scans += 1
            # Queries take turns at one insertion each, so none waits for the one before it.
            while turn < n_turns:
                lane = turns[turn]
                turn += np.uint64(1)
                hit = np.uint64(lowest_bit(hits[lane]))
                hits[lane] &= hits[lane] - 1
                point = points[np.uint64(leaf * LANES) + hit]
                insert(best_squares, best, lane, scanned[lane, hit], point)
                limits[lane] = best_squares[lane, np.uint64(k - 1)]
                turns[n_turns] = lane
                n_turns += np.uint64(hits[lane] != 0)
        for place in range(k):  # in this order, the cache misses of all the queries overlap
            for line in range(size):
                query = np.uint64(members[line])
                squares[query, place] = best_squares[line, place]
                found[query, place] = best[line, place]
        start += size
    return scans
