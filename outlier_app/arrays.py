"""Names for the array types that pass between the layers, and a few operations on arrays."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

HUGE = float(np.finfo(float).max)


def stable_order(keys: Floats | Ints) -> Ints:
    """A stable argsort of keys without NaN, from two of NumPy's far quicker unstable sorts."""
    order = np.argsort(keys)
    ordered, bits = keys[order], len(keys).bit_length()
    order[1:] |= np.cumsum(ordered[1:] != ordered[:-1]) << bits
    order.sort()
    return order & (1 << bits) - 1


def with_gaps_as(values: Floats, filler: float | Floats) -> Floats:
    """The finite `filler` for each NaN. Frequent gaps would have `np.where` mispredict."""
    if not (gaps := np.isnan(values)).any():
        return values
    return np.fmax(values, 0) + np.fmin(values, 0) + gaps * filler


def batches(total: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]
