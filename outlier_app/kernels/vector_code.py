"""Write inner loops as LLVM vector code, which compiles to whatever the processor has.

Numba would keep the sums of these loops in memory; here they stay in registers.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from outlier_app.arrays import Floats

LANES = 32

# Numba's own annotation would have callers pass the first parameter, which numba supplies.
intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic


@extending.register_jitable
def aligned(shape: tuple[int, ...]) -> Floats:
    """An empty array that starts on a cache line: vectors that straddle two load at half speed."""
    size = 1
    for length in shape:
        size *= length
    memory = np.empty(size + 8)
    start = 8 - np.int64(memory.ctypes.data) % 64 // 8
    return memory[start : start + size].reshape(shape)


class VectorCode:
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

    def lanes(self, array: Any, *leading: Any, size: int = LANES) -> Any:
        return self.builder.load(self.vector_pointer(array, size, *leading), align=8)

    def item(self, array: Any, *position: Any) -> Any:
        return self.builder.load(self.pointer(array, *position))

    def repeated(self, array: Any, *position: Any) -> Any:
        return self.splat(self.item(array, *position))

    def splat(self, number: Any, size: int = LANES) -> Any:
        zeros = ir.VectorType(number.type, size)(None)
        first = self.builder.insert_element(zeros, number, cgutils.int32_t(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, size)(None))

    def delay(self, kind: Any, size: int) -> Callable[[Any], Any]:
        """For a loop over a list in vectors: gives each entry's predecessor, or 0 for the first."""
        carried = cgutils.alloca_once_value(self.builder, ir.VectorType(kind, size)(None))
        places = ir.VectorType(cgutils.int32_t, size)(list(range(size - 1, 2 * size - 1)))

        def predecessors(vector: Any) -> Any:
            earlier = self.builder.load(carried)
            self.builder.store(vector, carried)
            return self.builder.shuffle_vector(earlier, vector, places)

        return predecessors

    def add_product(self, total: Any, first: Any, second: Any) -> None:
        """Add `first * second` to the variable `total`, in one step where the processor can."""
        builder, kind = self.builder, first.type
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(kind, [kind] * 3), f"llvm.fmuladd.v{kind.count}f64"
        )
        builder.store(builder.call(multiply_add, [first, second, builder.load(total)]), total)

    def zeros(self, size: int = LANES) -> Any:
        """A variable that holds a vector."""
        return cgutils.alloca_once_value(self.builder, ir.VectorType(ir.DoubleType(), size)(None))

    def sum_of_squares(self, term: Callable[[Any], Any], count: Any, size: int = LANES) -> Any:
        total = self.zeros(size)
        with cgutils.for_range(self.builder, count) as loop:
            value = term(loop.index)
            self.add_product(total, value, value)
        return self.builder.load(total)

    def sum(self, vector: Any, add: Callable[..., Any] | None = None) -> Any:
        """Of the numbers in a vector, by halves."""
        builder, size = self.builder, vector.type.count
        while size := size // 2:
            places = ir.VectorType(cgutils.int32_t, size)
            halves = (places(list(range(first, first + size))) for first in (0, size))
            terms = (builder.shuffle_vector(vector, vector, at) for at in halves)
            vector = (add or builder.fadd)(*terms)
        return builder.extract_element(vector, cgutils.int32_t(0))

    def mask_within(self, values: Any, limits: Any) -> Any:
        return self.mask(self.builder.fcmp_ordered("<=", values, limits))

    def mask(self, flags: Any) -> Any:
        return self.builder.zext(self.builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))
