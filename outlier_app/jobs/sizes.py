"""How much memory a result keeps alive."""

import sys
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import islice
from types import FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

# Findings and verdicts come by the thousand, and are too slow to measure one by one at each click.
ROW_BYTES, SAMPLED_ROWS = 1000, 5

_NONE: Mapping[int, Any] = MappingProxyType({})
_PLAIN = (str, bytes, int, float, np.generic)
_ARRAYS = (np.ndarray, pd.DataFrame, pd.Series, pd.Index, pd.api.extensions.ExtensionArray)


def sizes_in(
    value: Any, known: Mapping[int, int] = _NONE, walked: Mapping[int, dict[int, int]] = _NONE
) -> dict[int, int]:
    """The bytes of each array, frame and holder of plain values in `value`, by its id.

    Text in an array is slow to measure, so the sizes that are `known` are taken as they are.
    So are the earlier results for the objects that were `walked`, by their ids.
    """
    if isinstance(value, _PLAIN):
        return {id(value): sys.getsizeof(value)}
    sizes: dict[int, int] = {}
    seen = set()
    waiting = [value]
    while waiting:
        item = waiting.pop()
        while isinstance(item, np.ndarray) and isinstance(item.base, np.ndarray):
            item = item.base
        if id(item) in seen or isinstance(item, type | ModuleType):
            continue
        seen.add(id(item))
        if (earlier := walked.get(id(item))) is not None:
            sizes |= earlier
            continue
        if isinstance(item, _ARRAYS):
            size = known.get(id(item)) or _array_size(item)
        else:
            by_row = _is_by_row(item)
            parts = list(islice(item.values(), SAMPLED_ROWS) if by_row else _parts(item))
            size = sum(sys.getsizeof(part) for part in parts if isinstance(part, _PLAIN))
            size += ROW_BYTES * len(item) if by_row else 0
            size = known.get(id(item), size)
            waiting.extend(part for part in parts if not isinstance(part, _PLAIN))
        if size:
            sizes[id(item)] = size
    return sizes


def _is_by_row(item: Any) -> bool:
    return isinstance(item, dict) and len(item) > SAMPLED_ROWS and type(next(iter(item))) is int


def _array_size(array: Any) -> int:
    if isinstance(array, np.ndarray):
        return array.nbytes + (sum(map(sys.getsizeof, array.flat)) if array.dtype == object else 0)
    if isinstance(array, pd.api.extensions.ExtensionArray):
        array = pd.Series(array, copy=False)
    return int(np.sum(array.memory_usage(deep=True)))


def _parts(item: Any) -> Iterable[Any]:
    match item:
        case Mapping():
            return *item.keys(), *item.values()
        case list() | tuple() | set() | frozenset():
            return item
        case FunctionType():
            return (cell.cell_contents for cell in item.__closure__ or ())
        case MethodType():
            return (item.__self__,)
        case partial():
            return item.func, item.args, item.keywords
    return getattr(item, "__dict__", {}).values()
