"""Steps on `LANES` bytes of text at once, in a vector register. A mask has a bit for each byte."""

import random
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from .vector_code import LANES, VectorCode, intrinsic

_BYTE, _INTEGER = cgutils.int8_t, ir.IntType(64)
_VECTOR = ir.VectorType(_BYTE, LANES)
_FACTORS = list(map(random.Random(0).getrandbits, [63] * (LANES // 4)))


class _ByteLanes(types.Type):
    pass


_lanes = _ByteLanes("byte_lanes")
register_model(_ByteLanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _generating(instructions: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = VectorCode(context, builder, signature, arguments)
        return instructions(code, builder, *code.arguments) or context.get_dummy_value()

    return generate


@intrinsic
def load(typing: Any, data: Any, start: Any, stop: Any) -> Any:
    """The first bytes of `data[start:stop]`, filled up with zeros. It never reads past `data`."""

    def instructions(code: VectorCode, builder: Any, data: Any, start: Any, stop: Any) -> Any:
        left, wanted = builder.sub(data.nitems, start), builder.sub(stop, start)
        near_end = builder.icmp_signed("<", left, _INTEGER(LANES))
        with builder.goto_entry_block():
            last = builder.alloca(_VECTOR)
        with builder.if_then(near_end, likely=False), cgutils.for_range(builder, left) as loop:
            place = builder.gep(builder.bitcast(last, _BYTE.as_pointer()), [loop.index])
            builder.store(code.item(data, builder.add(start, loop.index)), place)
        source = builder.select(near_end, last, code.vector_pointer(data, LANES, start))
        size = builder.select(
            builder.icmp_signed("<", wanted, _INTEGER(LANES)), wanted, _INTEGER(LANES)
        )
        size = code.splat(builder.trunc(size, _BYTE))
        inside = builder.icmp_signed("<", _VECTOR(list(range(LANES))), size)
        return builder.select(inside, builder.load(source, align=1), _VECTOR(None))

    return _lanes(data, types.int64, types.int64), _generating(instructions)


@intrinsic
def store(typing: Any, data: Any, start: Any, text: Any) -> Any:
    """All the lanes, for which `data` must have room."""

    def instructions(code: VectorCode, builder: Any, data: Any, start: Any, text: Any) -> None:
        builder.store(text, code.vector_pointer(data, LANES, start), align=1)

    return types.void(data, types.int64, _lanes), _generating(instructions)


@intrinsic
def between(typing: Any, text: Any, lowest: Any, highest: Any) -> Any:
    """A mask of the bytes in this range."""

    def instructions(code: VectorCode, builder: Any, text: Any, lowest: Any, highest: Any) -> Any:
        above, span = builder.sub(text, code.splat(lowest)), builder.sub(highest, lowest)
        return code.mask(builder.icmp_unsigned("<=", above, code.splat(span)))

    return types.int64(_lanes, types.uint8, types.uint8), _generating(instructions)


@intrinsic
def holding(typing: Any, text: Any, characters: Any) -> Any:
    """A mask of the bytes that are in the tuple `characters`."""

    def instructions(code: VectorCode, builder: Any, text: Any, characters: Any) -> Any:
        found = _INTEGER(0)
        for each in cgutils.unpack_tuple(builder, characters):
            equal = builder.icmp_unsigned("==", text, code.splat(builder.trunc(each, _BYTE)))
            found = builder.or_(found, code.mask(equal))
        return found

    return types.int64(_lanes, characters), _generating(instructions)


@intrinsic
def differing(typing: Any, one: Any, other: Any) -> Any:
    def instructions(code: VectorCode, builder: Any, one: Any, other: Any) -> Any:
        return code.mask(builder.icmp_unsigned("!=", one, other))

    return types.int64(_lanes, _lanes), _generating(instructions)


@intrinsic
def replaced(typing: Any, text: Any, mask: Any, byte: Any) -> Any:
    def instructions(code: VectorCode, builder: Any, text: Any, mask: Any, byte: Any) -> Any:
        flags = ir.VectorType(cgutils.bool_t, LANES)
        chosen = builder.bitcast(builder.trunc(mask, ir.IntType(LANES)), flags)
        return builder.select(chosen, code.splat(byte), text)

    return _lanes(_lanes, types.int64, types.uint8), _generating(instructions)


@intrinsic
def hashed(typing: Any, text: Any) -> Any:
    """Each four bytes times a random factor, summed. The high bits are the well mixed ones."""

    def instructions(code: VectorCode, builder: Any, text: Any) -> Any:
        narrow, wide = (ir.VectorType(each, len(_FACTORS)) for each in (cgutils.int32_t, _INTEGER))
        terms = builder.mul(builder.zext(builder.bitcast(text, narrow), wide), wide(_FACTORS))
        return code.sum(terms, builder.add)

    return types.int64(_lanes), _generating(instructions)
