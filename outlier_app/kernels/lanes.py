"""Squared distances for a block of points at once, in vector registers.

A block holds `LANES` points column by column. These loops are written as LLVM vector code, which
compiles to whatever the processor has, because numba would keep their sums in memory. Each returns
a bit mask of the lanes within a limit; unused lanes hold NaN and are never within it.

Distances are sums of squared differences, so equal rows are at exactly 0. The distance to a box
takes the same steps on smaller differences, so rounding never puts it beyond a point inside.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from outlier_app.arrays import Floats, Ints

from .threads import kernel

LANES = 32
NO_ROW = np.iinfo(np.int64).max

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_STEP = 4  # entries of a list that move together

# Numba's own annotation would have callers pass the first parameter, which numba supplies.
intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic


@kernel()
def fill_block(block: Floats, points: Floats, members: Ints) -> None:
    for column in range(len(block)):
        for lane in range(LANES):
            block[column, lane] = points[members[lane], column] if lane < len(members) else np.nan


@intrinsic
def near_point(
    typing: Any, blocks: Any, block: Any, points: Any, point: Any, limit: Any, squares: Any
) -> Any:
    """Lanes of `blocks[block]` within `limit` of `points[point]`; distances go to `squares`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = _VectorCode(context, builder, signature, arguments)
        blocks, block, points, point, limit, squares = code.arguments

        def difference(column: Any) -> Any:
            values = code.lanes(blocks, block, column)
            return builder.fsub(code.repeated(points, point, column), values)

        total = code.sum_of_squares(difference, code.width(points))
        builder.store(total, code.vector_pointer(squares, LANES), align=8)
        return code.mask_within(total, code.splat(limit))

    return types.int64(blocks, types.intp, points, types.intp, types.float64, squares), generate


@intrinsic
def near_box(typing: Any, block: Any, lows: Any, highs: Any, box: Any, limits: Any) -> Any:
    """Lanes of `block` within their own `limits` of the box from `lows[box]` to `highs[box]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = _VectorCode(context, builder, signature, arguments)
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
def insert(typing: Any, squares: Any, found: Any, line: Any, square: Any, point: Any) -> Any:
    """Put a point into a line of `empty_lists`, by distance and then number; the last drops off.

    Every entry is rewritten, which costs less than mispredicting where a shift would stop.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = _VectorCode(context, builder, signature, arguments)
        squares, found, line, square, point = code.arguments
        new = code.splat(square, _STEP), code.splat(point, _STEP)
        flags_before = code.delay(cgutils.intp_t)
        entries_before = code.delay(square.type), code.delay(point.type)
        steps = cgutils.intp_t(0), code.width(squares), cgutils.intp_t(_STEP)
        with cgutils.for_range_slice(builder, *steps) as (place, _):
            pointers = [code.vector_pointer(each, _STEP, line, place) for each in (squares, found)]
            old = [builder.load(pointer, align=8) for pointer in pointers]
            tied = builder.fcmp_ordered("==", old[0], new[0])
            behind = builder.or_(
                builder.fcmp_ordered(">", old[0], new[0]),
                builder.and_(tied, builder.icmp_signed(">", old[1], new[1])),
            )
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


class _VectorCode:
    """Writes the instructions of one intrinsic, whose arrays are all C-ordered."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self.arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def width(self, array: Any) -> Any:
        return self.builder.extract_value(array.shape, 1)

    def pointer(self, array: Any, *leading: Any) -> Any:
        """The address of the first number of `array[*leading]`."""
        offset = cgutils.intp_t(0)
        for axis, size in enumerate(cgutils.unpack_tuple(self.builder, array.shape)):
            offset = self.builder.mul(offset, size)
            if axis < len(leading):
                offset = self.builder.add(offset, leading[axis])
        return self.builder.gep(array.data, [offset])

    def vector_pointer(self, array: Any, size: int, *leading: Any) -> Any:
        vector = ir.VectorType(array.data.type.pointee, size)
        return self.builder.bitcast(self.pointer(array, *leading), vector.as_pointer())

    def lanes(self, array: Any, *leading: Any) -> Any:
        return self.builder.load(self.vector_pointer(array, LANES, *leading), align=8)

    def repeated(self, array: Any, *position: Any) -> Any:
        return self.splat(self.builder.load(self.pointer(array, *position)))

    def splat(self, number: Any, size: int = LANES) -> Any:
        zeros = ir.VectorType(number.type, size)(None)
        first = self.builder.insert_element(zeros, number, cgutils.int32_t(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, size)(None))

    def delay(self, kind: Any) -> Callable[[Any], Any]:
        """For a loop over a list in vectors: gives each entry's predecessor, or 0 for the first."""
        carried = cgutils.alloca_once_value(self.builder, ir.VectorType(kind, _STEP)(None))
        places = ir.VectorType(cgutils.int32_t, _STEP)(list(range(_STEP - 1, 2 * _STEP - 1)))

        def predecessors(vector: Any) -> Any:
            earlier = self.builder.load(carried)
            self.builder.store(vector, carried)
            return self.builder.shuffle_vector(earlier, vector, places)

        return predecessors

    def sum_of_squares(self, term: Callable[[Any], Any], count: Any) -> Any:
        builder = self.builder
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_VECTOR, [_VECTOR] * 3), f"llvm.fmuladd.v{LANES}f64"
        )
        total = cgutils.alloca_once_value(builder, _VECTOR(None))
        with cgutils.for_range(builder, count) as loop:
            value = term(loop.index)
            builder.store(builder.call(multiply_add, [value, value, builder.load(total)]), total)
        return builder.load(total)

    def mask_within(self, values: Any, limits: Any) -> Any:
        within = self.builder.fcmp_ordered("<=", values, limits)
        return self.builder.zext(self.builder.bitcast(within, ir.IntType(LANES)), ir.IntType(64))
