"""Search a k-d tree for the nearest points.

Queries that belong in the same leaf go down the tree together as a packet: one vector test tells
which of them need a node, and a leaf is still in cache for all but the first.
"""

import numpy as np

from outlier_app.arrays import Floats, Ints

from .neighbours_lanes import (
    LANES,
    NOBODY,
    empty_lists,
    fill_block,
    first_lane,
    insert,
    near_box,
    near_point,
)
from .neighbours_tree import Tree
from .threads import in_blocks, kernel

_QUERIES_PER_TASK = 64 * LANES


def search(tree: Tree, k: int, queries: Floats, own: bool) -> tuple[Floats, Ints]:
    """Squared distances and numbers of each query's k nearest points; ties go to the lower number.

    `own` says that the queries are the tree's own points, which are in packets already.
    """
    if own:
        order, homes = tree.order, np.arange(len(queries)) // LANES
    else:
        order, homes = sort_by_leaf(tree, queries)
    squares, found = np.empty((len(queries), k)), np.empty((len(queries), k), np.int64)

    def work(start: int, stop: int) -> None:
        _search(tree, queries, order[start:stop], homes[start:stop], squares, found)

    in_blocks(work, len(queries), _QUERIES_PER_TASK, "Finding neighbours" if own else None)
    return squares, found


@kernel()
def sort_by_leaf(tree: Tree, queries: Floats) -> tuple[Ints, Ints]:
    """The queries in the order of the leaves that they fall in, and those leaves."""
    leaves = np.empty(len(queries), np.int64)
    starts = np.zeros(len(tree.blocks) + 1, np.int64)
    for query in range(len(queries)):
        node = 0
        while tree.rights[node]:
            right = tree.rights[node]
            node = node + 1 if queries[query, tree.columns[node]] < tree.cuts[node] else right
        leaves[query] = tree.leaves[node]
        starts[leaves[query] + 1] += 1
    for earlier in range(len(tree.blocks)):
        starts[earlier + 1] += starts[earlier]
    order, homes = np.empty(len(queries), np.int64), np.empty(len(queries), np.int64)
    for query, leaf in enumerate(leaves):
        order[starts[leaf]], homes[starts[leaf]] = query, leaf
        starts[leaf] += 1
    return order, homes


@kernel()
def _search(
    tree: Tree, queries: Floats, order: Ints, homes: Ints, squares: Floats, found: Ints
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
        while size < LANES and start + size < len(order) and homes[start + size] == homes[start]:
            size += 1
        members = order[start : start + size]
        fill_block(packet, queries, members)
        limits[:], centre[:] = np.inf, 0.0
        best_squares[:], best[:] = np.inf, NOBODY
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
                lane = first_lane(waiting)
                waiting &= waiting - 1
                query = members[lane]
                hits = near_point(blocks, leaf, queries, query, limits[lane], scanned)
                while hits:
                    hit = first_lane(hits)
                    hits &= hits - 1
                    insert(best_squares, best, lane, scanned[hit], points[leaf * LANES + hit])
                limits[lane] = best_squares[lane, k - 1]
        for lane, query in enumerate(members):
            for place in range(k):
                squares[query, place] = best_squares[lane, place]
                found[query, place] = best[lane, place]
        start += size
