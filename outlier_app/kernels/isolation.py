"""Grow isolation trees and walk rows through them.

A tree is a complete binary heap: node 1 is the root, and the children of node i are 2i and 2i + 1.
A branch that ends early goes on through cuts at infinity, so every walk takes the same number of
steps and needs no branching.
"""

from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from outlier_app.arrays import Floats, Ints

from .lanes import lowest_bit
from .spread import LARGEST_VALUE
from .threads import kernel
from .vector_code import VectorCode, intrinsic

Columns = NDArray[np.uint32]
Keys = NDArray[np.uint64]

_GROUP = 10  # rows walked together, which hides the latency of each step; x86 has registers for 10
_KEYS_PER_BATCH = 2400  # they stay in the fastest cache, beside the tree that they share
_SIGN = np.iinfo(np.int64).min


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
        low, high = max(low, -LARGEST_VALUE), min(high, LARGEST_VALUE)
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


class Forest(NamedTuple):
    """The trees in the form that the walk reads."""

    offsets: Columns  # where a node's column starts in a group of rows
    bounds: Keys  # the lowest key that goes right
    lengths: Floats

    @classmethod
    def of(cls, columns: Columns, cuts: Floats, lengths: Floats) -> Self:
        offsets = np.ascontiguousarray(columns, np.uint32) * np.uint32(_GROUP)
        return cls(offsets, _bounds(cuts), np.ascontiguousarray(lengths, np.float64))


@kernel(inline="always")
def _key(value: float) -> np.uint64:
    """An integer that orders as the value does, and is quicker to compare."""
    bits = np.float64(value + 0.0).view(np.int64)  # -0.0 + 0.0 is 0.0
    return np.uint64(bits ^ (bits >> 63 | _SIGN))


@kernel()
def _bounds(cuts: Floats) -> Keys:
    bounds = np.empty(cuts.shape, np.uint64)
    for tree in range(len(cuts)):
        for node in range(cuts.shape[1]):
            bounds[tree, node] = _key(cuts[tree, node]) + np.uint64(1)
    return bounds


@kernel()
def total_path_lengths(X: Floats, forest: Forest) -> Floats:
    offsets, bounds, lengths = forest
    totals = np.zeros((-(-len(X) // _GROUP), _GROUP))
    batch = max(_KEYS_PER_BATCH // (_GROUP * X.shape[1]), 1)  # of groups
    keys = np.zeros((min(len(totals), batch), X.shape[1], _GROUP), np.uint64)
    depth = lowest_bit(bounds.shape[1])
    for start in range(0, len(totals), batch):
        sums, rows = totals[start : start + batch], X[start * _GROUP :]
        for row in range(min(len(rows), len(sums) * _GROUP)):
            group, place = divmod(row, _GROUP)
            for column in range(X.shape[1]):
                keys[np.uint64(group), column, np.uint64(place)] = _key(rows[row, column])
        for tree in range(len(bounds)):
            for group in range(len(sums)):
                _walk(keys, sums, group, offsets, bounds, lengths, tree, depth)
    return totals.reshape(-1)[: len(X)]


@intrinsic
def _walk(
    typing: Any,
    keys: Any,
    sums: Any,
    group: Any,
    offsets: Any,
    bounds: Any,
    lengths: Any,
    tree: Any,
    depth: Any,
) -> Any:
    """Take a group of rows down a tree, each in its own register, and add their path lengths."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code, number = VectorCode(context, builder, signature, arguments), cgutils.intp_t
        keys, sums, group, offsets, bounds, lengths, tree, depth = code.arguments
        # Numbered from 2, node i has the children 2i - 1 and 2i: a step subtracts the carry flag.
        nodes = [cgutils.alloca_once_value(builder, number(2)) for _ in range(_GROUP)]
        offset_of, bound_of = (code.pointer(each, tree, number(-1)) for each in (offsets, bounds))
        length_of = code.pointer(lengths, tree, builder.not_(code.width(lengths)))
        rows = code.pointer(keys, group)

        def read(start: Any, *steps: Any) -> Any:
            return builder.load(reduce(lambda at, step: builder.gep(at, [step]), steps, start))

        with cgutils.for_range(builder, depth):
            for row, variable in enumerate(nodes):
                node = builder.load(variable)
                key = read(rows, builder.zext(read(offset_of, node), number), number(row))
                left = builder.zext(builder.icmp_unsigned("<", key, read(bound_of, node)), number)
                builder.store(builder.sub(builder.add(node, node), left), variable)
        for row, variable in enumerate(nodes):
            total = code.pointer(sums, group, number(row))
            length = read(length_of, builder.load(variable))
            builder.store(builder.fadd(builder.load(total), length), total)
        return context.get_dummy_value()

    index = types.intp
    return types.void(keys, sums, index, offsets, bounds, lengths, index, index), generate
