"""The repulsion between all points of a t-SNE map, by the method of Barnes and Hut.

Points are taken in the order of a Hilbert curve, so a run of them lies close together. Short runs
are the leaves of a complete tree, stored as a heap. A leaf's points share one walk of the tree.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from outlier_app.arrays import Ints, Singles

from .threads import in_blocks, kernel
from .vector_code import VectorCode, intrinsic

# A node counts as one point if its diagonal is below this share of its distance.
_THETA = 0.8

_LEAF = 16
_BRANCHES = 4
_CURVE_BITS = 15
_CHUNK = 1024
_LEAVES_PER_TASK = 256
_X, _Y, _MASS, _SQUARED_DIAGONAL, _LEFT, _RIGHT, _BOTTOM, _TOP = range(8)


def curve_order(points: Singles) -> Ints:
    """The points' numbers along a Hilbert curve through their square."""
    low, keys = points.min(), np.empty(len(points), np.int64)
    scale = np.float32((2**_CURVE_BITS - 1) / (points.max() - low or 1))
    _fill_keys(points, low, scale, keys)
    keys.sort()  # several times quicker than `argsort`
    keys &= 0xFFFFFFFF
    return keys


@kernel()
def _fill_keys(points: Singles, low: np.float32, scale: np.float32, keys: Ints) -> None:
    """Each key is a place on the curve, and then the point's number."""
    x, y, along = np.zeros(_CHUNK, np.int32), np.zeros(_CHUNK, np.int32), np.zeros(_CHUNK, np.int32)
    for start in range(0, len(points), _CHUNK):
        chunk = points[start : start + _CHUNK]
        for at in range(len(chunk)):
            x[at], y[at], along[at] = (chunk[at, 0] - low) * scale, (chunk[at, 1] - low) * scale, 0
        for _ in range(_CURVE_BITS):
            for at in range(len(chunk)):
                right, up = x[at] >> _CURVE_BITS - 1 & 1, y[at] >> _CURVE_BITS - 1 & 1
                along[at] = along[at] << 2 | (3 * right) ^ up
                # The curve is turned in the lower quarters, and mirrored in the right one of them.
                changes = ((x[at] ^ y[at]) & (up - 1)) ^ -(right & (1 - up))
                x[at], y[at] = (x[at] ^ changes) << 1, (y[at] ^ changes) << 1
        for at in range(len(chunk)):
            keys[np.uint64(start + at)] = np.int64(along[at]) << 32 | start + at


def repulsion(points: Singles, forces: Singles) -> float:
    """With q = 1 / (1 + squared distance), fill `forces` with each point's sum of q² x difference.

    Returns the sum of q over all pairs.
    """
    order = curve_order(points)
    n_leaves, inner = -(-len(points) // _LEAF), 0
    while (_BRANCHES - 1) * inner + 1 < n_leaves:
        inner = _BRANCHES * inner + 1
    leaves = np.zeros((n_leaves, 3, _LEAF), np.float32)
    nodes = np.zeros((_BRANCHES * inner + 1, 8), np.float32)
    _fill_tree(points, order, leaves, nodes)

    def work(start: int, stop: int) -> float:
        return _repel(leaves, nodes, order, start, stop, forces)

    return sum(in_blocks(work, n_leaves, _LEAVES_PER_TASK)) - len(points)


@kernel(fastmath=True)
def _fill_tree(points: Singles, order: Ints, leaves: Singles, nodes: Singles) -> None:
    """`leaves` are leaf x (x, y, mass) x lane. Unused lanes and nodes have no mass."""
    inner = len(nodes) // _BRANCHES
    for place in range(len(order)):
        leaf, lane, point = place // _LEAF, place % _LEAF, np.uint64(order[place])
        leaves[leaf, _X, lane], leaves[leaf, _Y, lane] = points[point, 0], points[point, 1]
        leaves[leaf, _MASS, lane] = 1
    for node in range(inner + len(leaves) - 1, -1, -1):
        mass = x = y = np.float32(0)
        left = bottom = np.float32(1e15)
        right = top = -left
        if node >= inner:
            for lane in range(min(_LEAF, len(order) - (node - inner) * _LEAF)):
                across, up = leaves[node - inner, _X, lane], leaves[node - inner, _Y, lane]
                mass, x, y = mass + np.float32(1), x + across, y + up
                left, right = min(left, across), max(right, across)
                bottom, top = min(bottom, up), max(top, up)
        else:
            for child in range(_BRANCHES * node + 1, _BRANCHES * (node + 1) + 1):
                part = nodes[child, _MASS]
                if part:
                    mass += part
                    x, y = x + part * nodes[child, _X], y + part * nodes[child, _Y]
                    left, right = min(left, nodes[child, _LEFT]), max(right, nodes[child, _RIGHT])
                    bottom, top = min(bottom, nodes[child, _BOTTOM]), max(top, nodes[child, _TOP])
        if mass:
            nodes[node, _X], nodes[node, _Y], nodes[node, _MASS] = x / mass, y / mass, mass
            nodes[node, _LEFT], nodes[node, _RIGHT] = left, right
            nodes[node, _BOTTOM], nodes[node, _TOP] = bottom, top
            width, height = right - left, top - bottom
            nodes[node, _SQUARED_DIAGONAL] = width * width + height * height


@kernel(fastmath=True)
def _repel(
    leaves: Singles, nodes: Singles, order: Ints, start: int, stop: int, forces: Singles
) -> float:
    inner, total, zero = len(nodes) // _BRANCHES, 0.0, np.float32(0)
    sums = np.empty((3, _LEAF), np.float32)
    far, opened = np.empty(len(nodes) + 1, np.int64), np.empty(len(nodes) + 1, np.int64)
    for leaf in range(start, stop):
        left, right = nodes[inner + leaf, _LEFT], nodes[inner + leaf, _RIGHT]
        bottom, top = nodes[inner + leaf, _BOTTOM], nodes[inner + leaf, _TOP]
        opened[0], n_far, n_opened, turn = 0, 0, 1, 0
        # Level by level, so the leaves come last. It avoids branches, which are hard to predict.
        while turn < n_opened and opened[np.uint64(turn)] < inner:
            first = _BRANCHES * opened[np.uint64(turn)] + 1
            turn += 1
            for step in range(_BRANCHES):
                node = np.uint64(first + step)
                across = max(max(left - nodes[node, _X], nodes[node, _X] - right), zero)
                up = max(max(bottom - nodes[node, _Y], nodes[node, _Y] - top), zero)
                # The force is smooth within a distance of 1, so that small nodes are always far.
                reach = np.float32(_THETA**2) * (np.float32(1) + across * across + up * up)
                is_near = nodes[node, _SQUARED_DIAGONAL] > reach
                far[np.uint64(n_far)] = opened[np.uint64(n_opened)] = node
                n_far, n_opened = n_far + 1 - is_near, n_opened + is_near
        _sum_forces(leaves, leaf, nodes, far[:n_far], opened[turn:n_opened], inner, sums)
        for lane in range(min(_LEAF, len(order) - leaf * _LEAF)):
            point = np.uint64(order[np.uint64(leaf * _LEAF + lane)])
            forces[point, 0], forces[point, 1] = sums[_X, lane], sums[_Y, lane]
            total += sums[_MASS, lane]
    return total


@intrinsic
def _sum_forces(
    typing: Any, leaves: Any, leaf: Any, nodes: Any, far: Any, near: Any, inner: Any, sums: Any
) -> Any:
    """For each lane of `leaf`: the force and the sum of q, from `far` nodes and `near` leaves."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code, number = VectorCode(context, builder, signature, arguments), cgutils.intp_t
        leaves, leaf, nodes, far, near, inner, sums = code.arguments
        vector, fused = ir.VectorType(ir.FloatType(), _LEAF), {"flags": ("contract",)}
        own = [code.lanes(leaves, leaf, number(axis), size=_LEAF) for axis in (_X, _Y)]
        totals = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(3)]

        def add(first: Any, second: Any, total: Any) -> Any:
            return builder.fadd(builder.fmul(first, second, **fused), total, **fused)

        def add_source(*source: Any) -> None:
            x, y, mass = (code.splat(value, _LEAF) for value in source)
            across, up = builder.fsub(own[0], x), builder.fsub(own[1], y)
            q = builder.fdiv(vector(1.0), add(up, up, add(across, across, vector(1.0))))
            strength = builder.fmul(builder.fmul(mass, q), q)
            terms = (strength, across), (strength, up), (mass, q)
            for total, term in zip(totals, terms, strict=True):
                builder.store(add(*term, builder.load(total)), total)

        with cgutils.for_range(builder, far.nitems) as loop:
            node = code.item(far, loop.index)
            add_source(*(code.item(nodes, node, number(part)) for part in range(3)))
        with cgutils.for_range(builder, near.nitems) as loop:
            other = builder.sub(code.item(near, loop.index), inner)
            with cgutils.for_range(builder, number(_LEAF)) as lane:
                add_source(*(code.item(leaves, other, number(at), lane.index) for at in range(3)))
        for part, total in enumerate(totals):
            builder.store(builder.load(total), code.vector_pointer(sums, _LEAF, number(part)), 4)
        return context.get_dummy_value()

    return types.void(leaves, types.intp, nodes, far, near, types.intp, sums), generate
