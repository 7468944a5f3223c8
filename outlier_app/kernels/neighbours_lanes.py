"""Squared distances for a block of points at once, in vector registers.

A block holds `LANES` points column by column. These loops are written as LLVM vector code, which
compiles to whatever the processor has, because numba would keep their sums in memory. Each returns
a bit mask of the lanes within a limit; unused lanes hold NaN and are never within it.

Distances are sums of squared differences, so equal rows are at exactly 0. The distance to a box
takes the same steps on smaller differences, so even rounded it never exceeds that to a point inside.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 32

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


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
        builder.store(total, code.vector_pointer(squares), align=8)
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
def first_lane(typing: Any, mask: Any) -> Any:
    """The position of the lowest bit of a mask that is not 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), generate


class _VectorCode:
    """Writes the instructions of one intrinsic, whose arrays are all C-ordered float64."""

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

    def vector_pointer(self, array: Any, *leading: Any) -> Any:
        return self.builder.bitcast(self.pointer(array, *leading), _VECTOR.as_pointer())

    def lanes(self, array: Any, *leading: Any) -> Any:
        return self.builder.load(self.vector_pointer(array, *leading), align=8)

    def repeated(self, array: Any, *position: Any) -> Any:
        return self.splat(self.builder.load(self.pointer(array, *position)))

    def splat(self, number: Any) -> Any:
        first = self.builder.insert_element(_VECTOR(None), number, cgutils.int32_t(0))
        return self.builder.shuffle_vector(
            first, first, ir.VectorType(cgutils.int32_t, LANES)(None)
        )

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
