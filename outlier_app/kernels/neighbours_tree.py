"""Build a k-d tree whose leaves are full blocks of points, stored column by column."""

from typing import NamedTuple

import numpy as np

from outlier_app.arrays import Floats, Ints

from .neighbours_lanes import LANES, fill_block
from .threads import kernel

# Each side of a cut gets at least one leaf in this many, which keeps the depth logarithmic.
_MOST_UNEVEN = 16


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
        # A cut near the middle of the box, unlike one at the median, parts stray points from
        # crowds, whose boxes they would swell.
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
