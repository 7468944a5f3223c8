"""Manhattan distances from any number of rows to a fixed, small set of reference rows."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from outlier_app.arrays import Floats, Ints

from .lanes import lowest_bit
from .threads import in_blocks, kernel
from .vector_code import LANES, VectorCode, aligned, intrinsic

_DIFFERENCES_PER_BLOCK = 1 << 24
_GROUPS_PER_NEIGHBOUR = 4
_number = ir.DoubleType()


class Distances(NamedTuple):
    to_samples: Floats  # the distance to a sample's nearest member, averaged over the samples
    distances: Floats  # to the nearest references, ascending
    nearest: Ints


def measure(X: Floats, references: Floats, samples: Ints, neighbours: int) -> Distances:
    """Each column of `samples` lists the references in one sample.

    A row that equals a reference is taken to be that reference and is not measured against it, so
    a sample needs two members, and `neighbours` must be less than the number of references.
    """
    X, references = (np.require(each, np.float64, ["C", "W"]) for each in (X, references))
    members = np.array(samples.T, np.int64, order="C")
    wanted = neighbours + 1  # one may be the row itself
    parts = min(_GROUPS_PER_NEIGHBOUR * wanted, len(references))
    groups = np.arange(len(references) // parts * parts).reshape(parts, -1)
    found = Distances(
        np.zeros(len(X)),
        np.full((len(X), neighbours), np.inf),
        np.zeros((len(X), neighbours), np.int64),
    )

    def in_block(start: int, stop: int) -> None:
        spaces = (aligned((size, LANES)) for size in (X.shape[1], len(references), wanted + 1))
        _measure(references, members, groups, *spaces, *(each[start:stop] for each in (X, *found)))

    tiles = max(1, _DIFFERENCES_PER_BLOCK // (references.size + members.size) // LANES)
    in_blocks(in_block, len(X), tiles * LANES)
    return found


def nearest_references(references: Floats, neighbours: int) -> Floats:
    """Each reference's distances to its nearest others, ascending."""
    return measure(references, references, np.zeros((0, 1), np.int64), neighbours).distances


@kernel()
def _measure(
    references: Floats,
    samples: Ints,
    groups: Ints,
    tile: Floats,
    sums: Floats,
    space: Floats,
    X: Floats,
    to_samples: Floats,
    distances: Floats,
    nearest: Ints,
) -> None:
    """`LANES` rows at a time, which lie side by side in `tile` and their distances in `sums`."""
    least, lowest, last = space[0], space[1:], distances.shape[1] - 1
    limits = lowest[last + 1]
    for start in range(0, len(X), LANES):
        count = LANES if start + LANES <= len(X) else len(X) - start
        for lane in range(LANES):
            for column in range(len(tile)):
                tile[column, lane] = X[start + lane, column] if lane < count else np.nan
        for reference in range(len(references)):
            _manhattan(tile, references, reference, sums)
        # The lowest of the groups' minima give a limit within which few references lie, but enough.
        for place in range(len(lowest)):
            for lane in range(LANES):
                lowest[place, lane] = np.inf
        for group in range(len(groups)):
            _least_of(sums, groups, group, least)
            for place in range(len(lowest)):
                _order_pair(lowest, place, least)
        found_self = 0
        for reference in range(len(references)):
            lanes = _within(sums, reference, limits)
            while lanes:
                lane = lowest_bit(lanes)
                lanes &= lanes - 1
                row, place, distance = start + lane, last, sums[reference, lane]
                if distance == 0 and not found_self >> lane & 1:
                    sums[reference, lane] = np.inf
                    found_self |= 1 << lane
                elif distance < distances[row, last]:
                    while place > 0 and distances[row, place - 1] > distance:
                        distances[row, place] = distances[row, place - 1]
                        nearest[row, place] = nearest[row, place - 1]
                        place -= 1
                    distances[row, place], nearest[row, place] = distance, reference
                    if distances[row, last] < limits[lane]:
                        limits[lane] = distances[row, last]
        for sample in range(len(samples)):
            _least_of(sums, samples, sample, least)
            for lane in range(count):
                to_samples[start + lane] += least[lane]
        for lane in range(count):
            to_samples[start + lane] /= len(samples)


@intrinsic
def _manhattan(typing: Any, tile: Any, points: Any, point: Any, sums: Any) -> Any:
    """`sums[point]` becomes the distances of the tile's rows to `points[point]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = VectorCode(context, builder, signature, arguments)
        tile, points, point, sums = code.arguments
        total = cgutils.alloca_once_value(builder, zeros := code.splat(_number(0.0)))
        absolute = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(zeros.type, [zeros.type]), f"llvm.fabs.v{LANES}f64"
        )
        with cgutils.for_range(builder, code.width(points)) as loop:
            values = code.lanes(tile, loop.index), code.repeated(points, point, loop.index)
            size = builder.call(absolute, [builder.fsub(*values)])
            builder.store(builder.fadd(builder.load(total), size), total)
        builder.store(builder.load(total), code.vector_pointer(sums, LANES, point), align=8)
        return context.get_dummy_value()

    return types.void(tile, points, types.intp, sums), generate


@intrinsic
def _least_of(typing: Any, sums: Any, lists: Any, line: Any, least: Any) -> Any:
    """`least` becomes each lane's minimum over `sums[lists[line]]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = VectorCode(context, builder, signature, arguments)
        sums, lists, line, least = code.arguments
        lowest = cgutils.alloca_once_value(builder, code.splat(_number(np.inf)))
        with cgutils.for_range(builder, code.width(lists)) as loop:
            new = code.lanes(sums, builder.load(code.pointer(lists, line, loop.index)))
            old = builder.load(lowest)
            builder.store(builder.select(builder.fcmp_ordered("<", old, new), old, new), lowest)
        builder.store(builder.load(lowest), code.vector_pointer(least, LANES), align=8)
        return context.get_dummy_value()

    return types.void(sums, lists, types.intp, least), generate


@intrinsic
def _order_pair(typing: Any, lower: Any, line: Any, higher: Any) -> Any:
    """In each lane, `lower[line]` becomes the lesser of the two and `higher` the other."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = VectorCode(context, builder, signature, arguments)
        lower, line, higher = code.arguments
        pointers = code.vector_pointer(lower, LANES, line), code.vector_pointer(higher, LANES)
        pair = [builder.load(pointer, align=8) for pointer in pointers]
        in_order = builder.fcmp_ordered("<", *pair)
        for pointer, choices in zip(pointers, (pair, pair[::-1]), strict=True):
            builder.store(builder.select(in_order, *choices), pointer, align=8)
        return context.get_dummy_value()

    return types.void(lower, types.intp, higher), generate


@intrinsic
def _within(typing: Any, sums: Any, point: Any, limits: Any) -> Any:
    """A bit mask of the lanes of `sums[point]` that are within their own limits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = VectorCode(context, builder, signature, arguments)
        sums, point, limits = code.arguments
        return code.mask_within(code.lanes(sums, point), code.lanes(limits))

    return types.int64(sums, types.intp, limits), generate
