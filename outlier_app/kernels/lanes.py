"""Squared distances for a block of points at once, in vector registers.

A block holds `LANES` points column by column. Each loop returns a bit mask of the lanes within a
limit; unused lanes hold NaN and are never within it.

Distances are sums of squared differences, so equal rows are at exactly 0. The distance to a box
takes the same steps on smaller differences, so rounding never puts it beyond a point inside.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from outlier_app.arrays import Floats, Ints

from .threads import kernel
from .vector_code import LANES, VectorCode, intrinsic

NO_ROW = np.iinfo(np.int64).max

_STEP = 4  # entries of a list that move together


@kernel()
def fill_block(block: Floats, points: Floats, members: Ints) -> None:
    for column in range(len(block)):
        for lane in range(len(members)):
            block[column, lane] = points[np.uint64(members[lane]), column]
        for lane in range(len(members), LANES):
            block[column, lane] = np.nan


@intrinsic
def near_point(
    typing: Any, blocks: Any, block: Any, packet: Any, lane: Any, limits: Any, squares: Any
) -> Any:
    """Lanes of `blocks[block]` within `limits[lane]` of that lane of the block `packet`.

    The distances go to `squares[lane]`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = VectorCode(context, builder, signature, arguments)
        blocks, block, packet, lane, limits, squares = code.arguments

        def difference(column: Any) -> Any:
            values = code.lanes(blocks, block, column)
            return builder.fsub(code.repeated(packet, column, lane), values)

        total = code.sum_of_squares(difference, code.width(blocks))
        builder.store(total, code.vector_pointer(squares, LANES, lane), align=8)
        return code.mask_within(total, code.repeated(limits, lane))

    return types.int64(blocks, types.intp, packet, types.intp, limits, squares), generate


@intrinsic
def near_box(typing: Any, block: Any, lows: Any, highs: Any, box: Any, limits: Any) -> Any:
    """Lanes of `block` within their own `limits` of the box from `lows[box]` to `highs[box]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = VectorCode(context, builder, signature, arguments)
        block, lows, highs, box, limits = code.arguments

        def gap(column: Any) -> Any:
            values = code.lanes(block, column)
            low, high = code.repeated(lows, box, column), code.repeated(highs, box, column)
            inside = builder.select(builder.fcmp_ordered(">", values, low), values, low)
            inside = builder.select(builder.fcmp_ordered("<", inside, high), inside, high)
            return builder.fsub(values, inside)

        return code.mask_within(code.sum_of_squares(gap, code.width(lows)), code.lanes(limits))

    return types.int64(block, lows, highs, types.intp, limits), generate


@intrinsic
def smallest(typing: Any, squares: Any, line: Any, count: Any) -> Any:
    """Lanes of `squares[line]` that have fewer than `count` smaller ones."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = VectorCode(context, builder, signature, arguments)
        squares, line, count = code.arguments
        # Rounding keeps the order, so it can only add lanes; and it halves the work.
        values = builder.fptrunc(code.lanes(squares, line), ir.VectorType(ir.FloatType(), LANES))
        rounded = cgutils.alloca_once_value(builder, values)
        ranks = cgutils.alloca_once_value(builder, ir.VectorType(cgutils.int32_t, LANES)(None))
        first = builder.bitcast(rounded, ir.FloatType().as_pointer())
        with cgutils.for_range(builder, cgutils.intp_t(LANES)) as loop:
            other = code.splat(builder.load(builder.gep(first, [loop.index])))
            below = builder.zext(builder.fcmp_ordered("<", other, values), ranks.type.pointee)
            builder.store(builder.add(builder.load(ranks), below), ranks)
        most = code.splat(builder.trunc(count, cgutils.int32_t))
        return code.mask(builder.icmp_signed("<", builder.load(ranks), most))

    return types.int64(squares, types.intp, types.intp), generate


@intrinsic
def insert(typing: Any, squares: Any, found: Any, line: Any, square: Any, point: Any) -> Any:
    """Put a point into a line of `empty_lists`, by distance and then number; the last drops off.

    Every entry is rewritten, which costs less than mispredicting where a shift would stop.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = VectorCode(context, builder, signature, arguments)
        squares, found, line, square, point = code.arguments
        new = code.splat(square, _STEP), code.splat(point, _STEP)
        flags_before = code.delay(cgutils.intp_t, _STEP)
        entries_before = code.delay(square.type, _STEP), code.delay(point.type, _STEP)
        steps = cgutils.intp_t(0), code.width(squares), cgutils.intp_t(_STEP)
        with cgutils.for_range_slice(builder, *steps) as (place, _):
            pointers = [code.vector_pointer(each, _STEP, line, place) for each in (squares, found)]
            old = [builder.load(pointer, align=8) for pointer in pointers]
            # Squares order as their bits do, so adding 1 for a higher number settles a tie.
            higher = builder.zext(builder.icmp_signed(">", old[1], new[1]), old[1].type)
            old_bits, new_bits = (builder.bitcast(each[0], higher.type) for each in (old, new))
            behind = builder.icmp_signed(">", builder.add(old_bits, higher), new_bits)
            flags = flags_before(builder.sext(behind, ir.VectorType(cgutils.intp_t, _STEP)))
            shifts = builder.icmp_signed("<", flags, flags.type(None))
            for side, pointer in enumerate(pointers):
                # In this order the choices do not become masked stores, which are slow on AMD.
                unshifted = builder.select(behind, new[side], old[side])
                shifted = entries_before[side](old[side])
                builder.store(builder.select(shifts, shifted, unshifted), pointer, align=8)
        return context.get_dummy_value()

    return types.void(squares, found, types.intp, types.float64, types.int64), generate


@kernel()
def empty_lists(count: int, k: int) -> tuple[Floats, Ints]:
    """Lists of squared distances and of numbers for `insert`, at least k long."""
    shape = count, -(-k // _STEP) * _STEP
    return np.full(shape, np.inf), np.full(shape, NO_ROW)


@intrinsic
def lowest_bit(typing: Any, mask: Any) -> Any:
    """The position of the lowest bit of a mask that is not 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), generate
